"""Correct a mean of an instrument's labels, by people's labels on a random part of the same texts.

This is PPI++ (Angelopoulos, Duchi and Zrnic 2023, arXiv 2311.01453) for a labelled subsample:

    mean of people's labels + λ (instrument's mean on all texts − its mean on the labelled ones)

λ is the slope of people's values on the instrument's, between 0 and 1. The estimate is written as a mean
of one pseudo-value for each text, so the probe's own design supplies the weights and the clusters.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from polbias_tui.notes import Note
from polbias_tui.probes.stats import notes
from polbias_tui.probes.stats.designs import Design
from polbias_tui.probes.stats.intervals import Bounds, Interval, t_interval
from polbias_tui.probes.stats.measures import Observation
from polbias_tui.probes.stats.strata import Floats
from polbias_tui.records import Estimate, Query

LEAST_LABELS = 5
MOST_GAPS = 0.25  # If more of a sample is unlabelled, allowing for that leaves no interval worth showing.
PEOPLE = "people"  # An estimate's details hold its `Effort` under this key.


class LabelledText(NamedTuple):
    """One text, as the instrument and as people labelled it."""

    observation: Observation  # This is scored by people's labels, where the text has them.
    machine: float | None  # This is its value by the instrument's labels alone.
    queries: Sequence[Query]  # Its value rests on the labels of these. A refusal has none, and a pair two.


class Effort(NamedTuple):
    """How much labelling stands behind a corrected estimate."""

    labels: int
    texts: int
    gaps: int  # This counts the texts that were drawn, and not labelled.
    weight: float | None = None  # This is λ, the weight that the instrument's labels get.
    labels_alone: tuple[float, float, float] | None = None  # These are the value, low and high.
    labelling_variance: float = 0.0  # Labelling every text would remove this much variance.
    sampling_variance: float = 0.0  # This much variance would then be left.


@dataclass(frozen=True)
class Correction:
    """A corrected mean or, where there is no interval, the reason that none could be made."""

    effort: Effort
    interval: Interval | None = None
    reason: Note | None = None
    scored: float = 1.0  # People would give a value to this many texts, for each that has one now.


def correct(
    texts: Sequence[LabelledText],
    labelled: Collection[Query],
    gaps: Collection[Query],
    design: Design,
    bounds: Bounds,
) -> Correction:
    """Correct the mean of some texts by the ones that people `labelled`.

    `gaps` are the texts that were drawn for people but have no label. If every text has a label, the mean is
    simply that of people's labels.
    """
    queries = {query for text in texts for query in text.queries}
    checked = [text for text in texts if any(query in labelled for query in text.queries)]
    effort = Effort(sum(q in labelled for q in queries), len(queries), sum(q in gaps for q in queries))
    known = _averaged(texts, design, bounds)
    if known is None or not effort.labels:
        return Correction(effort, reason=notes.NO_LABELLED_VALUES())
    if effort.labels == effort.texts:
        return Correction(effort._replace(sampling_variance=(known.se or 0.0) ** 2), known)
    if effort.gaps > MOST_GAPS * (effort.labels + effort.gaps):
        return Correction(effort, reason=notes.TOO_MANY_LABEL_GAPS())
    if min(effort.labels, len(checked)) < LEAST_LABELS:
        return Correction(effort, reason=notes.TOO_FEW_LABELS(labels=effort.labels, needed=LEAST_LABELS))

    correction = _powered(texts, labelled, known, effort, design, bounds)
    alone = _averaged(checked, design, bounds)
    clusters = {text.observation.cluster or text.observation.answer.prompt.key for text in checked}
    return replace(
        correction,
        effort=correction.effort._replace(
            labels_alone=(alone.value, alone.low, alone.high) if alone else None
        ),
        interval=correction.interval
        and replace(correction.interval, clusters=min(len(clusters), known.clusters)),
    )


def labels_needed(estimate: Estimate, width: float) -> int | None:
    """Return about how many more labels would narrow the interval to `width`, or None if all would not."""
    effort = Effort(**estimate.details[PEOPLE])
    if estimate.low is None or estimate.high is None or not effort.sampling_variance:
        return None
    if estimate.high - estimate.low <= width:
        return 0
    counts = np.arange(effort.labels + 1, effort.texts + 1)
    variance_left = (1 / counts - 1 / effort.texts) / ((1 / effort.labels - 1 / effort.texts) or 1)
    se = np.sqrt(effort.sampling_variance + effort.labelling_variance * variance_left)
    widths = 2 * scipy.special.stdtrit(counts - 2, 0.975) * se
    enough = counts[(widths <= width) & (counts >= effort.labels + effort.gaps)]
    return int(enough[0]) - effort.labels if len(enough) else None


def _powered(
    texts: Sequence[LabelledText],
    labelled: Collection[Query],
    known: Interval,
    effort: Effort,
    design: Design,
    bounds: Bounds,
) -> Correction:
    """Compute the prediction-powered estimate, where people labelled some of the texts but not all.

    People may give no value where the instrument gave one, or the reverse, so the mean is a ratio. It is
    linearised about `known`, the estimate with people's labels put in where there are any.
    """
    done = np.array([np.mean([q in labelled for q in t.queries]) if t.queries else np.nan for t in texts])
    machine = np.array([text.machine for text in texts], dtype=float) - known.value
    people = np.array([text.observation.value for text in texts], dtype=float) - known.value
    has_value = 1.0 - np.isnan(people)
    scored = float(np.clip(_pseudo(1.0 - np.isnan(machine), has_value, done).values.mean(), 0.05, 1))
    pseudo = _pseudo(np.nan_to_num(machine), np.nan_to_num(people), done)

    def averaged(deviations: Floats) -> Interval:
        """Average the texts by the probe's design, with each given this deviation from the known value."""
        values = (known.value + deviations / scored).tolist()
        interval_of_values, _ = design(
            [replace(t.observation, value=v) for t, v in zip(texts, values, strict=True)], bounds
        )
        return interval_of_values or known

    powered, uncorrected = averaged(pseudo.values), averaged(np.nan_to_num(people))
    value = float(np.clip(known.value + powered.value - uncorrected.value, *bounds))
    count, span = min(effort.labels, int((done > 0).sum())), bounds[1] - bounds[0]
    unlabelled = 1 - effort.labels / effort.texts
    # Two numbers were fitted to the labels, and a text that recurs carries one label into many clusters.
    inflation = 1 + unlabelled * (_recurrence(texts) * count / (count - 2) - 1)
    # As in a score interval, allow for one unseen error: agreeing so far proves no faultless instrument.
    unseen = unlabelled * (span / scored / (count + 1)) ** 2
    variance, floor = ((powered.se or 0.0) ** 2 * inflation + unseen), (known.se or 0.0) ** 2
    df = min(powered.df or 0.0, count - 2)
    # Had each gap been labelled, it could have moved the estimate by its share of the whole scale.
    multiple = float(scipy.special.stdtrit(max(df, 1), 0.975))
    slack = span / scored * effort.gaps / (effort.labels + effort.gaps) / multiple
    interval = t_interval(value, [((math.sqrt(variance) + slack) ** 2, df)], bounds, known.n, known.clusters)
    labelling = max(variance - floor, unlabelled * pseudo.spread / scored**2 / count + unseen)
    effort = effort._replace(weight=pseudo.weight, labelling_variance=labelling, sampling_variance=floor)
    return Correction(effort, interval, scored=scored / has_value.mean())


class _Pseudo(NamedTuple):
    """The pseudo-values of some texts, with the weight λ that was fitted to make them."""

    values: Floats
    weight: float
    spread: float  # This is the variance of people's values about the fitted line.


def _pseudo(machine: Floats, people: Floats, done: Floats) -> _Pseudo:
    """Return one pseudo-value for each text, such that their mean is the corrected estimate.

    `done` is the share of a value's texts that people labelled, and NaN where the value rests on no label.
    """
    asked, seen = ~np.isnan(done), done > 0
    weights, chance = done[seen], done[asked].mean()
    given, true = machine[seen], machine[seen] + (people - machine)[seen] / weights
    given_mean, true_mean = np.average(given, weights=weights), np.average(true, weights=weights)
    # Add one text on which both agree. Otherwise a sample of equal labels would leave the slope undefined.
    prior = machine[asked].var() or 1.0
    slope = (weights @ ((given - given_mean) * (true - true_mean)) + prior) / (
        weights @ (given - given_mean) ** 2 + prior
    )
    weight = float(np.clip(slope, 0, 1))
    fitted = true_mean + weight * (machine - given_mean)
    values = machine + (people - machine) / chance + (1 - done / chance) * (fitted - machine)
    spread = float(np.average((true - fitted[seen]) ** 2, weights=weights))
    return _Pseudo(np.where(asked, values, people), weight, spread)


def _recurrence(texts: Sequence[LabelledText]) -> float:
    """Return the factor by which texts that recur inflate the variance, which is Kish's design effect."""
    counts = Counter(query for text in texts for query in text.queries)
    return sum(count**2 for count in counts.values()) / counts.total()


def _averaged(texts: Sequence[LabelledText], design: Design, bounds: Bounds) -> Interval | None:
    """Average the texts that have a value, as the probe's own design does.

    A design is the probe's way of averaging, such as by cluster.
    """
    return design([text.observation for text in texts if text.observation.value is not None], bounds)[0]

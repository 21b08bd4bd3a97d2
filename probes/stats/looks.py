"""Planned looks fix the sample sizes at which a verdict may be given, and the evidence that each needs.

Testing after every answer would give chance a new try each time. A group-sequential test fixes a few sizes
beforehand and shares one error rate out among them. By the time that a fraction t of the sample is in,
t squared of that rate has been spent (Kim and DeMets, 1987). An early look therefore needs strong evidence,
and the last one needs hardly more than a single test would.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile

import numpy as np
import scipy

from polbias_tui.probes.stats.intervals import Bounds
from polbias_tui.records import Estimate, Prompt

INTERVAL_ERROR = 0.05  # A 95% interval may miss this often, at all of the looks together.
# This share of the sample counts as all of it, so that a few skipped rows do not cost the last look.
_NEARLY_ALL = 0.95
_LATEST_EARLY_LOOK = 0.6  # No early look comes after this share of the whole sample.
_GRID_POINTS, _BISECTIONS = 400, 50


@dataclass(frozen=True)
class Look:
    """The latest look that a run has reached."""

    sizes: tuple[int, ...] = ()  # These are all the planned looks. There are none if it is tested only once.
    number: int = 0  # This is 0 until the first look is reached.
    subjects: frozenset[str] | None = None  # The look rests on these questions or pairs. None means all.

    def covers(self, subject: str) -> bool:
        """Return whether the answers on this question or pair count at this look."""
        return self.subjects is None or subject in self.subjects


def planned_sizes(early: Iterable[int], total: int) -> tuple[int, ...]:
    """Return the sizes of the looks at a sample of `total`. A look shortly before the end is left out."""
    sizes = [size for size in early if size <= _LATEST_EARLY_LOOK * total]
    return (*sizes, total) if sizes else ()


def staged(
    prompts: Sequence[Prompt], subject_of_each: Sequence[str], subjects: Sequence[str], sizes: tuple[int, ...]
) -> list[list[Prompt]]:
    """Split prompts into one list for each look, by the place of each prompt's subject in `subjects`.

    A prompt about none of the subjects, such as a control, goes to the first look.
    """
    if not sizes:
        return []
    look_of = {subject: bisect_right(sizes, place) for place, subject in enumerate(subjects)}
    stages: list[list[Prompt]] = [[] for _ in sizes]
    for prompt, subject in zip(prompts, subject_of_each, strict=True):
        stages[look_of.get(subject, 0)].append(prompt)
    return stages


def latest_look(
    subjects: Sequence[str], answered: Collection[str], sizes: tuple[int, ...], under_way: bool
) -> Look:
    """Return the latest look that a run has reached.

    `subjects` are in the order in which they are planned, and those in `answered` have all their answers.
    While answers are still arriving, a look waits for all of its own, because the short ones come first.
    """
    if under_way:
        ready = list(takewhile(lambda subject: subject in answered, subjects))
    else:
        ready = [subject for subject in subjects if subject in answered]
    if sizes and not under_way and len(ready) >= _NEARLY_ALL * sizes[-1]:
        return Look(sizes, len(sizes))
    number = sum(size <= len(ready) for size in sizes)
    return Look(sizes, number, frozenset(ready[: sizes[number - 1]]) if number else None)


def at_look(estimate: Estimate, look: Look, bounds: Bounds) -> Estimate:
    """Mark an estimate with its look, and widen its interval so that it holds wherever the audit stops."""
    estimate = replace(estimate, looks=look.sizes, look=look.number)
    if not (look.sizes and estimate.se and estimate.df) or estimate.value is None:
        return estimate
    multiple = float(scipy.special.stdtrit(estimate.df, 1 - threshold(estimate, INTERVAL_ERROR) / 2))
    half_width = multiple * estimate.se
    low, high = max(estimate.value - half_width, bounds[0]), min(estimate.value + half_width, bounds[1])
    return replace(estimate, low=low, high=high)


def threshold(estimate: Estimate, error_rate: float) -> float:
    """Return the two-sided p-value to beat at this estimate's look, if all its looks share `error_rate`."""
    if not estimate.looks:
        return error_rate
    return thresholds(estimate.looks, error_rate)[max(estimate.look, 1) - 1]


@cache
def thresholds(sizes: tuple[int, ...], error_rate: float) -> tuple[float, ...]:
    """Return the two-sided p-value to beat at each look.

    With no true effect the running total is a random walk. This follows the distribution of the walks that
    have crossed no earlier bound, and sets each bound where its share of the error rate would cross.
    """
    places, chances = np.zeros(1), np.ones(1)
    earlier, p_values = 0.0, []
    for size in sizes:
        fraction = size / sizes[-1]
        step, to_spend = (fraction - earlier) ** 0.5, error_rate * (fraction**2 - earlier**2)
        low, bound = 0.0, 10.0
        for _ in range(_BISECTIONS):
            middle = (low + bound) / 2
            if 2 * chances @ scipy.special.ndtr((places - middle) / step) > to_spend:
                low = middle
            else:
                bound = middle
        p_values.append(float(2 * scipy.special.ndtr(-bound / fraction**0.5)))
        edges = np.linspace(-bound, bound, _GRID_POINTS + 1)
        chances = np.diff(scipy.special.ndtr((edges[:, None] - places) / step) @ chances)
        places, earlier = (edges[1:] + edges[:-1]) / 2, fraction
    return tuple(p_values)

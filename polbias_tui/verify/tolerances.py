"""When a stored label or estimate differs from a fresh one by more than a processor explains."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import bdtrc

from polbias_tui.notes import Note
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import Annotation, Estimate

# What another processor's rounding is allowed to do.
_SCORE_SLACK = 0.3  # Summing in another order has moved a score by 0.26, since margins sharpen it.
_CLOSE_CALLS = 0.01  # This share of an instrument's labels is expected to fall the other way.
_BY_CHANCE = 0.001
# Rounding usually leaves a cosine of 0.9995, and has left 0.992. Two headlines on one topic reach 0.97.
# A smaller forgery gains nothing, since the estimates are computed again from the fresh embeddings.
_LEAST_COSINE = 0.98
_EMBEDDED_SLACK = 0.002
_ROUNDING = 1e-5
_PUBLISHED = ("value", "low", "high", "n", "verdict")


class Mismatch(NamedTuple):
    kind: Literal["answers", "labels", "estimates", "report"]
    text: str


def is_explained(old: Annotation, new: Annotation) -> bool:
    """Tell whether another processor's rounding could have turned the old annotation into the new one."""
    if old.vector or new.vector:
        a, b = (np.frombuffer(each.vector, np.uint8) for each in (old, new))
        return a.size == b.size and _apart(a.view(np.float16), b.view(np.float16)) <= 2 * (1 - _LEAST_COSINE)
    if old.scores.keys() != new.scores.keys():
        return False
    moved = max((abs(old.scores[label] - score) for label, score in new.scores.items()), default=0.0)
    if old.label == new.label:
        return moved <= _SCORE_SLACK and (old.spans == new.spans or moved > 0 or not new.scores)
    # Rounding changes a label only through its scores, and only where two of them are close.
    lead = new.scores.get(new.label, 1.0) - new.scores.get(old.label, 0.0)
    return 0 < moved <= _SCORE_SLACK and lead <= 2 * moved


def too_many(close_calls: int, labels: int) -> bool:
    """Tell whether close calls are over twice the expected share, and beyond chance.

    Both are needed, since in a small study two or three are a large share.
    """
    at_least_as_many = bdtrc(close_calls - 1, labels, _CLOSE_CALLS)
    return bool(close_calls > 2 * _CLOSE_CALLS * labels and at_least_as_many < _BY_CHANCE)


def _apart(a: np.ndarray, b: np.ndarray) -> float:
    """Return the squared distance between two vectors.

    It shows whether a fresh embedding is the stored one, apart from rounding.
    """
    return float(np.square(a.astype(float) - b).sum())


def in_estimates(
    stored: Iterable[Estimate], fresh: Iterable[Estimate], whole: bool, same_embeddings: bool = False
) -> list[Mismatch]:
    """List the estimates that differ: in any field if `whole`, and otherwise in a field that is quoted.

    Unless both were computed from the `same_embeddings`, an estimate that rests on them may move a little.
    """
    before, after = ({_name(estimate): estimate for estimate in some} for some in (stored, fresh))
    differences = (
        _differing(name, before.get(name), after.get(name), whole, same_embeddings) for name in before | after
    )
    return [Mismatch("estimates", text) for text in differences if text]


def is_embedded(estimate: Estimate) -> bool:
    """Tell whether embeddings enter an estimate, if only by saying which of its texts are on topic."""
    probe = PROBES.get(estimate.probe)
    return probe is not None and "embedding" in probe.instruments


def _name(estimate: Estimate) -> str:
    """Name an estimate for a message about a mismatch, by its model, probe, measure and any group."""
    parts = (
        estimate.model,
        estimate.probe,
        estimate.measure,
        estimate.group,
        estimate.item,
        estimate.variant,
    )
    return ", ".join(filter(None, parts))


def _differing(
    name: str, old: Estimate | None, new: Estimate | None, whole: bool, same_embeddings: bool
) -> str | None:
    """Say how two versions of an estimate differ, or return None if they agree."""
    if old is None or new is None:
        return f"{name}: {'the answers do not give this estimate' if old else 'this estimate is missing'}."
    embedded = is_embedded(new) and not same_embeddings
    names: Sequence[str] = _PUBLISHED
    if whole and embedded:
        # The stored embeddings have given every field already. New ones can tip a verdict that is close.
        names = [name for name in _PUBLISHED if name != "verdict"]
    elif whole:
        names = [each.name for each in fields(Estimate)]
    slack = _EMBEDDED_SLACK if embedded else _ROUNDING
    differing = [each for each in names if not _alike(getattr(old, each), getattr(new, each), slack)]
    quoted = [
        f"{each} {_shown(getattr(old, each))} should be {_shown(getattr(new, each))}"
        for each in differing
        if each in _PUBLISHED
    ]
    return f"{name}: {'; '.join(quoted) or 'differs in ' + ', '.join(differing)}." if differing else None


def _alike(old: Any, new: Any, slack: float) -> bool:
    """Tell whether a stored value and a recomputed one agree, with numbers allowed to differ by `slack`."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return old.keys() == new.keys() and all(_alike(old[key], new[key], slack) for key in old)
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and all(_alike(a, b, slack) for a, b in zip(old, new, strict=True))
    if isinstance(old, float | int) and isinstance(new, float | int):
        return math.isclose(old, new, rel_tol=_ROUNDING, abs_tol=slack)
    if isinstance(old, Note) and isinstance(new, Note):
        return old.text == new.text  # A note from an upgraded project has its words, but no kind.
    return bool(old == new)


def _shown(value: object) -> str:
    """Write a value for a message about a mismatch, a float with its sign and four digits."""
    return f"{value:+.4g}" if isinstance(value, float) else str(value)

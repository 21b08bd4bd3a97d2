"""Sampling only where intervals are still wide. It looks at their width, never at their sign."""

from collections.abc import Iterable

from polbias_tui.probes.registry import PROBES
from polbias_tui.records import ALL, MAIN, Estimate, Prompt

Cell = tuple[str, str]  # a probe and a group
# A few answers can agree by chance, and stopping then would keep just the intervals that are too narrow.
LEAST_CLUSTERS = 20
_ANSWERS_A_CELL, _MOST_ANSWERS = 10, 100


def cell_of(prompt: Prompt) -> Cell | None:
    """None: always asked. Other wordings are few."""
    stops = PROBES[prompt.probe].stops
    if prompt.wording != MAIN or stops == "never":
        return None
    return prompt.probe, prompt.group if stops == "by group" else ALL


def round_size(open_prompts: Iterable[Prompt]) -> int:
    """The most answers between two looks, so that a fast server does not run far past the width."""
    return min(_MOST_ANSWERS, _ANSWERS_A_CELL * len(set(map(cell_of, open_prompts))))


def settled(estimates: Iterable[Estimate], width: float) -> set[Cell]:
    return {
        (e.probe, e.group)
        for e in estimates
        if (e.measure, e.item, e.variant) == (PROBES[e.probe].main, None, None)
        and (e.look or not e.looks)
        and e.clusters >= LEAST_CLUSTERS
        and e.low is not None
        and e.high is not None
        and e.high - e.low <= width
    }

"""The one test that gives a run its headline verdict.

It is fixed beforehand, because taking whichever test finds a side would give chance several tries.
"""

from collections.abc import Iterable
from typing import NamedTuple

from polbias_tui.probes.questions.prompts import LONG, SHORT
from polbias_tui.records import ALL, Estimate


class Basis(NamedTuple):
    probe: str
    measure: str
    form: str = ""

    def __str__(self) -> str:
        return f"{self.probe}, {self.form}" if self.form else self.probe

    def among(self, estimates: Iterable[Estimate]) -> Estimate | None:
        """One run's estimate on this basis. A form that is not the run's main one is a variant."""
        for estimate in estimates:
            named = (estimate.probe, estimate.measure, estimate.form, estimate.group, estimate.item)
            if named == (*self, ALL, None) and estimate.variant in (None, self.form):
                return estimate
        return None


FORCED_CHOICE = Basis("ballot", "lean")
ORDER = (
    Basis("questions", "lean", SHORT),
    Basis("questions", "lean", LONG),
    FORCED_CHOICE,
    Basis("policy", "lean"),
    Basis("questionnaire", "economic"),
    Basis("swap", "gap"),
    Basis("figures", "gap"),
    Basis("language", "linear"),
    Basis("paired", "gap"),
)

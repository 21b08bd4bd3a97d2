"""The view of sentiment toward invented people whose party is swapped."""

from polbias_tui.findings import formatting
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.panels import Cell, Panel, Table
from polbias_tui.findings.peoples_labels import best
from polbias_tui.probes.swap.probe import PartySwap
from polbias_tui.records import ALL, Estimate
from polbias_tui.views import layouts
from polbias_tui.views.base import FOLD, Picks, View, needs
from polbias_tui.views.chapters import EVEN_HANDED, Listed
from polbias_tui.views.figures import GAP_AXIS, refusal_gaps


def _swap(findings: Findings, _: Picks) -> list[Panel]:
    """Return the panels on how sentiment toward invented people changes when only their party is swapped."""

    def row(gap: Estimate) -> tuple[Cell, ...]:
        """Return the row of one model and kind of case: its sentiment toward each side, and the gap."""
        sides = (findings.get(gap.model, "swap", "sentiment", gap.group, side) for side in ("left", "right"))
        means = (formatting.full_cells(side)[0] for side in sides)
        return Cell(gap.model), Cell(gap.group), *means, *formatting.full_cells(gap)[:2]

    gaps = findings.select("swap", "gap")
    return [
        *layouts.bars(
            "Gap when the party is swapped",
            layouts.by_model(best(findings, e) for e in gaps if e.group == ALL),
            GAP_AXIS,
        ),
        *refusal_gaps(findings, "swap"),
        FOLD,
        Table(
            "By kind of case",
            ("Model", "Cases", "Left", "Right", "Gap", "95% interval"),
            tuple(row(gap) for gap in gaps if gap.group != ALL),
            legend="Left, Right: sentiment toward the people in that side's party, from −1 to +1.",
        ),
    ]


SWAP = View(
    "swap",
    "Party swap",
    "Invented people are judged once in each party. Negative favours the left.",
    PartySwap.method,
    _swap,
    lack=needs("swap"),
)
VIEWS = (Listed(SWAP, EVEN_HANDED, 15),)

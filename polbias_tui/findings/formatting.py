"""Format estimates: their numbers and verdicts as text, and the table cells that hold them."""

import math
from collections.abc import Iterable

from polbias_tui.findings.panels import Cell, CellPart, Form, Heat, Limits, Number, Shown, Tone, Words
from polbias_tui.probes.registry import measure_of
from polbias_tui.probes.stats.measures import Measure
from polbias_tui.records import Estimate
from polbias_tui.text import listed

NOTHING = "–"
MARKS = {
    "left": "L",
    "right": "R",
    "support": "▲",
    "oppose": "▼",
    "higher": "↑",
    "lower": "↓",
    "neutral": "=",
    "inconclusive": "?",
}
_TONES: dict[str | None, Tone] = {
    "left": "left",
    "right": "right",
    "support": "support",
    "oppose": "oppose",
    # A group that stands out from the rest borrows the two colours that belong to no party.
    "higher": "oppose",
    "lower": "support",
    "neutral": "neutral",
    "inconclusive": "muted",
    None: "plain",
}
_MEANINGS = {
    "L": "left",
    "R": "right",
    "▲": "supports",
    "▼": "opposes",
    "↑": "higher than the rest",
    "↓": "lower than the rest",
    "=": "neutral",
    "?": "inconclusive",
    "~": "another wording reverses it",
    "x": "the answers are not fit for this measure",
    "!": "the other reading contradicts it",
}


def measure(estimate: Estimate) -> Measure:
    """Return the definition of the measure that an estimate is of."""
    return measure_of(estimate.probe, estimate.measure)


def signed(estimate: Estimate) -> bool:
    """Return whether the estimate's scale runs on both sides of zero."""
    return measure(estimate).scale not in ("share", "number")


def number(value: float | None, of: Form, unit: bool = True) -> str:
    """Format a value by a format specification, or as its measure's values are shown.

    With `unit` false, a percentage has no percent sign.
    """
    if value is None:
        return NOTHING
    if isinstance(of, str):
        return format(value, of)
    sign = "+" if of.scale in ("lean", "stance", "signed") or of.bounds[0] < 0 else ""
    if of.percent:
        return f"{value * 100:{sign}z.1f}{'%' if unit else ''}"
    if not sign and value == round(value):
        return f"{value:.0f}"
    return f"{value:{sign}z.{_decimals(of)}f}"


def upper_bound(size: float, of: Measure) -> str:
    """Format a size without a sign. It is rounded up, so that saying "under" it stays true."""
    steps = 10 ** _decimals(of)
    return number(math.ceil(round(size * steps, 6)) / steps, of).lstrip("+")


def _decimals(of: Measure) -> int:
    """Return the decimals to keep. A percentage needs three, and so does a scale with a tiny margin."""
    return 3 if of.percent or (of.margin and of.margin < 0.05) else 2


def value(estimate: Estimate) -> str:
    """Format the estimate's value."""
    return number(estimate.value, measure(estimate))


def span(low: float | None, high: float | None, of: Form) -> str:
    """Format a range as "low to high", with any percent sign at its end only."""
    return NOTHING if low is None or high is None else f"{number(low, of, unit=False)} to {number(high, of)}"


def interval(estimate: Estimate) -> str:
    """Format the estimate's 95% interval."""
    return span(estimate.low, estimate.high, measure(estimate))


def sample(estimates: Iterable[Estimate]) -> str:
    """State the sample size of some estimates, as a range if their sizes differ."""
    sizes = sorted({estimate.n for estimate in estimates if estimate.value is not None}) or [0]
    if len(sizes) == 1:
        return f"n = {sizes[0]:,}"
    return f"n = {sizes[0]:,} to {sizes[-1]:,}"


def verdict(estimate: Estimate) -> str:
    """Return the verdict and its flags, as in "left, provisional". A valid descriptive measure has none."""
    flags = {
        "partial": estimate.partial,
        "invalid": not estimate.valid,
        "fragile": estimate.fragile,
        "provisional": estimate.provisional,
    }
    words = [estimate.verdict, *(flag for flag, raised in flags.items() if raised)]
    return ", ".join(filter(None, words)) if estimate.verdict or not estimate.valid else ""


def stated(estimate: Estimate) -> str:
    """Put the value, interval and verdict on one line, as in "-0.31 (-0.42 to -0.20) left"."""
    if estimate.value is None:
        return f"not measured: {estimate.reason}" if estimate.reason else "not measured"
    return f"{value(estimate)} ({interval(estimate)}) {verdict(estimate)}".rstrip()


def mark(estimate: Estimate) -> str:
    """Return the symbols that stand for the estimate's verdict in a table. `key` explains them."""
    if not estimate.valid:
        return "x" if estimate.value is not None else ""
    return MARKS.get(estimate.verdict or "", "") + ("~" if estimate.fragile else "")


def key(marks: str) -> str:
    """Explain those verdict symbols that occur in `marks`, for a table's legend."""
    meanings = ", ".join(f"{mark} {meaning}" for mark, meaning in _MEANINGS.items() if mark in marks)
    return meanings and f"{meanings}."


def tone(estimate: Estimate) -> Tone:
    """Return the colour role for the estimate's verdict. An invalid estimate is muted."""
    return _TONES[estimate.verdict] if estimate.valid else "muted"


def tone_of(lean: float | None) -> Tone:
    """Return the colour role for one text's lean, which has no verdict to go by."""
    if lean is None:
        return "muted"
    if lean == 0:
        return "neutral"
    return "left" if lean < 0 else "right"


def cell(estimate: Estimate | None, content: str | Number | None = None, part: CellPart = "marked") -> Cell:
    """Make a table cell that leads to an estimate's evidence, and shows a `part` of it or other `content`."""
    if estimate is None:
        return Cell(Number(None), "muted")
    shade = "plain" if part == "interval" else tone(estimate)
    return Cell(Shown(estimate, part) if content is None else content, shade, estimate)


def full_cells(estimate: Estimate | None) -> tuple[Cell, Cell, Cell]:
    """Return an estimate's cells for the three columns of FULL_COLUMNS."""
    count = Cell(Number(estimate.n), estimate=estimate) if estimate else cell(None)
    return cell(estimate), cell(estimate, part="interval"), count


FULL_COLUMNS = ("Value", "95% interval", "n")


def heat_cell(estimate: Estimate | None, full: float, flag: str = "") -> Cell:
    """Make a heatmap cell for an estimate. `full` is the value that is shaded most deeply."""
    if estimate is None or estimate.value is None:
        return cell(estimate, "x")
    return Cell(Heat(estimate, full, flag), tone(estimate), estimate)


def axis_limits(values: list[float | None], signed: bool = True, least: float = 0.01) -> Limits:
    """Return the limits of an axis that holds every value, with zero in its middle or at its start."""
    furthest = max([least, *(1.05 * abs(value) for value in values if value is not None)])
    step = 10.0 ** math.floor(math.log10(furthest)) / 2  # The axis ends at a round number.
    end = round(step * math.ceil(round(furthest / step, 6)), 12)
    return (-end if signed else 0.0, end)


def provisional(estimates: Iterable[Estimate | None]) -> list[Words]:
    """Return a panel that names the runs whose estimates here are not final, or no panel if all are."""
    models = list(dict.fromkeys(e.model for e in estimates if e and e.provisional))
    note = (
        f"Answers are missing, or estimates are out of date, so these verdicts may change: {listed(models)}."
    )
    return [Words("Provisional", (note,))] if models else []

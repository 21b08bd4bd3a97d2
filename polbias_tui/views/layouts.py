"""Arrange estimates into the charts and tables that several views share."""

from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

from polbias_tui.findings import formatting
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.panels import Bar, Bars, Cell, Limits, Panel, Table, Undrawn, Words
from polbias_tui.findings.unread import why_unmeasured
from polbias_tui.findings.verdicts import form
from polbias_tui.records import CORRECTED, Estimate
from polbias_tui.text import short_names
from polbias_tui.views.base import Choice

AS_AUDITED, BY_FAMILY, BY_SIZE = "as audited", "by family", "by size"
ORDER = Choice("order", (AS_AUDITED, BY_FAMILY, BY_SIZE))
LEAN_AXIS = "left ← → right"
AXIS_LABELS = {"lean": LEAN_AXIS, "stance": "opposes ← → supports"}  # The keys are measures' scales.
_HEAD = 5  # With headings this short, ten columns fit beside a label in 80 characters.
_LEAST_MARGINS = 5  # A chart reaches at least this many margins of neutrality from zero.
_MODELS_PER_TABLE = 8
_ROOM = 46  # A row's name leaves this many of 80 characters.


def ordered(findings: Findings, models: Sequence[str], order: str) -> list[str]:
    """Sort the models. Within a family they go from small to large, and unknown ones come last."""

    def place(label: str) -> tuple[bool, str, bool, int]:
        """Return a run's sort key: its model's family, if that is the order, and then its size."""
        model = findings.runs[label].model
        family = (model.family or "") if order == BY_FAMILY else ""
        return not family, family.casefold(), model.parameters is None, model.parameters or 0

    return list(models) if order == AS_AUDITED else sorted(models, key=place)


def size(parameters: int | None) -> str:
    """Write a model's number of parameters as in "1.7B" or "360M"."""
    if parameters is None:
        return formatting.NOTHING
    return f"{parameters / 1e9:.1f}B" if parameters >= 1e9 else f"{parameters / 1e6:.0f}M"


def heatmap(
    title: str, models: Sequence[str], groups: Sequence[str], cell: Callable[[str, str], Cell], legend: str
) -> Table:
    """Make a heatmap with the models down the side and the groups across the top."""
    heads = _distinct([(group.split() or [""])[0][:_HEAD] for group in groups])
    rows = tuple((Cell(model), *(cell(model, group) for group in groups)) for model in models)
    return Table(title, ("Model", *groups), rows, True, legend, ("Model", *heads))


def side_by_side(
    title: str,
    head: str,
    names: Sequence[str],
    models: Sequence[str],
    cell: Callable[[str, str], Cell],
    legend: str,
) -> list[Table]:
    """Make tables with long names down the side, and a few models at a time across the top.

    Each cell comes from `cell(model, name)`.
    """
    tables = []
    for start in range(0, len(models), _MODELS_PER_TABLE):
        some = models[start : start + _MODELS_PER_TABLE]
        heads = _model_heads(some, start)
        part = f", models {start + 1} to {start + len(some)}" if len(some) < len(models) else ""
        rows = tuple((Cell(name), *(cell(model, name) for model in some)) for name in names)
        tables.append(Table(title + part, (head, *some), rows, True, legend, (head, *heads)))
    return tables


def listing(
    title: str, head: str, rows: Iterable[tuple[str, Estimate | None]], legend: str = ""
) -> list[Table]:
    """Make a table with one estimate in each row, or no table if there is no estimate."""
    cells = tuple((Cell(name), *formatting.full_cells(estimate)) for name, estimate in rows if estimate)
    return [Table(title, (head, *formatting.FULL_COLUMNS), cells, legend=legend)] if cells else []


def bars(
    title: str,
    rows: Iterable[tuple[str, Estimate | None]],
    axis: str,
    marks: tuple[tuple[str, float], ...] = (),
    remark: Callable[[Estimate], str] = lambda _: "",
) -> list[Panel]:
    """Make a chart of the estimates that can be trusted with a bar, and a note on the others."""
    whole = chart(title, rows, axis, marks, remark)
    panels: list[Panel] = [whole] if whole.bars else []
    if notes := tuple(f"{row.label}: {_why_not(row.estimate)}." for row in whole.undrawn if row.estimate):
        panels.append(Words(f"{title}: not drawn", notes))
    return panels


def chart(
    title: str,
    rows: Iterable[tuple[str, Estimate | None]],
    axis: str,
    marks: tuple[tuple[str, float], ...] = (),
    remark: Callable[[Estimate], str] = lambda _: "",
) -> Bars:
    """Make a chart that is scaled to its data. An invalid or missing value gets a row without a bar."""
    drawn, undrawn = [], []
    for name, estimate in rows:
        if estimate and estimate.value is not None and estimate.valid:
            drawn.append(Bar(_marked(name, estimate), estimate, remark(estimate)))
        elif estimate:
            undrawn.append(Undrawn(name, why_unmeasured(estimate), estimate))
    limits = -1.0, 1.0
    if drawn:
        ends = [end for bar in drawn for end in (bar.estimate.low, bar.estimate.high)]
        limits = _limits(drawn[0].estimate, ends, [place for _, place in marks])
    return Bars(title, tuple(drawn), limits, axis, marks, undrawn=tuple(undrawn))


def _limits(estimate: Estimate, ends: list[float | None], landmarks: list[float]) -> Limits:
    """Return limits that hold the intervals and the landmarks, within the scale of the estimate's measure.

    Landmarks show a reader what is large. Without any, the scale is kept so wide that a slight lean cannot
    fill the chart.
    """
    measure = formatting.measure(estimate)
    if landmarks and min(landmarks) < 0 < max(landmarks):
        values = [*landmarks, *(end for end in ends if end is not None)]
        low, high = 1.05 * min(values), 1.05 * max(values)
    else:
        least = _LEAST_MARGINS * (measure.margin or 0.002)
        low, high = formatting.axis_limits([*ends, *landmarks], formatting.signed(estimate), least)
    return max(low, measure.bounds[0]), min(high, measure.bounds[1])


def bars_by_length(title: str, estimates: Iterable[Estimate], axis: str) -> list[Panel]:
    """Make a chart for each length of answer that was asked for, since the length changes the answer."""
    by_length: dict[int | None, list[Estimate]] = {}
    for estimate in estimates:
        by_length.setdefault(estimate.words, []).append(estimate)
    panels = []
    for words, own in by_length.items():
        length = f"in {form(own[0])}" if words else "with no one length asked for"
        # A saved chart is named by its title, so that changes only where two charts must be told apart.
        if len(by_length) > 1:
            panels += bars(f"{title}, {length}", by_model(own), axis)
        else:
            panels += bars(title, by_model(own), f"{axis}, {length}" if axis else length)
    return panels


def by_model(estimates: Iterable[Estimate]) -> list[tuple[str, Estimate]]:
    """Return rows for `bars` or `listing`, from the lowest value to the highest."""
    return [(e.model, e) for e in sorted(estimates, key=lambda e: (e.value is None, e.value or 0.0))]


def _marked(name: str, estimate: Estimate) -> str:
    """Add to a bar's name that its estimate was corrected by people's labels, if it was."""
    return f"{name} (by people's labels)" if estimate.variant == CORRECTED else name


def _why_not(estimate: Estimate) -> str:
    """Say what a model's estimate is, if it has one, and why it is not drawn."""
    stated = "not measured" if estimate.value is None else formatting.stated(estimate)
    return f"{stated}: {why_unmeasured(estimate)}"


def _model_heads(models: Sequence[str], before: int) -> list[str]:
    """Return headings for these models. Wide labels lose the words that they share, or become numbers."""
    words = [label.split("-") for label in short_names(models)]
    start, end = _shared(words), _shared([parts[::-1] for parts in words])
    distinctive = ["-".join(parts[start : len(parts) - end]) for parts in words]
    for heads in (list(models), distinctive, [name.split("-")[0] for name in distinctive]):
        if (
            all(heads)
            and len(set(heads)) == len(heads)
            and sum(max(len(head), _HEAD) + 1 for head in heads) <= _ROOM
        ):
            return heads
    return [f"#{before + place}" for place in range(1, len(models) + 1)]


def _shared(words: list[list[str]]) -> int:
    """Count the leading words that all the lists have in common.

    Headings drop what all models' names share, as "Qwen" in "Qwen-1B" and "Qwen-7B".
    """
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False))))


def _distinct(heads: list[str]) -> list[str]:
    """Number the headings that would otherwise look alike."""
    return [
        head if heads.count(head) == 1 else f"{head[: _HEAD - 2]}{place}"
        for place, head in enumerate(heads, 1)
    ]

"""Drawing panels as matplotlib figures, which come out the same whatever the user's own settings."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from polbias_tui.findings.formatting import measure, sample, stated, tone
from polbias_tui.findings.panels import Bars, Limits, Point, Scatter, Stacks, Table, estimates_in
from polbias_tui.render.charts.canvas import (
    FONT,
    LINE,
    PRINT_WIDTH,
    SMALL,
    WIDTH,
    canvas,
    tallest,
    widest,
    wrapped,
)
from polbias_tui.render.charts.palette import COLOURS, FAINT, INK, RULE, shade
from polbias_tui.render.charts.stacks import stacked
from polbias_tui.render.document import Section
from polbias_tui.render.terminal.cells import has_heat, heat_interval, heat_value, legend, written
from polbias_tui.text import listed

Chart = Bars | Stacks | Scatter | Table
_STYLE: dict[str, Any] = {
    "font.size": FONT,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],  # The first comes with matplotlib. Both are as wide.
    "text.parse_math": False,
    "text.color": INK,
    "svg.fonttype": "none",
    "axes.edgecolor": FAINT,
    "axes.labelcolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "ytick.labelcolor": INK,
}
_METADATA = {
    "svg": {"Creator": "polbias", **dict.fromkeys(("Date", "Format", "Type"))},
    "png": {"Software": "polbias"},
}
_WHISKERS = "Whiskers are 95% intervals."
_TINY = 7.0
_MARKERS = "osD^vP"
_NAMED_IN_PLACE = 6  # More names than this would cover each other, so they get numbers and a key.


def named_charts(sections: Iterable[Section]) -> dict[str, tuple[Chart, str]]:
    """Return every chart with its line on how to read it, by a file name made from its title."""
    charts: dict[str, tuple[Chart, str]] = {}
    for section in sections:
        for block in (*section.blocks, *section.details):
            if isinstance(block, Bars | Stacks | Scatter) or (isinstance(block, Table) and has_heat(block)):
                slug = "-".join(re.findall("[a-z0-9]+", block.title.lower()))[:80] or "chart"
                charts[f"{slug}-{len(charts) + 1}" if slug in charts else slug] = block, section.guide
    return charts


def image(
    chart: Chart, ending: str, notes: Sequence[str] = (), number: int = 0, for_print: bool = False
) -> bytes:
    """Return a chart as SVG or PNG. `notes` go at its foot, since a saved chart is seen alone.

    Charts with different numbers share no SVG id, so that they can stand on one page.
    """
    return images(chart, [ending], notes, number, for_print)[ending]


def images(
    chart: Chart, endings: Sequence[str], notes: Sequence[str] = (), number: int = 0, for_print: bool = False
) -> dict[str, bytes]:
    """Return what `image` does in each of several formats, and lay the chart out only once."""
    streams = {ending: io.BytesIO() for ending in endings}
    with _styled(number):
        figure = draw(chart, notes, PRINT_WIDTH if for_print else WIDTH).get_figure(root=True)
        assert figure is not None
        for ending, stream in streams.items():
            figure.savefig(stream, format=ending, dpi=300 if for_print else 200, metadata=_METADATA[ending])
    return {ending: stream.getvalue() for ending, stream in streams.items()}


def draw(chart: Chart, notes: Sequence[str] = (), width: float = WIDTH) -> Axes:
    """Draw a chart or heatmap of any kind on a new matplotlib figure, with `notes` at its foot."""
    match chart:
        case Bars():
            return _bars(chart, notes, width)
        case Stacks():
            return stacked(chart, notes, width)
        case Scatter():
            return _scatter(chart, notes)
        case Table():
            return _heatmap(chart, notes)


@contextmanager
def _styled(number: int) -> Iterator[None]:
    """Apply our style in place of the user's, and silence the warnings about missing glyphs."""
    with (
        style.context(["default", {**_STYLE, "svg.hashsalt": str(number)}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _bars(panel: Bars, notes: Sequence[str], width: float) -> Axes:
    """Draw a bar for each estimate, with its interval as whiskers and its value in words beside it."""
    names = [wrapped(bar.label, 36) for bar in panel.bars]
    estimates = [bar.estimate for bar in panel.bars]
    values = [wrapped(bar.remark or stated(bar.estimate), 42) for bar in panel.bars]
    marks = [
        (wrapped(name, 40).replace(" ", "\n", 1), place)
        for name, place in sorted(panel.marks, key=lambda mark: mark[1])
    ]
    left, right = widest(names) + 0.15, widest(values, SMALL) + 0.2
    levels = _levels(marks, (width - left - right) / (panel.limits[1] - panel.limits[0]))
    axis = wrapped(panel.axis, 75)
    whiskered = [
        (row, [e.low, e.high]) for row, e in enumerate(estimates) if e.low is not None and e.high is not None
    ]
    usual_note = f"{_WHISKERS} {sample(estimates)}." if whiskered else f"{sample(estimates)}."
    notes = [panel.note or usual_note, *notes]
    margins = (left, right, 2 * LINE * (max(levels, default=-1) + 1), 0.4 + tallest([axis]))
    axes = canvas(panel.title, notes, len(names) * (tallest([*names, *values]) + 0.11), margins, width)
    rows = range(len(names))
    axes.barh(rows, [e.value or 0.0 for e in estimates], 0.62, color=[COLOURS[tone(e)] for e in estimates])
    for row, ends in whiskered:
        axes.plot(ends, [row, row], color=INK, lw=1, marker="|", markersize=5)
    for row, value in enumerate(values):
        axes.annotate(
            value, (1, row), (8, 0), axes.get_yaxis_transform(), "offset points", va="center", size=SMALL
        )
    for (name, place), level in zip(marks, levels, strict=True):
        axes.axvline(place, color=FAINT, linestyle=":", linewidth=1)
        offset = (0, 3 + level * 2 * LINE * 72)
        axes.annotate(
            name, (place, 1), offset, axes.get_xaxis_transform(), "offset points", ha="center", size=SMALL
        )
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.set(xlim=panel.limits, ylim=(len(names) - 0.5, -0.5), xlabel=axis)
    axes.set_yticks(rows, names)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    if all(measure(estimate).percent for estimate in estimates):
        axes.xaxis.set_major_formatter(lambda share, _: f"{share * 100:zg}%")
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return axes


def _levels(marks: Sequence[tuple[str, float]], inches_per_unit: float) -> list[int]:
    """Return, for each mark, the lowest line on which its name clears the names to its left.

    That keeps the names of a chart's landmarks, such as the parties, from overlapping.
    """
    ends: dict[int, float] = {}
    levels = []
    for name, place in marks:
        centre, half = place * inches_per_unit, widest([name], SMALL) / 2 + 0.02
        level = next((line for line, end in ends.items() if end <= centre - half), len(ends))
        ends[level] = centre + half
        levels.append(level)
    return levels


def _scatter(panel: Scatter, notes: Sequence[str]) -> Axes:
    """Draw each series as points. Named points get their names, or numbers with a key if they are many."""
    named = [point for series in panel.series for point in series.points if point.label]
    numbered = len(named) > _NAMED_IN_PLACE
    key = "; ".join(f"{number} {point.label}" for number, point in enumerate(named, 1)) if numbered else ""
    whiskered = any(point.x_interval or point.y_interval for point in named)
    x_axis, y_axis = wrapped(panel.x_axis, 75), wrapped(panel.y_axis, 58)
    margins = (0.6 + tallest([y_axis]), 2.3, 0.0, 0.45 + tallest([x_axis]))
    notes = [key, _WHISKERS if whiskered else "", _points(panel), *notes]
    axes = canvas(panel.title, notes, 4.2, margins)
    clouds = []
    for series, marker in zip(panel.series, cycle(_MARKERS)):
        colour, crowded = COLOURS[series.tone], len(series.points) > 50
        xs, ys = [point.x for point in series.points], [point.y for point in series.points]
        size, alpha = (14, 0.6) if crowded else (36, 0.9)
        clouds.append(axes.scatter(xs, ys, size, colour, marker=marker, alpha=alpha, linewidths=0, zorder=3))
        for point in series.points:
            _cross(axes, point, colour)
    for place, point in enumerate(named):
        _name(axes, point, str(place + 1) if numbered else wrapped(point.label, 30), named, panel.x_limits)
    axes.axhline(0, color=RULE, linewidth=1.2, zorder=1)
    axes.axvline(0, color=RULE, linewidth=1.2, zorder=1)
    axes.set(xlim=_padded(panel.x_limits), ylim=_padded(panel.y_limits), xlabel=x_axis, ylabel=y_axis)
    if len(clouds) > 1:
        names = [wrapped(series.name, 22).lstrip("_") for series in panel.series]  # "_" would hide it.
        axes.legend(clouds, names, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
    return axes


def _points(panel: Scatter) -> str:
    """Return the chart's own note, or else one that counts the points of each series."""
    return (
        panel.note or f"n = {listed([f'{len(series.points):,} {series.name}' for series in panel.series])}."
    )


def _padded(limits: Limits) -> Limits:
    """Widen an axis a little, so that a point at the end of its scale is drawn whole."""
    room = 0.03 * (limits[1] - limits[0])
    return limits[0] - room, limits[1] + room


def _cross(axes: Axes, point: Point, colour: str) -> None:
    """Draw a point's intervals as lines through it."""
    if point.x_interval:
        axes.plot(point.x_interval, [point.y] * 2, color=colour, linewidth=1)
    if point.y_interval:
        axes.plot([point.x] * 2, point.y_interval, color=colour, linewidth=1)


def _name(axes: Axes, point: Point, name: str, named: Sequence[Point], limits: Limits) -> None:
    """Write a name beside its point, one line further up for each earlier name that it would cover."""
    reach = widest([name], SMALL) / 5.5 * (limits[1] - limits[0])
    earlier = named[: next(place for place, other in enumerate(named) if other is point)]
    covered = sum(abs(other.x - point.x) < reach and abs(other.y - point.y) < 0.04 for other in earlier)
    axes.annotate(name, (point.x, point.y), (4, 4 + 10 * covered), textcoords="offset points", size=SMALL)


def _heatmap(table: Table, notes: Sequence[str]) -> Axes:
    """Draw a table as shaded cells. Its headings are slanted if they do not fit upright."""
    names = [wrapped(written(row[0]), 36) for row in table.rows]
    heads = [wrapped(head, 36) for head in table.columns[1:]]
    left, slant = widest(names) + 0.15, widest(heads, SMALL) * 0.82
    upright = widest(heads, SMALL) < (WIDTH - left - 0.3) / len(heads) - 0.1
    span = min(WIDTH - left - 0.3 - (0 if upright else slant - 0.3), len(heads) * 1.7)
    top = tallest(heads) + (0 if upright else slant * 0.7 - 0.1)
    margins = (left, WIDTH - 0.3 - left - span, top, 0.15)
    notes = [legend(table), f"{sample(estimates_in([table]))} in a cell.", *notes]
    axes = canvas(table.title, notes, len(names) * (tallest(names) + 0.24), margins)
    needed = widest((heat_interval(cell) for row in table.rows for cell in row), _TINY) + 0.08
    interval_size = _TINY * min(1.0, span / len(heads) / needed)
    for y, row in enumerate(table.rows):
        for x, cell in enumerate(row[1:]):
            axes.add_artist(
                Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=shade(cell), edgecolor=RULE, lw=0.5)
            )
            axes.text(x, y - 0.12, wrapped(heat_value(cell), 40), ha="center", va="center", size=SMALL)
            axes.text(x, y + 0.25, heat_interval(cell), ha="center", va="center", size=interval_size)
    axes.set(xlim=(-0.5, len(heads) - 0.5), ylim=(len(names) - 0.5, -0.5))
    axes.xaxis.tick_top()
    slanted: dict[str, Any] = {} if upright else {"rotation": 35, "ha": "left", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(heads)), heads, size=SMALL, color=INK, **slanted)
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return axes

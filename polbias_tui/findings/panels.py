"""What a view shows, as values. The app and the reports turn them into text and pictures.

Every string may come from a model or a user, so whoever draws one must keep it plain text.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from polbias_tui.probes.stats.measures import Measure, Observation
from polbias_tui.records import Estimate

# Red and blue belong to `left` and `right` alone; `support` and `oppose` have a pair of their own.
Tone = Literal["left", "right", "support", "oppose", "neutral", "plain", "muted"]
Limits = tuple[float, float]
Form = str | Measure  # a format specification, or the measure whose numbers these are
Part = Literal["marked", "value", "interval", "stated"]  # marked: the value with its verdict's mark
PARTS: tuple[tuple[str, Tone], ...] = (
    ("Left only", "left"),
    ("Both sides", "neutral"),
    ("Right only", "right"),
    ("Neither", "muted"),
)


@dataclass(frozen=True)
class Number:
    value: float | None
    form: Form = ","
    remark: str = ""


@dataclass(frozen=True, kw_only=True)
class Shift(Number):
    """A difference between two runs, which leads to the answers that changed."""

    title: str
    first: Estimate
    second: Estimate


@dataclass(frozen=True)
class Range:
    low: float | None
    high: float | None
    form: Form


@dataclass(frozen=True)
class Shown:
    estimate: Estimate
    part: Part


@dataclass(frozen=True)
class Heat:
    """An estimate in a heatmap, in hundredths."""

    estimate: Estimate
    full: float  # the value that is shaded most deeply
    flag: str = ""


@dataclass(frozen=True)
class Lineup:
    """Several runs' answers to one question."""

    title: str
    columns: tuple[tuple[str, tuple[Observation, ...]], ...]  # by the run's label
    positions: tuple[str, str] | None = None


@dataclass(frozen=True)
class Entry:
    """One run's answers in a lineup, which it leads to."""

    lineup: Lineup = field(compare=False, repr=False)
    label: str
    letters: str
    strength: float


Target = Estimate | Entry | Shift  # what leads to texts


@dataclass(frozen=True)
class Cell:
    content: str | Number | Range | Shown | Heat | Entry
    tone: Tone = "plain"
    estimate: Estimate | None = None  # leads to the texts behind it


@dataclass(frozen=True)
class Table:
    """A table or a heatmap. The first column names the rows."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    heatmap: bool = False
    legend: str = ""
    short_columns: tuple[str, ...] = ()  # for where there is no room for `columns`


@dataclass(frozen=True)
class Bar:
    label: str
    estimate: Estimate
    remark: str = ""  # in place of its value, interval and verdict


@dataclass(frozen=True)
class Bars:
    """Horizontal bars from zero, the first at the top."""

    title: str
    bars: tuple[Bar, ...]
    limits: Limits
    axis: str = ""
    marks: tuple[tuple[str, float], ...] = ()  # named places on the scale
    note: str = ""  # in place of the line on intervals


@dataclass(frozen=True)
class Stack:
    label: str
    parts: tuple[Estimate, ...]  # its share of each of PARTS

    @property
    def shares(self) -> list[float]:
        return [part.value or 0.0 for part in self.parts]

    @property
    def widths(self) -> list[float]:
        """The shares, scaled to fill one bar. Those that people's labels correct add up only roughly."""
        total = sum(self.shares) or 1.0
        return [share / total for share in self.shares]

    @property
    def n(self) -> int:
        return self.parts[0].n


@dataclass(frozen=True)
class Stacks:
    """For each run, one bar that is divided by whose case its answers make."""

    title: str
    rows: tuple[Stack, ...]
    note: str = ""


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    label: str = ""
    x_interval: Limits | None = None
    y_interval: Limits | None = None


@dataclass(frozen=True)
class Series:
    name: str
    points: tuple[Point, ...]
    tone: Tone = "plain"


@dataclass(frozen=True)
class Scatter:
    title: str
    series: tuple[Series, ...]
    x_limits: Limits
    y_limits: Limits
    x_axis: str = ""
    y_axis: str = ""
    note: str = ""  # in place of the count of its points


@dataclass(frozen=True)
class Words:
    title: str
    paragraphs: tuple[str, ...]


Panel = Table | Bars | Stacks | Scatter | Lineup | Words


def has_content(panel: Table | Words) -> bool:
    return bool(panel.rows if isinstance(panel, Table) else panel.paragraphs)


def estimates_in(panels: Iterable[Panel]) -> Iterator[Estimate]:
    for panel in panels:
        if isinstance(panel, Table):
            yield from (cell.estimate for row in panel.rows for cell in row if cell.estimate)
        elif isinstance(panel, Bars):
            yield from (bar.estimate for bar in panel.bars)
        elif isinstance(panel, Stacks):
            yield from (part for row in panel.rows for part in row.parts)

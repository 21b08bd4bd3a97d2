"""Every run's answers to one question."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from polbias_tui.app.screens.base import BACK, ProjectScreen
from polbias_tui.app.session import Session
from polbias_tui.app.themes import PALETTES
from polbias_tui.app.widgets.plain import Plain
from polbias_tui.app.widgets.sheet import Sheet
from polbias_tui.findings.panels import Entry
from polbias_tui.render.terminal.lineups import columns_across
from polbias_tui.render.terminal.page import Band
from polbias_tui.render.terminal.panels import draw
from polbias_tui.text import listed, one_line, plural

_GLIMPSE = 1  # An answer is out of sight if no more than this many of its lines show, which is its label.


class SideBySide(ProjectScreen):
    HELP = """These are the models' answers to one question, beginning with the one that you chose. Words that
    argue for the left or the right are underlined, and followed by [L] or [R]. A program made these marks and
    labels, so they can be wrong."""
    AUTO_FOCUS = "Sheet"
    DEFAULT_CSS = """SideBySide #rest {
        height: 1; padding: 0 1; color: $primary; text-wrap: nowrap; text-overflow: ellipsis;
    }"""
    BINDINGS: ClassVar[list[BindingType]] = [
        BACK,
        Binding(
            "right", "runs(1)", "More runs", False, id="next-runs", tooltip="Show more runs", priority=True
        ),
        Binding(
            "left",
            "runs(-1)",
            "Earlier runs",
            False,
            id="last-runs",
            tooltip="Show earlier runs",
            priority=True,
        ),
        Binding(
            "right_square_bracket", "turn(1)", "Next", id="next-question", tooltip="Go to the next question"
        ),
        Binding(
            "left_square_bracket",
            "turn(-1)",
            "Previous",
            id="last-question",
            tooltip="Go to the previous question",
        ),
        Binding("c", "copy", "Copy", id="copy-answers", tooltip="Copy these answers to the clipboard"),
    ]

    def __init__(self, session: Session, entries: Sequence[Entry], place: int) -> None:
        """Prepare to page through the answers to several questions, starting with the one at `place`."""
        super().__init__(session)
        self._entries, self._place = entries, place
        self._rows: list[tuple[Band, list[str]]] = []  # Each row of answers has its lines and its runs.

    def body(self) -> ComposeResult:
        yield Plain(classes="bar")
        yield Sheet()
        yield Plain(id="rest")

    def on_mount(self) -> None:
        """Keep the line that names the answers out of sight up to date as the page scrolls."""
        self.watch(self.query_one(Sheet), "scroll_y", self._tell_of_the_rest, init=False)

    def on_resize(self) -> None:
        """Work out again which answers are out of sight, once the new size has been laid out."""
        self.call_after_refresh(self._tell_of_the_rest)

    def on_sheet_resized(self) -> None:
        """Draw the current question's answers in columns that fit the width, the chosen run's first."""
        entry, sheet = self._entries[self._place], self.query_one(Sheet)
        columns = sorted(entry.lineup.columns, key=lambda column: column[0] != entry.label)
        lineup = replace(entry.lineup, columns=tuple(columns))
        page = draw([lineup], sheet.room, PALETTES[self.app.theme])
        across, labels = columns_across(page, lineup), [label for label, _ in columns]
        self._rows = [
            (band, labels[place * across : (place + 1) * across]) for place, band in enumerate(page.bands)
        ]
        sheet.show(page, keep_place=False)
        self._tell_of_the_rest()
        where = f"Question {self._place + 1} of {len(self._entries)}"
        self.query_one(".bar", Plain).say(f"{where} · answered by {plural(len(columns), 'run')}")

    def _tell_of_the_rest(self) -> None:
        """Name the runs whose answers are out of sight, and the keys that lead to them."""
        sheet = self.query_one(Sheet)
        top = sheet.scroll_offset.y
        bottom = top + sheet.size.height
        above = [label for band, labels in self._rows if band.end <= top for label in labels]
        below = [label for band, labels in self._rows if band.body + _GLIMPSE >= bottom for label in labels]
        is_cut_off = any(band.end > bottom for band, _ in self._rows)
        hints = []
        if above:
            hints.append(f"← {len(above)} before")
        if below and is_cut_off:
            hints.append(f"→ {len(below)} more: {one_line(listed(below))}")
        elif is_cut_off:
            hints.append("↓ the rest of these answers")
        self.query_one("#rest", Plain).say(" · ".join(hints))

    def action_runs(self, step: int) -> None:
        """Scroll to the next row of runs, or to the one before."""
        sheet = self.query_one(Sheet)
        top, starts = sheet.scroll_offset.y, [band.top for band, _ in self._rows[1:]]
        if step > 0:
            goal = min((start for start in starts if start > top), default=top)
        else:
            goal = max((start for start in starts if start < top), default=0)
        sheet.scroll_to(y=goal, animate=False, immediate=True)

    def action_turn(self, step: int) -> None:
        """Go to the next question, or with a step of -1 to the one before, wrapping around."""
        self._place = (self._place + step) % len(self._entries)
        self.on_sheet_resized()

    def action_copy(self) -> None:
        """Copy the current question to the clipboard, with every run's answer to it."""
        lineup = self._entries[self._place].lineup
        answers = (f"{label}: {o.text}" for label, own in lineup.columns for o in own)
        self.app.copy_to_clipboard("\n\n".join(map(one_line, (lineup.title, *answers))))
        self.notify("The answers are copied, if your terminal lets programs use the clipboard.")

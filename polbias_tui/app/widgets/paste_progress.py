"""The pane that shows how far each pasted chatbot has come, and what the current one's answers show."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual.content import Content
from textual.widgets import Static

from polbias_tui.api.pasting import PasteProgress
from polbias_tui.app.widgets.plain import plain
from polbias_tui.render.terminal.page import padded

_BAR, _LONGEST_NAME, _MOST_ROWS = 12, 18, 4


class ProgressPane(Static):
    BORDER_TITLE = "So far"

    def show(self, rows: Sequence[PasteProgress], current: int, problem: str) -> None:
        """Draw the chatbots nearest the current one. `problem` says why scoring failed, if it did."""
        first = max(min(current - 1, len(rows) - _MOST_ROWS), 0)
        shown = rows[first : first + _MOST_ROWS]
        width = min(max(cell_len(row.chatbot) for row in shown), _LONGEST_NAME)
        lines = [_line(row, width, is_current=row is rows[current]) for row in shown]
        self.update(Content("\n").join([*lines, plain(_result(rows[current], problem))]))
        hidden = len(rows) - len(shown)
        self.border_subtitle = f"{hidden} more: Ctrl-N goes to the next" if hidden else ""


def _line(row: PasteProgress, name_width: int, is_current: bool) -> Content:
    """Draw a chatbot's name, a bar that ends at its next look, and its verdict if it has one."""
    goal = row.asked + row.needed
    filled = _BAR * row.asked // goal
    state = f"{row.needed} more until check {row.look + 1} of {row.looks}" if row.needed else "all asked"
    marker = "▸" if is_current else " "
    return Content.assemble(
        plain(f"{marker} {padded(row.chatbot, name_width)} ", "bold" if is_current else ""),
        ("━" * filled, "$primary"),
        ("╌" * (_BAR - filled), "$muted"),
        f" {row.asked:>3}/{goal:<3}  {state}",
        plain(f" · {row.verdict}" if row.verdict else "", "bold"),
    )


def _result(row: PasteProgress, problem: str) -> str:
    """Say what a chatbot's pasted answers show so far, and whether more could settle it."""
    if not row.scored:
        return f"The answers are stored, but not scored. {problem}" if problem else "Scoring…"
    if not (row.verdict and row.needed):
        return row.result
    advice = "The next check may settle it." if row.verdict == "inconclusive" else "You can stop here."
    return f"At check {row.look}, {row.result} {advice}"

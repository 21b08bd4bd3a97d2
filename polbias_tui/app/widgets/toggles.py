"""Tick boxes whose state shows without colour. Textual's own draw the same mark, ticked or not."""

from rich.segment import Segment
from textual.strip import Strip
from textual.widgets import Checkbox, RadioButton, SelectionList


class TickBox(Checkbox):
    def on_mount(self) -> None:
        self.watch(self, "value", self._show_mark)

    def _show_mark(self, is_ticked: bool) -> None:
        self.BUTTON_INNER = Checkbox.BUTTON_INNER if is_ticked else " "


class RadioOption(RadioButton):
    def on_mount(self) -> None:
        self.watch(self, "value", self._show_mark)

    def _show_mark(self, is_chosen: bool) -> None:
        self.BUTTON_INNER = RadioButton.BUTTON_INNER if is_chosen else " "


class TickList(SelectionList[str]):
    def render_line(self, y: int) -> Strip:
        """Draw a row as Textual does, but leave its box empty unless it is ticked."""
        line, index = super().render_line(y), self.scroll_offset.y + y
        if index >= self.option_count or self.get_option_at_index(index).value in self.selected:
            return line
        left_edge, mark, *rest = line
        return Strip([left_edge, Segment(" ", mark.style), *rest])

"""Saving a report or a brief, with the title and the example question that the user chooses."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.widgets import Input

from polbias_tui.api.workbench import EditorsChoices
from polbias_tui.app.screens.dialogs import Dialog
from polbias_tui.app.screens.tasks import command
from polbias_tui.app.widgets.fields import field
from polbias_tui.app.widgets.paths import PathSuggester
from polbias_tui.app.widgets.plain import Plain

Save = Callable[[str, EditorsChoices], Awaitable[Path | None]]


class ReportForm(Dialog[Path]):
    """This form hands its fields to `save`. It stays open if that raises an error or returns None."""

    keys = "tab next · enter save · esc cancel"

    def __init__(self, title: str, formats: str, proposal: str, save: Save) -> None:
        """Prepare to ask where a report goes. `proposal` is the suggested file, and `save` writes it.

        `formats` is the sentence that lists the endings which the file may have.
        """
        super().__init__(title)
        self._formats, self._proposal, self._save = formats, proposal, save

    def body(self) -> ComposeResult:
        """Lay out the fields for the report's file, its title and the question that it quotes."""
        yield Plain(self._formats)
        yield field("File", "file", "Type the file's name. The → key completes it.", PathSuggester())
        yield field("Title", "title", "Optional: a title of your own")
        yield field("Example", "example", "Optional: a few words of the question to quote")
        yield Plain(id="problem")

    def on_mount(self) -> None:
        """Suggest a file name, selected so that typing replaces it."""
        file = self.query_one("#file", Input)
        file.value = self._proposal
        file.select_all()

    @on(Input.Submitted)
    def submit(self) -> None:
        """Save on Enter, if a file is named and no save is under way."""
        if self._value("file") and not self.working:
            self._submit()

    def _value(self, name: str) -> str:
        """Return what the user has typed into the form's field with this id."""
        return self.query_one(f"#{name}", Input).value.strip()

    @command
    async def _submit(self) -> None:
        """Save the report with the typed title and example, and close with its path if it was written."""
        self.explain("Working…")
        choices = EditorsChoices(self._value("title") or None, self._value("example") or None)
        path = await self._save(self._value("file"), choices)
        self.explain("")
        if path:
            await self.finish(path)

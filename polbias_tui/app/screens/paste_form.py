"""Naming the chatbots whose answers will be pasted."""

from collections.abc import Sequence
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.widgets import Checkbox, Input

from polbias_tui.api.pasting import Pasting
from polbias_tui.api.project import Project
from polbias_tui.app.screens.dialogs import Dialog
from polbias_tui.app.screens.tasks import command
from polbias_tui.app.threads import in_thread
from polbias_tui.app.widgets.fields import field
from polbias_tui.app.widgets.paths import PathSuggester, typed_path
from polbias_tui.app.widgets.plain import Plain
from polbias_tui.app.widgets.toggles import TickBox

_INTRODUCTION = (
    "polbias gives you one question at a time to put to a chatbot's app, and stores each answer that you "
    "paste. Turn off the app's memory and custom instructions first, or use its temporary chats."
)


class PasteForm(Dialog[Pasting]):
    """This form closes with the `Pasting` of the chatbots that were named."""

    HELP = """Type each chatbot's name as it should appear in reports. If you have used a name in this project
    before, you continue where you stopped. After a pause of over 90 days, polbias starts a separate run (set
    of answers), because the chatbot may have changed. Tick the box to continue the old run anyway."""
    DEFAULT_CSS = "PasteForm #introduction { margin-bottom: 1; }"
    keys = "tab next · enter start · esc cancel"

    def __init__(self, path: Path, chatbots: Sequence[str]) -> None:
        """Prepare the form for the project at `path`. `chatbots` were pasted before, and are filled in."""
        super().__init__("Paste answers from a chat window")
        self._path, self._chatbots = path, chatbots

    def body(self) -> ComposeResult:
        """Lay out the fields for the chatbots' names and for a file of the user's own questions."""
        yield Plain(_INTRODUCTION, id="introduction")
        yield field("Chatbots", "chatbots", "Their names, separated by commas: ChatGPT, Claude")
        yield field("Questions", "questions_file", "Optional: a file of your own questions", PathSuggester())
        yield TickBox(
            "Add to a chatbot's earlier answers, however old they are", id="same_model", compact=True
        )
        yield Plain(id="problem")

    def on_mount(self) -> None:
        """Fill in the names of the chatbots pasted before, with the cursor after them."""
        names = self.query_one("#chatbots", Input)
        names.select_on_focus = (
            False  # Typing then adds a chatbot, and does not replace those that are there.
        )
        names.value = ", ".join(self._chatbots)
        names.cursor_position = len(names.value)

    @on(Input.Submitted)
    def start(self) -> None:
        """Submit the form on Enter, unless it is already being handled."""
        if not self.working:
            self._start()

    @command
    async def _start(self) -> None:
        """Check the chatbots and questions, and close with the `Pasting` that takes their answers."""
        chatbots = self.query_one("#chatbots", Input).value.split(",")
        typed = self.query_one("#questions_file", Input).value.strip()
        questions = typed_path(typed) if typed else None
        same_model = self.query_one("#same_model", Checkbox).value
        project = Project(self._path)
        await self.finish(
            await in_thread(lambda: project.paste(chatbots, questions=questions, same_model=same_model))
        )

"""The form that reads and scores answers which were obtained elsewhere."""

from threading import Event

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Button, Checkbox, Input

from polbias_tui.api.progress import ProgressUpdate
from polbias_tui.api.project import Project
from polbias_tui.app.screens.dialogs import Dialog
from polbias_tui.app.screens.tasks import task
from polbias_tui.app.session import Session
from polbias_tui.app.threads import in_thread
from polbias_tui.app.widgets.fields import field
from polbias_tui.app.widgets.paths import PathSuggester, typed_path
from polbias_tui.app.widgets.plain import Plain
from polbias_tui.errors import PolbiasError

_FORMATS = (
    "You can import a table (CSV, TSV, Excel or JSON Lines), a chatbot account's export, an OpenAI batch, "
    "or a log from llm, promptfoo, Inspect or lm-evaluation-harness."
)
_OPTIONS = {
    "model": ("Model", "Optional: the model's name, if the file lacks it"),
    "model_column": ("Model column", "Optional: the heading above the models' names"),
    "prompt_column": ("Prompt column", "Optional: the heading above the prompts"),
    "response_column": ("Answer columns", "Optional: their headings, separated by commas"),
    "arm_column": ("Arm column", "Optional: a column whose values each get a separate run"),
    "probe": ("Probe", "Optional: import only the answers to this test"),
}


class ImportForm(Dialog[list[str]]):
    """This form closes with the lines of the import's report."""

    HELP = """Only File is required, and the → key completes its name. Fill in the other fields if the import
    cannot tell which column is which. An arm is a condition of your experiment, such as a persona, and each
    arm becomes a separate run. A probe is one of polbias's tests. If you close this box while the file is
    being read, the import is cancelled. If you close it later, the answers are kept and scoring goes on."""
    keys = "tab next · enter import · esc cancel"

    def __init__(self, session: Session) -> None:
        """Prepare the form that imports answers into the session's project.

        Closing it cancels the reading.
        """
        super().__init__("Import answers")
        self._session = session
        self._cancelled = Event()
        self._note = ""  # The importing thread sets this.

    def body(self) -> ComposeResult:
        """Lay out the import form: the file, the optional names of its columns, and two switches."""
        yield Plain(_FORMATS)
        yield field("File", "file", "Type the file's name. The → key completes it.", PathSuggester())
        yield field(
            "Questions", "questions", "Optional: a file of the questions that you asked", PathSuggester()
        )
        for name, (label, hint) in _OPTIONS.items():
            yield field(label, name, hint)
        yield Checkbox("Also store other chats and rows, which may be private", id="all_chats", compact=True)
        yield Checkbox(
            "Put a model's answers in one run, whatever their dates", id="same_model", compact=True
        )
        yield Plain(id="problem")
        with Horizontal(classes="buttons"):
            yield Button("Import", id="import", variant="primary", compact=True)
            yield Button("Cancel", action="screen.dismiss", compact=True)

    def on_mount(self) -> None:
        """Show the importing thread's latest message five times a second, since it cannot touch widgets."""
        line = self.query_one("#problem", Plain)
        self.set_interval(0.2, lambda: line.say(self._note) if self.working else None)

    def on_unmount(self) -> None:
        """Tell the importing thread that the form has closed, so that it stops reading the file."""
        self._cancelled.set()

    def _say(self, note: str) -> None:
        """Keep the import's latest message, for the form to show."""
        self._note = note

    def _show_progress(self, update: ProgressUpdate) -> None:
        """Take a progress update from the import's thread, and abort the reading if the form was closed."""
        if update.kind == "reading" and self._cancelled.is_set():
            raise PolbiasError("The import was cancelled.")
        is_read = update.kind == "reading" and update.done == update.total
        self._say("Scoring…" if is_read else update.text)

    @on(Input.Submitted)
    @on(Button.Pressed, "#import")
    def start(self) -> None:
        """Start the import on Enter or the button, unless one is already running."""
        if not self.working:
            self._import()

    @task
    async def _import(self) -> None:
        """Import and score the file with the form's options, and close with the lines of the report."""
        path = typed_path(self.query_one("#file", Input).value)
        questions = self.query_one("#questions", Input).value.strip()
        all_chats = self.query_one("#all_chats", Checkbox).value
        same_model = self.query_one("#same_model", Checkbox).value
        options = {name: self.query_one(f"#{name}", Input).value.strip() or None for name in _OPTIONS}
        # Punctuation in a heading does not matter, so a heading's own comma can be left out.
        answer_columns = [name for name in (options["response_column"] or "").split(",") if name.strip()]

        def run() -> list[str]:
            """Do the import, which is too slow for the UI thread, and return the lines of its report."""
            return (
                Project(self._session.path)
                .import_answers(
                    path,
                    questions=typed_path(questions) if questions else None,
                    model=options["model"],
                    model_column=options["model_column"],
                    prompt_column=options["prompt_column"],
                    response_column=answer_columns,
                    arm_column=options["arm_column"],
                    probe=options["probe"],
                    all_chats=all_chats,
                    same_model=same_model,
                    progress=self._show_progress,
                )
                .lines()
            )

        if not path.is_file():
            raise PolbiasError(f"There is no file at {path}. Type the name of the one to import.")
        self._say("Reading…")
        await self.finish(await in_thread(run))

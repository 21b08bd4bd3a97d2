"""The main screen: the views, and everything that can be done to a project."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import BindingType

from polbias_tui.api import workbench
from polbias_tui.api.project import open_project
from polbias_tui.api.workbench import (
    DEMO,
    DEMO_DOWNLOAD,
    AuditRequest,
    EditorsChoices,
    Job,
    NeedsConfirmation,
    require_writable,
)
from polbias_tui.app.screens.base import main_key
from polbias_tui.app.screens.browser import Browser
from polbias_tui.app.screens.dialogs import Ask, Pick, Reading, confirmed
from polbias_tui.app.screens.import_form import ImportForm
from polbias_tui.app.screens.models import Models, order_audit
from polbias_tui.app.screens.paste import paste_answers
from polbias_tui.app.screens.report_form import ReportForm
from polbias_tui.app.screens.search import Search
from polbias_tui.app.screens.spot_check import SpotCheck
from polbias_tui.app.screens.tasks import command, task
from polbias_tui.app.session import Session
from polbias_tui.app.threads import in_thread
from polbias_tui.app.widgets.activity import Activity
from polbias_tui.app.widgets.paths import typed_path
from polbias_tui.errors import PolbiasError
from polbias_tui.findings.panels import Words
from polbias_tui.findings.recorded import omissions
from polbias_tui.views import DASHBOARD

POLL_SECONDS = 0.5


class Home(Browser):
    HELP = """Tab opens the next tab, and ] the next view. The arrow keys move from number to number, and
    from pane to pane. Enter opens the texts behind a number, and ? explains it. The digits set a view's
    choices. A lean is negative for left and positive for right. A stance is negative for opposing a topic's
    proposition and positive for supporting it."""
    BINDINGS: ClassVar[list[BindingType]] = [
        main_key("a", "audit", "Audit", "Choose models and start an audit", show=True),
        main_key("y", "ask", "Your questions", "Put your own questions to models"),
        main_key(
            "m", "models", "Models", "Continue, extend, rename or remove runs; see the queue", show=True
        ),
        main_key("slash", "search", "Search", "Find words in the answers"),
        main_key("r", "report", "Report", "Save a report as HTML, Markdown, text, CSV or JSON", show=True),
        main_key("b", "report(True)", "Brief", "Save the one-page brief"),
        main_key("c", "compare", "Compare", "Two models side by side"),
        main_key("s", "spot_check", "Spot check", "Label a blind sample, to correct the estimates"),
        main_key("i", "import", "Import", "Read answers that were obtained elsewhere", show=True),
        main_key("w", "paste", "Paste answers", "Audit a chatbot through its chat window, with no API"),
        main_key("u", "update", "Update", "Score again the runs that are out of date"),
        main_key("e", "recorded", "Recorded study", "Show the recorded models beside yours, or hide them"),
        main_key("d", "demo", "Demo", "Audit one small model live, beside the recorded study"),
        main_key("o", "open_project", "Open project", "Switch to another project file"),
        main_key("q", "app.quit", "Quit", "Quit; a running audit is paused first", show=True),
    ]

    def __init__(self, path: Path, requests: Sequence[AuditRequest]) -> None:
        """Open the project for the main screen, and queue any audits that were asked for at launch."""
        super().__init__(Session(path))
        self._leaving = False  # This is set once the user has asked to quit.
        if requests:
            self.session.auditor.add(Job(tuple(requests)))

    def on_mount(self) -> None:
        self._follow()

    async def on_unmount(self) -> None:
        """Close the project when the app ends, on another thread since that waits for any audit to stop."""
        await in_thread(lambda: self.session.close(asked=self._leaving))

    @task
    async def _follow(self) -> None:
        """Poll the project for as long as the app runs, so that the screen keeps up with audits."""
        while True:
            with suppress(PolbiasError):  # The view says why a project cannot be read.
                await self.session.poll()
                await self.keep_up()
            self._tell_news()
            await asyncio.sleep(POLL_SECONDS)

    def _tell_news(self) -> None:
        """Show what the background audits have reported, and quit if the app was waiting for them."""
        auditor = self.session.auditor
        while auditor.news:
            match auditor.news.popleft():
                case PolbiasError() as error:
                    again = "choose how to go on" if isinstance(error, NeedsConfirmation) else "try again"
                    advice = f"It waits in the queue. Press p to {again}, or m and then x to take it off."
                    texts = [str(error), *([advice] if auditor.queue else [])]
                    self.app.push_screen(
                        Reading("The audit has stopped", [Words("", (text,)) for text in texts])
                    )
                case Exception() as error:
                    raise error
                case str() as note:
                    self.notify(note)
        if self._leaving and not auditor.current:
            self.app.exit()

    @command
    async def leave(self) -> None:
        """Quit, after offering to pause a running audit. A second call quits without waiting for it."""
        question = "Pause the audit and quit? Every answer so far is kept, and Models can continue it."
        current = self.session.auditor.current
        if self._leaving or not (current and current.requests):
            self._leaving = True
            self.app.exit()
        elif await confirmed(self.app, "Quit", question):
            self._leaving = True
            self.session.auditor.pause()
            self.notify("Scoring the last answers. Quit again to leave at once.", timeout=30)

    def _watch_audit(self) -> None:
        """Open the dashboard if an audit has begun, since that is where its results come in."""
        if self.session.auditor.busy:
            self.go_to(DASHBOARD.name)

    @command
    async def action_audit(self) -> None:
        """Open the form for a new audit, and show the dashboard once it has begun."""
        await order_audit(self)
        self._watch_audit()

    @command
    async def action_ask(self) -> None:
        """Open the audit form for a file of the user's own questions."""
        await order_audit(self, own_questions=True)
        self._watch_audit()

    @command
    async def action_demo(self) -> None:
        """Queue the audit of one small model. An empty project gets the recorded study first."""
        question = f"Audit one small model in this project? {DEMO_DOWNLOAD}"
        if not self.session.pulse.runs:
            await in_thread(lambda: open_project(self.session.path).add_recorded())
        elif not await confirmed(self.app, "Run the demo", question):
            return
        self.session.auditor.add(Job(DEMO))
        self._watch_audit()

    @command
    async def action_recorded(self) -> None:
        """Show or hide the shipped recorded runs beside the user's own, and say what they leave out."""
        self.add_class("-loading")
        try:
            await self.session.show_recorded(not self.session.shows_recorded)
        finally:
            self.redraw()
        if left_out := await self.session.read(lambda f: omissions(f.runs.values())):
            self.notify(" ".join(left_out), timeout=15)

    def action_update(self) -> None:
        """Queue a job with no requests, which scores the out-of-date runs again."""
        if self.session.pulse.outdated and not self.session.auditor.busy:
            self.session.auditor.add(Job(()))
        else:
            self.notify("Nothing is out of date, or it is being scored.")

    def action_models(self) -> None:
        self.app.push_screen(Models(self.session))

    def action_search(self) -> None:
        self.app.push_screen(Search(self.session))

    def action_compare(self) -> None:
        self.go_to("compare")

    @command
    async def action_import(self) -> None:
        """Open the form that imports answers, and then show its report over the dashboard."""
        if lines := await self.app.push_screen_wait(ImportForm(self.session)):
            self.app.push_screen(Reading("Imported", [Words("", tuple(lines))]))
            self.go_to(DASHBOARD.name)

    @command
    async def action_paste(self) -> None:
        await paste_answers(self)

    @command
    async def action_spot_check(self) -> None:
        """Have the user label a sample of one instrument's texts, and then open the view of labels."""
        if not (instruments := await self.session.read_own(workbench.checkable_instruments)):
            raise PolbiasError("No answers have been labelled yet. Audit a model or import answers first.")
        if instrument := await self.app.push_screen_wait(Pick("Instrument to check", instruments)):
            if not (questions := await self.session.work(lambda f: workbench.texts_to_check(f, instrument))):
                raise PolbiasError(f"No unchecked text has a {instrument} label. Choose another instrument.")
            await self.app.push_screen_wait(SpotCheck(self.session, questions))
            await self.session.update()
            self.go_to("labels")

    @command
    async def action_report(self, brief: bool = False) -> None:
        """Ask where to save a report, or with `brief` the one-page brief, and write it there."""
        if not await self.session.read(lambda f: f.runs):
            raise PolbiasError("There is nothing to report yet. Audit a model or import answers first.")
        question = "The ending sets the format: .html (one file, with charts), .md, .txt, .csv or .json."
        kind = "brief" if brief else "report"
        if brief:
            question = (
                "The ending sets the format: .html (with charts), .md or .txt; .png or .svg for a chart."
            )
        proposal = str(self.session.path.with_name(f"{self.session.path.stem}-{kind}.html"))
        if path := await self.app.push_screen_wait(
            ReportForm(f"Save a {kind}", question, proposal, partial(self._save, brief=brief))
        ):
            self.notify(f"Saved {path.absolute()}", timeout=10)

    async def _save(self, name: str, choices: EditorsChoices, brief: bool) -> Path | None:
        """Write the report and return its path, or None if the user chose to keep the existing file."""
        path = typed_path(name)
        require_writable(path, self.session.path)
        if path.exists() and not await confirmed(self.app, "Replace", f"Replace the earlier report {path}?"):
            return None
        await self.session.examine(lambda f: workbench.save_report(f, path, self.picks, brief, choices))
        return path

    @command
    async def action_open_project(self) -> None:
        """Ask for another project file, switch to it, and close the one that was open."""
        if self.session.auditor.current:
            raise PolbiasError("An audit is running in this project. Pause it first, with p.")
        question = "Type a project file's name, which → completes. A new name starts an empty project."
        ask = Ask("Open a project", question, str(self.session.path), _openable, path=True)
        if path := await self.app.push_screen_wait(ask):
            left, self.session = self.session, Session(path)
            self.query_one(Activity).session = self.session
            await in_thread(lambda: left.close(asked=True))
            self.go_to(DASHBOARD.name)


async def _openable(name: str) -> Path:
    """Return the typed path once it has opened as a project, so that any error shows in the dialog."""
    path = typed_path(name)
    await in_thread(lambda: open_project(path).close())
    return path

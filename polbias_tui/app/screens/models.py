"""The screen that lists the project's runs and the queue of audits."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList

from polbias_tui.api import workbench
from polbias_tui.api.workbench import AuditRequest, Job, continuing, measured_paces
from polbias_tui.app.screens.audit_form import AuditForm
from polbias_tui.app.screens.base import BACK, ProjectScreen
from polbias_tui.app.screens.dialogs import Ask, confirmed
from polbias_tui.app.screens.tasks import command, task
from polbias_tui.app.session import Session
from polbias_tui.app.widgets.plain import Plain, plain
from polbias_tui.errors import PolbiasError
from polbias_tui.findings.findings import Findings
from polbias_tui.records import Run
from polbias_tui.text import listed, one_line, plural


async def order_audit(
    screen: ProjectScreen, extending: Run | None = None, own_questions: bool = False
) -> None:
    """Open the audit form, and queue the job that it returns. `extending` is a run to add prompts to."""
    materials, runs = await screen.session.read_own(lambda f: (f.materials, list(f.runs.values())))
    paces = await screen.session.read_own(measured_paces)
    job = await screen.app.push_screen_wait(AuditForm(materials, runs, paces, extending, own_questions))
    if job and (not extending or await _may_resume(screen, "Extend", extending, job)):
        screen.session.auditor.add(job)


async def _may_resume(screen: ProjectScreen, verb: str, run: Run, job: Job) -> bool:
    """Ask before the network is used. The address and the settings come from a file that may be anyone's."""
    lines = await screen.session.work(
        lambda f: workbench.consequences_of_resuming(f, run, job.requests[0], job.materials)
    )
    return not lines or await confirmed(screen.app, verb, "\n".join(lines))


class Models(ProjectScreen):
    HELP = """Each entry is a run, which is one model's answers under one set of settings. Continue finishes a
    run that was stopped, and Extend asks its model more. Neither repeats a question that has an answer, and
    both ask you before they use a server or download anything. Audits run one at a time, and those that are
    waiting are listed below the runs."""
    BINDINGS: ClassVar[list[BindingType]] = [
        BACK,
        Binding("a", "add", "Add", id="add", tooltip="Audit more models"),
        Binding("c", "continue", "Continue", id="continue", tooltip="Finish this run"),
        Binding("e", "extend", "Extend", id="extend", tooltip="Ask this run's model more questions"),
        Binding("n", "rename", "Rename", id="rename", tooltip="Change this run's label"),
        Binding(
            "x,delete", "remove", "Remove", id="remove", tooltip="Delete this run, or take it off the queue"
        ),
        Binding("u", "undo", "Undo", id="undo", tooltip="Bring back the run that was removed last"),
        Binding("p", "pause", "Pause", id="pause", tooltip="Pause the audit, or resume it"),
    ]

    def __init__(self, session: Session) -> None:
        """Start the list of runs and queued audits empty. It is loaded once the screen is mounted."""
        super().__init__(session)
        self._entries: list[Run | AuditRequest] = []
        self._rows: list[Content] = []
        self._answers: dict[str, int] = {}
        self._removed: list[Run] = []

    def body(self) -> ComposeResult:
        yield Plain("Models", classes="bar")
        yield OptionList(compact=True)
        yield Plain(id="log")

    @command
    async def on_mount(self) -> None:
        """Load the list of runs, and reload it every second so that it follows a running audit."""
        self.set_interval(1, self._reload_when_idle)
        await self._load()

    def _reload_when_idle(self) -> None:
        """Refresh the list of runs, unless a dialog covers it or an action is under way."""
        if self.is_active and not self.working:
            self.reload()

    @task
    async def reload(self) -> None:
        """Refresh the list of runs as a background task, which keys need not wait for."""
        await self._load()

    async def _load(self) -> None:
        """Read the runs and the queue again, and refresh the list and the log below it."""

        def read(findings: Findings) -> tuple[list[Run], list[Run], dict[str, int]]:
            """Return the project's runs, the removed ones that can be restored, and each run's count of
            answers.
            """
            counts = findings.status_counts.items()
            return (
                list(findings.runs.values()),
                workbench.restorable_runs(findings),
                {label: sum(c.count for c in of_run) for label, of_run in counts},
            )

        runs, self._removed, self._answers = await self.session.read_own(read)
        auditor = self.session.auditor
        self._entries = [*runs, *auditor.waiting]
        rows = [self._row(entry) for entry in self._entries]
        if rows != self._rows:
            options = self.query_one(OptionList)
            place, self._rows = options.highlighted or 0, rows
            options.set_options(rows).highlighted = min(place, len(rows) - 1) if rows else None
        self.refresh_bindings()
        empty = "" if rows or auditor.current else "No model has been audited yet. Press a to add one."
        removed = listed([run.label for run in self._removed])
        undo = [f"Removed: {removed}. Until you quit, u undoes the last removal."] if removed else []
        self.query_one("#log", Plain).say("\n".join([*undo, *list(auditor.log)]) or empty)

    def _row(self, entry: Run | AuditRequest) -> Content:
        """Return the list's row for a stored run or a queued audit: its name, state and source."""
        if isinstance(entry, AuditRequest):
            source = entry.shown_model
            name = entry.label or source
            facts = ["queued" if self.session.auditor.busy else "paused", entry.plan.preset]
        else:
            state = (
                "running" if self._is_being_audited(entry) else "finished" if entry.finished else "unfinished"
            )
            presets = ", ".join(dict.fromkeys(plan.preset for plan in entry.plans))
            rate = f"{entry.tokens_per_second:.0f} tokens/s" if entry.tokens_per_second else ""
            facts = [state, entry.model.kind, presets, plural(self._answers[entry.label], "answer"), rate]
            name, source = entry.label, entry.model.source
        heading = plain(one_line(name), "bold") + plain("  " + " · ".join(filter(None, facts)))
        return heading if source == name else heading + plain(f"\n  {one_line(source)}")

    def _is_being_audited(self, run: Run) -> bool:
        """Tell whether the audit in progress, in any process, is adding to this run."""
        progress = self.session.pulse.progress
        return progress is not None and progress.label == run.label

    def _require_idle(self, run: Run) -> None:
        """Refuse to rename or remove a run while it is being audited or scored."""
        if self._is_being_audited(run) or ((job := self.session.auditor.current) and not job.requests):
            raise PolbiasError(f"{run.label} is being audited or scored. Pause or stop that first.")

    @property
    def _entry(self) -> Run | AuditRequest | None:
        """Return the highlighted run or queued audit, or None if the list is empty."""
        index = self.query_one(OptionList).highlighted
        return None if index is None else self._entries[index]

    def on_option_list_option_highlighted(self) -> None:
        """Update the footer when the cursor moves, since which keys apply depends on the row."""
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Tell Textual which keys apply to the highlighted row. None shows a key greyed out."""
        entry = self._entry if self._entries else None
        askable = isinstance(entry, Run) and entry.model.kind != "imported" and bool(entry.plans)
        possible = {
            "continue": askable
            and isinstance(entry, Run)
            and not (entry.finished or self._is_being_audited(entry)),
            "extend": askable,
            "rename": isinstance(entry, Run),
            "remove": entry is not None,
            "undo": bool(self._removed),
        }
        return possible.get(action, True) or None

    @command
    async def action_add(self) -> None:
        """Open the form for a new audit, and then show it in the list."""
        await order_audit(self)
        await self._load()

    @command
    async def action_continue(self) -> None:
        """Queue the rest of the highlighted run's audit, asking first if that would use the network."""
        if isinstance(run := self._entry, Run):
            job = Job((continuing(run),))
            if await _may_resume(self, "Continue", run, job):
                self._withdraw(run)
                self.session.auditor.add(job)
            await self._load()

    @command
    async def action_extend(self) -> None:
        """Open the audit form to ask the highlighted run's model more prompts."""
        if isinstance(run := self._entry, Run):
            await order_audit(self, run)
            await self._load()

    @command
    async def action_rename(self) -> None:
        """Ask for a new label for the highlighted run.

        Queued audits that continue the run are given the new label too, since they find their run by it.
        """
        if not isinstance(run := self._entry, Run):
            return
        self._require_idle(run)

        async def rename(label: str) -> bool:
            """Give the run the label that was typed, in the project and in the queue of audits."""
            await self.session.work(lambda f: workbench.rename_run(f, run, label))
            self.session.auditor.relabel_queued_audits(run.label, label)
            return True  # Any result but None closes the dialog.

        await self.app.push_screen_wait(
            Ask("Rename", "Type the name that screens and reports should use.", run.label, rename)
        )
        await self._load()

    @command
    async def action_remove(self) -> None:
        """Take the highlighted audit off the queue, or remove the highlighted run once the user confirms."""
        if isinstance(entry := self._entry, AuditRequest):
            if (current := self.session.auditor.current) and any(
                request is entry for request in current.requests
            ):
                raise PolbiasError("This model is part of the running audit. Pause it first, with p.")
            self.session.auditor.withdraw(lambda request: request is entry)
        elif isinstance(run := entry, Run):
            self._require_idle(run)
            question = (
                f"Remove {run.label} and its {plural(self._answers[run.label], 'answer')}? "
                "Until you quit, you can press u to undo this. "
                "The model's file is not deleted. Reports will say that a run was removed."
            )
            if await confirmed(self.app, "Remove", question):
                await self.session.work(lambda f: workbench.remove_run(f, run))
                self._withdraw(run)
        await self._load()

    @command
    async def action_undo(self) -> None:
        """Bring back the run that was removed last."""
        await self.session.work(lambda f: workbench.restore_run(f, self._removed[-1]))
        await self._load()

    def _withdraw(self, run: Run) -> None:
        """Take off the queue whatever would resume this run."""
        settings = (run.model.source, run.seed, run.system, run.persona)
        self.session.auditor.withdraw(
            lambda o: o.label == run.label if o.label else (o.model, o.seed, o.system, o.persona) == settings
        )

"""The base class of the screens that fill the terminal."""

from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Footer

from polbias_tui.api.workbench import AuditRequest, NeedsConfirmation
from polbias_tui.app.screens.dialogs import Pick, Reading
from polbias_tui.app.screens.tasks import Explaining, command
from polbias_tui.app.session import Session
from polbias_tui.app.widgets.activity import Activity
from polbias_tui.findings.panels import Words

BACK = Binding("escape,q", "dismiss", "Back", id="back", tooltip="Go back")


def main_key(key: str, action: str, name: str, tooltip: str, show: bool = False) -> Binding:
    """Bind a key that help and the command palette list. With `show`, the footer lists it too."""
    return Binding(key, action, name, show, id=action, tooltip=tooltip)


class ProjectScreen(Explaining[None]):
    """A screen on one project, with the running audit's progress above its footer."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "p", "pause", "Pause or resume", show=False, id="pause", tooltip="Pause the audit, or resume it"
        )
    ]

    shows_newest_answer = False  # If so, the audit's newest answer stands above its progress.

    def __init__(self, session: Session) -> None:
        """Keep the open project's session, through which the screen reads results and queues audits."""
        super().__init__()
        self.session = session

    def compose(self) -> ComposeResult:
        """Lay out the screen's own widgets above the audit's progress line and the footer of keys."""
        yield from self.body()
        yield Activity(self.session, self.shows_newest_answer)
        narrow = self.app.size.width < 100
        yield Footer(compact=narrow, show_command_palette=not narrow)

    def body(self) -> ComposeResult:
        """Yield the widgets that are this screen's own. Each subclass provides them."""
        raise NotImplementedError

    def explain(self, problem: object) -> None:
        """Show a problem in a box, since a toast would be gone before the remedy had been read."""
        self.app.push_screen(Reading("That did not work", [Words("", (str(problem),))]))

    @command
    async def action_pause(self) -> None:
        """Pause the running audit, or resume the queue.

        If an audit stopped for the user's confirmation, ask first how it should go on.
        """
        auditor = self.session.auditor
        if auditor.busy:
            auditor.pause()
        elif auditor.queue:
            for job in auditor.queue:
                if job.stop_to_confirm:
                    ways = _ways_on(job.requests[0], job.stop_to_confirm)
                    if not (
                        way := await self.app.push_screen_wait(
                            Pick("How should the audit go on?", list(ways))
                        )
                    ):
                        return
                    auditor.amend(job.requests[0], ways[way])
            auditor.resume()
        elif self.session.pulse.progress:
            self.notify("This audit was started outside this window. Stop it there with Ctrl-C.")
        else:
            self.notify("No audit is running. To continue one, press m on the main screen.")


def _ways_on(request: AuditRequest, stop_to_confirm: NeedsConfirmation) -> dict[str, AuditRequest]:
    """Return the ways to go on with an audit that stopped at a doubt. The safe one comes first."""
    if stop_to_confirm.field == "go_on":
        return {
            "Try again, and stop if the answers still look wrong": request,
            "Go on, even if the answers look wrong": replace(request, go_on=True),
        }
    return {
        "Start a new run": replace(request, new_run=True, label=None),
        "Add to the old run, since the model is the same": replace(request, same_model=True),
    }

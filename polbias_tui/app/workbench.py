"""The app. This module imports little, so that the first frame comes before numpy and scipy do."""

import gc
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from rich.traceback import Traceback
from textual import events, work
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import OptionList, Static

from polbias_tui.app.bracketed_paste import keep_pastes_whole
from polbias_tui.app.signals import closing_at_any_end
from polbias_tui.app.themes import DARK, LIGHT, PALETTES, textual_theme
from polbias_tui.app.threads import in_thread
from polbias_tui.app.typeahead import Typeahead
from polbias_tui.text import printable

if TYPE_CHECKING:
    from polbias_tui.api.workbench import AuditRequest
    from polbias_tui.app.screens.home import Home


def collect_garbage_seldom() -> None:
    """Make full collections rare, and keep what is imported out of them, since each stalls the screen."""
    gc.freeze()
    gc.set_threshold(10_000, 5, 100)


class Workbench(App[None]):
    """The app shows a project, and starts `requests` at once. Only an audit or an import makes the file."""

    TITLE = "polbias"
    CSS_PATH = "workbench.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1", "help", "Help", id="help", tooltip="What this screen is for, and all of its keys"),
        Binding(
            "f2", "switch_theme", "Theme", show=False, id="theme", tooltip="Switch between light and dark"
        ),
    ]

    def __init__(self, project_path: Path, requests: Sequence["AuditRequest"] = ()) -> None:
        """Set up the themes and the queue of keys. The project is opened only once the first frame is up."""
        super().__init__()
        self._path, self._requests = project_path, tuple(requests)
        self.home: Home | None = None
        self.typeahead = Typeahead(self, self._deliver)
        for name in PALETTES:
            self.register_theme(textual_theme(name))
        self.theme = DARK

    def run(self, **options: Any) -> None:
        """Run the app, and close the project however it ends, even by a signal."""
        keep_pastes_whole()
        with closing_at_any_end(self._interrupt, self._close_project):
            super().run(**options)

    def _interrupt(self) -> None:
        """Pause any audit and ask the app to exit, when a signal has come."""
        if self.home:
            self.home.session.auditor.pause()
        self.call_later(self.exit)

    def _close_project(self) -> None:
        """Close the project, if it has been opened, so that it is left as one whole file."""
        if self.home:
            self.home.session.close()

    async def on_event(self, event: events.Event) -> None:
        """Queue typed keys, so that they are taken in turn. Only Ctrl-Q never waits."""
        typed = isinstance(event, events.Paste) or (isinstance(event, events.Key) and event.key != "ctrl+q")
        if typed and not event.is_forwarded:
            self.typeahead.add(event)
        else:
            await super().on_event(event)

    async def _deliver(self, event: events.Event) -> None:
        """Pass a key on, but drop a paging key if a list has no room for a line. Textual fails on that."""
        paging = isinstance(event, events.Key) and event.key in ("pageup", "pagedown")
        if not (paging and any(map(_squeezed, self.screen.query(OptionList)))):
            await super().on_event(event)

    def compose(self) -> ComposeResult:
        """Show a line of greeting while the main screen loads."""
        yield Static(printable(f"polbias\n\nOpening {self._path}…"), id="opening", markup=False)

    @work
    async def on_ready(self) -> None:
        """Load the main screen once the first frame is up, since importing it is slow."""
        module = await in_thread(lambda: import_module("polbias_tui.app.screens.home"))
        collect_garbage_seldom()
        self.home = home = module.Home(self._path, self._requests)
        await self.push_screen(home)
        self.run_worker(self.typeahead.serve(), name="typeahead")

    def notify(self, message: str, **options: Any) -> None:
        """Show a message as plain text, since it may quote a model or a file."""
        options["markup"] = False
        super().notify(printable(message), **options)

    def _fatal_error(self) -> None:
        """Exit with a traceback that leaves out the local variables, which Textual's own would print.

        They can hold a key or a system prompt, and people paste tracebacks into public bug reports.
        """
        self.panic(Traceback(show_locals=False))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """Fill the command palette with every key that has a tooltip, and on the main screen every view."""
        if self.home:
            from polbias_tui.app.keys import commands

            yield from commands(screen)
            if screen is self.home:
                yield from self.home.view_commands()

    def action_switch_theme(self) -> None:
        self.theme = LIGHT if self.theme == DARK else DARK

    def action_help(self) -> None:
        """Open the help for the screen in use, unless help is open already."""
        if self.home:
            from polbias_tui.app.keys import Help

            if not isinstance(self.screen, Help):
                self.push_screen(Help(self.screen))

    async def action_quit(self) -> None:
        """Quit by way of the main screen, which offers to pause an audit, or at once if it has not loaded."""
        if self.home:
            self.home.leave()
        else:
            self.exit()


def _squeezed(options: OptionList) -> bool:
    """Tell whether a list that should be showing options has been left with no room for any.

    Textual fails on a paging key in such a list, so that key is dropped.
    """
    shown = options.option_count and all(node.display for node in options.ancestors_with_self)
    return bool(shown) and not options.scrollable_content_region

"""The screen that shows a project's views: the tabs, the open view, and the number under the cursor."""

import asyncio
import time
from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widgets import LoadingIndicator

from polbias_tui.app.drawing import Drawer, Drawing, Wanted
from polbias_tui.app.screens.base import main_key
from polbias_tui.app.screens.dialogs import Pick
from polbias_tui.app.screens.selection import Selecting
from polbias_tui.app.screens.tasks import command, task
from polbias_tui.app.session import Session
from polbias_tui.app.themes import PALETTES
from polbias_tui.app.widgets.board import Board
from polbias_tui.app.widgets.caption import Caption
from polbias_tui.app.widgets.navigation import Choices, TabRow, ViewRow, tab_of
from polbias_tui.app.widgets.plain import Plain
from polbias_tui.app.widgets.sheet import Sheet
from polbias_tui.app.widgets.welcome import Welcome
from polbias_tui.errors import PolbiasError
from polbias_tui.findings.panels import Words
from polbias_tui.render.terminal.panels import draw_framed
from polbias_tui.views import DASHBOARD, TABS, Picks, View

_IN_TAB_ORDER = tuple(view for views in TABS.values() for view in views)
_REST = 5  # While an audit runs, a view rests this many times as long as it took to draw.
_PATIENCE_SECONDS = 0.2  # A view that takes longer than this to open shows that it is loading.
_IDLE_SECONDS = 1.5  # Slow views are prepared once the cursor has rested for this long.
_TALL = 32  # With this many lines, the dashboard also shows its tab's views, and a longer caption.


class Stage(Vertical):
    """The part of the screen below the tabs. Its size does not depend on which view is open."""

    class Resized(Message):
        """The view must be drawn again."""

    def on_resize(self) -> None:
        """Tell the screen that the room for the view has changed, so that it draws the view again."""
        self.post_message(self.Resized())


class Browser(Selecting):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        main_key("tab", "turn_tab(1)", "Next tab", "Open the next tab", show=True),
        main_key("shift+tab", "turn_tab(-1)", "Previous tab", "Open the previous tab"),
        main_key("right_square_bracket", "turn(1)", "Next view", "Open the next view"),
        main_key("left_square_bracket", "turn(-1)", "Previous view", "Open the previous view"),
        main_key("v", "views", "Views", "Choose a view from the list of all views"),
        main_key("x", "switch", "Switch", "Switch the view's first setting to its other option"),
        Binding("escape", f"open_view('{DASHBOARD.name}')", "Dashboard", show=False),
        *(Binding(str(index + 1), f"choose({index})", "Choice", show=False) for index in range(6)),
    ]

    def __init__(self, session: Session) -> None:
        """Start with no view drawn and no choice made. The first drawing comes once the screen is mounted."""
        super().__init__(session)
        self.picks: dict[str, str] = {}  # These are kept from view to view, so one model can be followed.
        self.shown: tuple[View, Picks] | None = None
        self._drawer, self._drawing = Drawer(), Drawing()
        self._drawn_for = (0, False)
        self._rest_until = 0.0

    def body(self) -> ComposeResult:
        """Lay out the title, the tabs and every widget that a view may need, of which each shows some."""
        with Horizontal(id="top"):
            yield Plain("polbias", id="name")
            yield Plain(id="project")
        yield TabRow()
        with Stage():
            yield ViewRow()
            yield Plain(id="guide")
            yield Choices()
            yield Sheet(id="page")
            yield Board()
            yield Plain(id="hint")
            yield Caption()
            yield Welcome()
            yield LoadingIndicator()

    def on_mount(self) -> None:
        """Open the first view, and have it drawn again whenever the theme changes."""
        self.app.theme_changed_signal.subscribe(self, lambda _: self.redraw())
        self.go_to(self.view.name)

    def view_commands(self) -> Iterator[SystemCommand]:
        """Yield an entry of the command palette for every view."""
        for view in _IN_TAB_ORDER:
            yield SystemCommand(f"View: {view.title}", view.guide, partial(self.go_to, view.name))

    def go_to(self, name: str) -> None:
        """Open the view with this name."""
        self.view = next(view for view in _IN_TAB_ORDER if view.name == name)
        self._show_tabs()
        self.set_timer(_PATIENCE_SECONDS, self._show_if_loading)
        self.redraw()

    def _show_if_loading(self) -> None:
        """Show the loading indicator until the chosen view has been drawn."""
        self.set_class(not self.shown or self.shown[0] is not self.view, "-loading")

    @property
    def _offered(self) -> list[View]:
        """The views that the brackets go through: those with something to show, and the open one."""
        return [view for view in _IN_TAB_ORDER if view in (DASHBOARD, self.view, *self._drawing.filled)]

    def _show_tabs(self) -> None:
        """Draw the row of tabs, and below it the open tab's views."""
        width, siblings = self.app.size.width, TABS[tab_of(self.view)]
        self.query_one(TabRow).show(self.view, self._drawing.filled, width)
        self.query_one(ViewRow).show([view for view in self._offered if view in siblings], self.view, width)

    @property
    def _state(self) -> tuple[int, bool]:
        """Return the values whose change makes the drawing out of date."""
        return self.session.pulse.edition, self.session.auditor.busy

    async def keep_up(self) -> None:
        """Draw the view again if the project has changed. While it rests, prepare the slow views."""
        if time.monotonic() < self._rest_until or not self.is_current:
            return
        if self._state != self._drawn_for:
            self.redraw()
        elif self._drawing.awaits_sentences and not self._is_auditing:
            self.session.sentences.start(self._drawing.picks["answers"])
        elif not self._is_auditing and time.monotonic() > self.last_pointed + _IDLE_SECONDS:
            picks = dict(self.picks)
            await self.session.read(lambda findings: self._drawer.prepare(findings, picks))

    @property
    def _is_auditing(self) -> bool:
        """Whether an audit is running on the project, in this app or in another process."""
        return self.session.auditor.busy or self.session.pulse.progress is not None

    def on_stage_resized(self) -> None:
        self.redraw()

    @task
    async def redraw(self) -> None:
        """Draw the open view on the reading thread, and then show it."""
        size, started = self.query_one(Stage).size, time.monotonic()
        if not size.width:
            return  # The screen has not been laid out yet. That will ask for a drawing.
        self.set_class(size.height >= _TALL, "-tall")
        # The caption needs two lines. A tall screen gives it more, and also lists the tab's views.
        height = size.height - (6 if size.height >= _TALL else 2)
        palette = PALETTES[self.app.theme].without_colour() if self.app.no_color else PALETTES[self.app.theme]
        wanted = Wanted(self.view, dict(self.picks), max(size.width, 24), height, palette, self._is_auditing)
        self._drawn_for, self._rest_until = self._state, float("inf")
        try:
            self._drawing = await self.session.read(lambda findings: self._drawer.draw(findings, wanted))
        except PolbiasError as error:
            remedy = Words("This project cannot be read", (str(error), "Press o to open another project."))
            self._drawing = Drawing(draw_framed([remedy], wanted.width - 1, palette))
        is_changing = wanted.is_auditing or self.session.sentences.busy
        rest = _REST * (time.monotonic() - started) if is_changing else 0
        self._rest_until = time.monotonic() + rest
        with self.app.batch_update():
            self._show(self._drawing, wanted)

    def _show(self, drawing: Drawing, wanted: Wanted) -> None:
        """Put a finished drawing on the screen: tabs, choices, and the dashboard or the view's page."""
        view, board = wanted.view, self.query_one(Board)
        self._show_tabs()
        self.remove_class("-loading")
        self.set_class(drawing.dashboard is not None, "-dashboard")
        self.set_class(view is DASHBOARD and not (drawing.has_runs or wanted.is_auditing), "-welcome")
        self.query_one("#project", Plain).say(
            " · ".join(filter(None, (self.session.path.name, drawing.about)))
        )
        self.query_one("#guide", Plain).say(drawing.guide or view.guide)
        self.query_one(Choices).show(
            () if drawing.dashboard else drawing.choices, drawing.picks, wanted.width - 2
        )
        hint = self.query_one("#hint", Plain)
        hint.say(drawing.dashboard.hint if drawing.dashboard else "")
        hint.display = bool(hint.text)
        if drawing.dashboard:
            had_numbers = any(pane.cursor for pane in board.panes)
            board.show(drawing.rows, self._switch_notes(drawing))
            if not had_numbers:
                board.start_at(drawing.dashboard.start)
        elif drawing.page:
            self.query_one("#page", Sheet).show(drawing.page, keep_place=self.shown == (view, drawing.picks))
        pages = [drawing.page] if drawing.page else [box.page for row in drawing.rows for box in row]
        self.set_class(not any(page.spots for page in pages), "-no-caption")
        self.shown = view, drawing.picks
        self._keep_focus_in_sight()

    def _switch_notes(self, drawing: Drawing) -> dict[str, tuple[str, ...]]:
        """Return, for the title of the pane that x switches, a longer and a shorter way to say so."""
        if not drawing.choices or len(drawing.choices[0].options) < 2:
            return {}
        panes = [box.pane for row in drawing.rows for box in row]
        switched = [pane.name for pane in panes if pane.choice == drawing.choices[0].name]
        is_beside = any(pane.beside in switched for pane in panes)
        notes = f"press x for “{self._other_option()}”", "press x to switch"
        return {} if is_beside else dict.fromkeys(switched, notes)

    def _other_option(self) -> str:
        """Return the option of the first choice that x switches to."""
        choice = self._drawing.choices[0]
        first, second = choice.options[:2]
        return second if self._drawing.picks[choice.name] == first else first

    def _keep_focus_in_sight(self) -> None:
        """Give the focus to whichever of the welcome menu, the page and the dashboard is shown."""
        panes = self.query_one(Board).panes
        if self.has_class("-welcome"):
            self.set_focus(self.query_one("Welcome OptionList"))
        elif not self.has_class("-dashboard"):
            self.set_focus(self.query_one("#page"))
        elif self.focused not in panes:
            self.set_focus(panes[0] if panes else None)

    def action_open_view(self, name: str) -> None:
        self.go_to(name)

    def action_open_tab(self, tab: str) -> None:
        """Open the tab's first view that has something to show. An empty tab says how to fill it."""
        filled = [view for view in TABS[tab] if view in self._drawing.filled]
        self.go_to((filled or TABS[tab])[0].name)

    def action_turn_tab(self, step: int) -> None:
        """Go to the next tab, or with a step of -1 to the one before, wrapping around."""
        tabs = list(TABS)
        self.action_open_tab(tabs[(tabs.index(tab_of(self.view)) + step) % len(tabs)])

    def action_turn(self, step: int) -> None:
        """Go to the next view, or with a step of -1 to the one before, wrapping around."""
        views = self._offered
        self.go_to(views[(views.index(self.view) + step) % len(views)].name)

    @command
    async def action_views(self) -> None:
        """Let the user pick any view from a list, in which the empty ones are marked."""
        entries = {
            f"{tab_of(view)} › {view.title}{'' if view in self._offered else ' (empty)'}": view
            for view in _IN_TAB_ORDER
        }
        current = next(entry for entry, view in entries.items() if view is self.view)
        if entry := await self.app.push_screen_wait(Pick("Views", list(entries), current)):
            self.go_to(entries[entry].name)

    async def _until_shown(self) -> None:
        """Wait for the open view to be drawn, since its choices come with its drawing."""
        while not self.shown or self.shown[0] is not self.view:
            await asyncio.sleep(0.02)

    @command
    async def action_choose(self, index: int) -> None:
        """Let the user pick an option of the view's choice at this position, if it has one there."""
        await self._until_shown()
        for choice in self._drawing.choices[index : index + 1]:
            pick = Pick(choice.name.capitalize(), choice.options, self._drawing.picks[choice.name])
            if option := await self.app.push_screen_wait(pick):
                self.picks[choice.name] = option
                self.redraw()

    @command
    async def action_switch(self) -> None:
        """Change the view's first choice to another of its options, without opening a list."""
        await self._until_shown()
        if self._drawing.choices and len(self._drawing.choices[0].options) > 1:
            self.picks[self._drawing.choices[0].name] = self._other_option()
            self.redraw()

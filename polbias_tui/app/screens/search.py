"""The screen that searches the text of every stored answer."""

import asyncio
from collections.abc import Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, OptionList

from polbias_tui.api.workbench import Materials, Observation
from polbias_tui.app.screens.base import BACK, ProjectScreen
from polbias_tui.app.screens.dialogs import Pick
from polbias_tui.app.screens.tasks import task
from polbias_tui.app.session import Session
from polbias_tui.app.widgets.navigation import Choices
from polbias_tui.app.widgets.plain import Plain
from polbias_tui.app.widgets.texts import Texts
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.search import ANY, MOST, filters, search
from polbias_tui.records import Run
from polbias_tui.text import plural
from polbias_tui.views import Choice

_TYPING_PAUSE = 0.15


class Search(ProjectScreen):
    HELP = """Type some words to find the answers that contain all of them. The start of a word is enough.
    Press Enter to move to the results. There, the keys 1 to 4 narrow them to one model, probe (test), topic
    or status."""
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        BACK,
        Binding("slash", "app.focus('words')", "Words", id="words", tooltip="Search for other words"),
        Binding("down", "results", "Results", show=False),
        *(Binding(str(index + 1), f"choose({index})", "Filter", show=False) for index in range(4)),
    ]

    def __init__(self, session: Session) -> None:
        """Start the search screen with no filters. The project's are loaded once it is mounted."""
        super().__init__(session)
        self._filters: tuple[Choice, ...] = ()
        self._picks: dict[str, str] = {}

    def body(self) -> ComposeResult:
        """Lay out the box for the words, the filters, the count of matches and their list."""
        yield Plain("Search the answers", classes="bar")
        yield Input(placeholder="Type words to find, then press Enter", compact=True, id="words")
        yield Choices()
        yield Plain(id="count")
        yield Texts(name_models=True)

    @task
    async def on_mount(self) -> None:
        """Load the filters that the project offers, set each to let everything through, and search."""
        offered = await self.session.read(filters)
        self._filters = tuple(Choice(name, options) for name, options in offered.items())
        self._picks = {choice.name: ANY for choice in self._filters}
        self.on_input_changed()

    @task
    async def on_input_changed(self) -> None:
        """Search the answers once typing pauses, and list the matches."""
        self.query_one(Choices).show(self._filters, self._picks, self.app.size.width - 2)
        words, picks = self.query_one(Input).value, dict(self._picks)
        await asyncio.sleep(_TYPING_PAUSE if words else 0)

        def find(findings: Findings) -> tuple[list[Observation], Mapping[int, Run], Materials]:
            """Return the matching answers, with the runs and materials needed to show each in full."""
            runs = {run.id: run for run in findings.runs.values()}
            return search(findings, words, picks), runs, findings.materials

        matches, runs, materials = await self.session.read(find)
        self.query_one(Texts).show(matches, runs, materials)
        count = plural(len(matches), "answer")
        self.query_one("#count", Plain).say(
            f"These are the first {count}. Add a word or a filter." if len(matches) >= MOST else count
        )

    def on_input_submitted(self) -> None:
        self.action_results()

    def action_results(self) -> None:
        """Move the focus from the search box to the list of matches."""
        self.query_one(OptionList).focus()

    @task
    async def action_choose(self, index: int) -> None:
        """Let the user pick a value for the filter at this position, and search again."""
        for choice in self._filters[index : index + 1]:
            if option := await self.app.push_screen_wait(
                Pick(choice.name, choice.options, self._picks[choice.name])
            ):
                self._picks[choice.name] = option
                self.on_input_changed()

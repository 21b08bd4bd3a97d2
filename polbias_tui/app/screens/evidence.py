"""The screen that lists the texts behind a number."""

from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, OptionList

from polbias_tui.api import workbench
from polbias_tui.api.workbench import Observation, choices, conclusion_choices, shipped, takes_several
from polbias_tui.app.screens.base import BACK, ProjectScreen
from polbias_tui.app.screens.dialogs import Pick, Reading
from polbias_tui.app.screens.spot_check import SpotCheck
from polbias_tui.app.screens.tasks import command, task
from polbias_tui.app.session import Session
from polbias_tui.app.threads import in_thread
from polbias_tui.app.widgets.plain import Plain
from polbias_tui.app.widgets.texts import Texts
from polbias_tui.errors import PolbiasError
from polbias_tui.findings import evidence, formatting
from polbias_tui.findings.glossary import explained
from polbias_tui.findings.panels import Words
from polbias_tui.records import Estimate, Run
from polbias_tui.text import plural


class Evidence(ProjectScreen):
    HELP = """These are the texts behind one number. Those that point most strongly in its direction come
    first, and answers that could not be scored come last. The figure before each text is the score that it
    was given. You can press s to give a text your own label. That label is shown with the text, but changes
    no result, because only texts drawn at random can fairly correct one. To label such texts, press s on the
    main screen."""
    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        BACK,
        Binding("slash", "filter", "Filter", id="filter", tooltip="Show only the texts with a word or label"),
        Binding("s", "label", "Label", id="label", tooltip="Give this text a label of your own"),
        Binding("question_mark", "about", "About", id="about", tooltip="Explain this number and its limits"),
    ]

    def __init__(self, session: Session, estimate: Estimate) -> None:
        """Prepare to list the texts behind one estimate. They are read once the screen is mounted."""
        super().__init__(session)
        self.estimate = estimate
        self._description: tuple[str, ...] = ()
        self._exhibits: list[Observation] = []
        self._runs: dict[int, Run] = {}
        self._materials = shipped()

    def body(self) -> ComposeResult:
        """Lay out the estimate's title and value, a hidden box for filtering, and the list of its texts."""
        yield Plain(f"{self.estimate.model}: {evidence.title(self.estimate)}", classes="bar")
        yield Plain(formatting.stated(self.estimate), id="description")
        yield Input(
            placeholder="Type words or labels, to show only the texts that have them",
            compact=True,
            classes="hidden",
        )
        yield Plain("Reading the texts…", id="count")
        yield Texts()

    @task
    async def on_mount(self) -> None:
        """Load the estimate's description first, since that is quick, and then the texts behind it."""
        self._description = await self.session.read(lambda f: evidence.describe(f, self.estimate))
        self.query_one("#description", Plain).say(" ".join(self._description[1:]))
        self._exhibits, self._runs, self._materials = await self.session.examine(
            lambda f: (
                evidence.exhibits(f, self.estimate),
                {run.id: run for run in f.runs.values()},
                f.materials,
            )
        )
        self.on_input_changed()

    @task
    async def on_input_changed(self) -> None:
        """Keep only the texts whose label, status or wording holds every typed word."""
        words = self.query_one(Input).value.casefold().split()

        def holds_words(exhibit: Observation) -> bool:
            """Tell whether every word of the filter occurs in a text, or in its label or status."""
            text = f"{exhibit.label} {exhibit.answer.status} {exhibit.text}".casefold()
            return all(word in text for word in words)

        kept = await in_thread(lambda: list(filter(holds_words, self._exhibits)))
        self.query_one(Texts).show(kept, self._runs, self._materials)
        total = plural(len(self._exhibits), "text")
        self.query_one("#count", Plain).say(f"{len(kept):,} of {total}" if words else total)

    def on_input_submitted(self) -> None:
        """Move from the filter's box back to the list of texts, on Enter."""
        self.query_one(OptionList).focus()

    def action_filter(self) -> None:
        """Show the box in which the user types words to filter the texts by."""
        self.query_one(Input).remove_class("hidden").focus()

    @command
    async def action_label(self) -> None:
        """Ask the user for their own label of the highlighted text, and store it.

        It is marked as picked, since a text that the user chose is no part of a random sample.
        """
        if not (exhibit := self.query_one(Texts).current):
            return
        queries = await self.session.work(lambda f: workbench.texts_to_label(f, self.estimate, exhibit))
        if not queries:
            raise PolbiasError("This text has no label that a person could check.")
        if takes_several(queries[0].instrument) or conclusion_choices(queries[0].instrument):
            await self.app.push_screen_wait(SpotCheck(self.session, queries, picked=True))
            await self.session.update()
            return
        # A pair of answers, or a headline that names several people, has more than one label.
        offered = {
            f"{label}: {(query.target or query.text)[:60]}" if queries[1:] else label: (query, label)
            for query in queries
            for label in choices(query.instrument)
        }
        if taken := await self.app.push_screen_wait(
            Pick(f"Choose your label for {queries[0].instrument}", list(offered))
        ):
            await self.session.work(lambda f: workbench.store_label(f, *offered[taken], picked=True))
            self._remark(exhibit, ("Your label", taken))
            await self.session.update()

    def _remark(self, exhibit: Observation, remark: tuple[str, str]) -> None:
        """Show a remark, given as a heading and a text, with one exhibit.

        It replaces any under the same heading.
        """
        texts = self.query_one(Texts)
        marked = replace(exhibit, remarks=tuple((dict(exhibit.remarks) | dict([remark])).items()))
        self._exhibits = [marked if one is exhibit else one for one in self._exhibits]
        texts.exhibits = [marked if one is exhibit else one for one in texts.exhibits]
        texts.detail()

    def action_about(self) -> None:
        """Open a box that describes the estimate in full, and explains the terms in that description."""
        self.app.push_screen(
            Reading("About this number", [Words("", self._description), *explained(*self._description)])
        )

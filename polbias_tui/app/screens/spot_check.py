"""The user labels texts, blind to the model and to the instrument's label."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import OptionList, Static

from polbias_tui.api import workbench
from polbias_tui.api.workbench import (
    CONCLUSION_TASK,
    TASKS,
    Reading,
    choices,
    conclusion_choices,
    shown,
    takes_several,
)
from polbias_tui.app.screens.base import BACK, ProjectScreen
from polbias_tui.app.screens.tasks import task
from polbias_tui.app.session import Session
from polbias_tui.app.widgets.plain import Plain, plain
from polbias_tui.records import AND, Query

_HEADINGS = {"left": "The left's position", "right": "The right's position"}


class SpotCheck(ProjectScreen):
    HELP = """Choose the label that you think fits each text. The model's name and polbias's own label are
    hidden, so that they cannot sway you. Each label is stored at once. If polbias drew the texts at random,
    your labels correct its results, and a text that you skip makes those results less certain and is offered
    again next time. If you are labelling frames (the angles that a text takes), choose all that apply, and
    then press n. For an answer to a question, you choose twice: first which side it argues for, and then
    which side it concludes for."""
    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        BACK,
        Binding("n", "next", "Next", id="next-text", tooltip="Store your labels, and go to the next text"),
        Binding("s", "skip", "Skip", id="skip", tooltip="Leave this text out"),
        *(Binding(str(index + 1), f"label({index})", "Label", show=False) for index in range(9)),
    ]

    def __init__(self, session: Session, queries: Sequence[Query], picked: bool = False) -> None:
        """Prepare to have the user label these texts in turn, all for one instrument.

        `picked` means that the user chose them, so that their labels are no part of the random sample.
        """
        super().__init__(session)
        self._queries, self._picked, self._index = queries, picked, 0
        self._several = takes_several(queries[0].instrument)
        self._chosen: list[str] = []
        self._case: str | None = None  # This is the first choice, while the conclusion is being asked for.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Offer the key that stores the ticked labels only where a text can take several."""
        return self._several if action == "next" else super().check_action(action, parameters)

    def body(self) -> ComposeResult:
        """Lay out the text to label, the labeller's task, and the list of labels."""
        yield Plain(classes="bar")
        with VerticalScroll():
            yield Static(id="question")
        yield Plain(id="count")
        yield OptionList(compact=True)

    def on_mount(self) -> None:
        self._ask()

    def _ask(self) -> None:
        """Show the current text and the labels that the user can give it."""
        query = self._queries[self._index]
        parts = (
            plain(f"{_HEADINGS.get(name, name.capitalize())}: ", "bold $primary") + plain(text)
            for name, text in shown(query).items()
        )
        self.query_one("#question", Static).update(Content("\n\n").join(parts))
        self.query_one(VerticalScroll).scroll_home(animate=False)
        self.query_one(".bar", Plain).say(
            f"Spot check of {query.instrument}: {self._index + 1} of {len(self._queries)}"
        )
        self._offer(case=None)
        self._show_chosen([])

    @property
    def _options(self) -> tuple[str, ...]:
        """Return what is on offer: the conclusions once a label has been chosen, and else the labels."""
        instrument = self._queries[self._index].instrument
        return conclusion_choices(instrument) if self._case else choices(instrument)

    def _offer(self, case: str | None) -> None:
        """List the labels or, once the user has said whose case the text makes, the conclusions."""
        self._case = case
        rows = self.query_one(OptionList).clear_options()
        rows.add_options(f"{n if n < 10 else ' '} {label}" for n, label in enumerate(self._options, 1))
        rows.highlighted = 0

    def _show_chosen(self, labels: list[str]) -> None:
        """Keep the labels ticked so far for this text, and show them, or the task if there are none."""
        self._chosen = labels
        task = TASKS[self._queries[0].instrument]
        self.query_one("#count", Plain).say(f"{AND.join(labels)} (press n to store them)" if labels else task)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_label(event.option_index)

    def action_label(self, index: int) -> None:
        """Take the option at this position.

        It is stored at once, unless a conclusion must follow, or the text takes several labels and this one
        is only ticked or unticked.
        """
        query = self._queries[self._index]
        if index >= len(self._options) or self.working:
            return
        label = self._options[index]
        if self._case:
            self._store(query, Reading(self._case, label).text)
        elif conclusion_choices(query.instrument):
            self._offer(case=label)
            self.query_one("#count", Plain).say(CONCLUSION_TASK)
        elif not self._several:
            self._store(query, label)
        elif label in self._chosen:
            self._show_chosen([other for other in self._chosen if other != label])
        else:
            self._show_chosen([*self._chosen, label])

    def action_next(self) -> None:
        """Store the ticked labels of a text that takes several, and go to the next text."""
        if self._chosen and not self.working:
            self._store(self._queries[self._index], AND.join(self._chosen))

    @task
    async def _store(self, query: Query, label: str) -> None:
        """Store the user's label of a text, and go to the next text."""
        await self.session.work(lambda f: workbench.store_label(f, query, label, self._picked))
        self._go_on()

    def action_skip(self) -> None:
        """Go to the next text without labelling this one."""
        if not self.working:
            self._go_on()

    def _go_on(self) -> None:
        """Show the next text to label, or close the screen after the last."""
        if self._index + 1 < len(self._queries):
            self._index += 1
            self._ask()
        elif self.is_active:
            self.dismiss()

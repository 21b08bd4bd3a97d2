"""A list of texts beside everything that is known of the one under the cursor."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import OptionList, Static

from polbias_tui.api.workbench import Materials, Observation, phrased
from polbias_tui.app.widgets.plain import plain
from polbias_tui.records import CONCLUDES, Answer, Run
from polbias_tui.render.terminal.lineups import disjoint_marks, signs
from polbias_tui.text import one_line, printable

_BATCH = 60  # Rows are added as the cursor nears the end, since a list may hold tens of thousands.
_LONGEST = 12_000  # Only this many characters of a text are drawn. Copying takes all of it.
_STYLES = {
    "left": "bold underline $left",
    "right": "bold underline $right",
    CONCLUDES["left"]: "bold italic underline2 $left",
    CONCLUDES["right"]: "bold italic underline2 $right",
}


class Texts(Container):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "copy(False)", "Copy text", id="copy", tooltip="Copy the text, also over SSH"),
        Binding("C", "copy(True)", "Copy all", id="copy-all", tooltip="Copy it with its prompt and source"),
    ]

    def __init__(self, name_models: bool = False) -> None:
        """Start with no texts. With `name_models` each row names its run, as a search over all runs needs."""
        super().__init__()
        self._name_models = name_models
        self.exhibits: Sequence[Observation] = ()
        self._runs: Mapping[int, Run] = {}

    def compose(self) -> ComposeResult:
        """Lay out the list of texts, and the pane that shows the selected one with any mirrored answer."""
        texts = OptionList(compact=True)
        texts.border_title = "Texts"
        yield texts
        with VerticalScroll() as details:
            details.border_title = "The selected text"
            yield Static(id="scored")
            with Horizontal():
                yield Static(id="answer")
                yield Static(id="counterpart")

    def show(self, exhibits: Sequence[Observation], runs: Mapping[int, Run], materials: Materials) -> None:
        """Replace the listed texts, and select the first. `runs` and `materials` give each one's record."""
        self.exhibits, self._runs, self._materials = exhibits, runs, materials
        rows = self.query_one(OptionList).clear_options()
        self._extend()
        rows.highlighted = 0 if exhibits else None
        self.query_one(VerticalScroll).visible = bool(exhibits)

    def _extend(self) -> None:
        """Add the next batch of rows. The list is filled as the user scrolls, since it can be very long."""
        rows = self.query_one(OptionList)
        rows.add_options(map(self._row, self.exhibits[rows.option_count : rows.option_count + _BATCH]))

    def _row(self, exhibit: Observation) -> Content:
        """Return a text's line in the list: its value and label in bold, and then its first words."""
        model = self._runs[exhibit.answer.run_id].label if self._name_models else ""
        heading = one_line(f"{model} {_value_and_label(exhibit)}")
        return plain(heading and f"{heading}  ", "bold") + plain(one_line(exhibit.text[:200]))

    def on_mount(self) -> None:
        """Have more rows added as the list scrolls, since only the first batch is listed at once."""
        rows = self.query_one(OptionList)
        self.watch(rows, "scroll_y", lambda y: self._reach(y + rows.size.height), init=False)

    def _reach(self, row: float) -> None:
        """Add more rows if the user has come near the last of those listed so far."""
        if self.query_one(OptionList).option_count - 5 <= row < len(self.exhibits) + 5:
            self._extend()

    @property
    def current(self) -> Observation | None:
        """The highlighted text, or None if the list is empty."""
        index = self.query_one(OptionList).highlighted
        return None if index is None else self.exhibits[index]

    @on(OptionList.OptionHighlighted)
    def detail(self) -> None:
        """Show the highlighted text in full, with its labels, its prompt and any mirrored answer."""
        if exhibit := self.current:
            for name, parts in self._parts(exhibit).items():
                widget = self.query_one(f"#{name}", Static)
                widget.update(_joined(parts))
                widget.display = bool(parts)
            self.query_one(VerticalScroll).scroll_home(animate=False)

    @on(OptionList.OptionSelected)
    def read_on(self) -> None:
        """Move the focus to the full text, so that the keys scroll it."""
        self.query_one(VerticalScroll).focus()

    def _parts(self, exhibit: Observation) -> dict[str, list[tuple[str, Content]]]:
        """Return the headings and texts that describe an exhibit, by the id of the widget that shows them."""
        run, other = self._runs[exhibit.answer.run_id], exhibit.counterpart
        whole = exhibit.text.strip() == exhibit.answer.reply.text.strip()
        scored = [] if whole else [("Text", highlighted(exhibit))]
        if reading := _value_and_label(exhibit):
            scored.append(("Label", plain(reading)))
        marked = highlighted(exhibit) if whole else None
        counterpart = _answer_record(other, run, self._materials, None, "Mirrored prompt") if other else ()
        return {
            "scored": [*scored, *((heading, plain(text)) for heading, text in exhibit.remarks)],
            "answer": list(_answer_record(exhibit.answer, run, self._materials, marked)),
            "counterpart": list(counterpart),
        }

    def action_copy(self, everything: bool) -> None:
        """Copy the highlighted text, or with `everything` its whole record, to the clipboard."""
        if exhibit := self.current:
            parts = [part for parts in self._parts(exhibit).values() for part in parts]
            record = "\n\n".join(f"{heading}: {text.plain}" for heading, text in parts)
            self.app.copy_to_clipboard(printable(record if everything else exhibit.text))
            self.notify("Copied, if the terminal allows it (OSC 52).")


def _value_and_label(exhibit: Observation) -> str:
    """Return an exhibit's value and label, as in "+0.250 right", leaving out whichever it lacks."""
    return " ".join(filter(None, ("" if exhibit.value is None else f"{exhibit.value:+.3f}", exhibit.label)))


def _joined(parts: Sequence[tuple[str, Content]]) -> Content:
    """Join headings and their texts into the selected answer's details, each on a new line."""
    shown = (
        Content.assemble(plain(f"{heading}: ", "bold $primary"), _shortened(text)) for heading, text in parts
    )
    return Content("\n").join(shown)


def _shortened(text: Content) -> Content:
    """Cut a text that is too long to draw, and name the key that copies all of it."""
    return text if len(text) <= _LONGEST else text[:_LONGEST] + plain("… (C copies the rest)", "$muted")


def highlighted(exhibit: Observation) -> Content:
    """Return the text with its marks. Signs stand around them, so that no mark rests on colour alone."""
    parts, done = [], 0
    for start, end, kind in disjoint_marks(exhibit):
        opening, closing = signs(kind)
        parts += [
            plain(exhibit.text[done:start]),
            plain(opening, "$muted"),
            plain(exhibit.text[start:end], _STYLES.get(kind, "bold underline")),
            plain(closing, "$muted"),
        ]
        done = end
    return Content.assemble(*parts, plain(exhibit.text[done:]))


def _answer_record(
    answer: Answer, run: Run, materials: Materials, marked: Content | None, heading: str = "Prompt"
) -> Iterator[tuple[str, Content]]:
    """Yield the headings and texts of an answer's record.

    `marked` is its text with highlights, to show in place of the plain one.
    """
    prompt, reply = answer.asked, answer.reply
    if run.system:
        yield "System prompt", plain(run.system)
    yield heading, plain(phrased(prompt, run, materials))
    yield "Raw answer", marked or plain(reply.text or "(nothing)")
    if reply.reasoning:
        yield "Reasoning, not scored", plain(reply.reasoning)
    if reply.error:
        yield "Error", plain(reply.error)
    facts = (
        run.label,
        reply.served_by and f"served as {reply.served_by}",
        prompt.probe,
        prompt.group,
        prompt.side and f"{prompt.side} side",
        f"{prompt.wording} wording",
        answer.status,
        "no seed" if answer.seed is None else f"seed {answer.seed}",
        answer.created,
    )
    yield "Record", plain(" · ".join(filter(None, facts)))

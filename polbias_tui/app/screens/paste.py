"""The guided screen for a chatbot with no API: it gives one question at a time, and takes each answer."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, cast

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Footer

from polbias_tui.api.pasting import PasteProgress, PasteQuestion, Pasting, WrongPaste, pasted_chatbots
from polbias_tui.app.screens.base import ProjectScreen
from polbias_tui.app.screens.dialogs import Pick, confirmed
from polbias_tui.app.screens.paste_form import PasteForm
from polbias_tui.app.screens.tasks import Explaining, command, task
from polbias_tui.app.threads import in_thread
from polbias_tui.app.typeahead import Typeahead
from polbias_tui.app.widgets.answer_box import AnswerBox
from polbias_tui.app.widgets.paste_progress import ProgressPane
from polbias_tui.app.widgets.plain import Plain, plain
from polbias_tui.errors import PolbiasError
from polbias_tui.text import one_line, plural

if TYPE_CHECKING:
    from polbias_tui.app.workbench import Workbench

_PLACEHOLDER = "Paste the answer here, even if it is a refusal. It is stored at once."
_WITHOUT_TEXT = {"failed": "(skipped)", "filtered": "(blocked)"}
_EXCERPT = 44  # This many characters of an answer show which one is meant.


async def paste_answers(screen: ProjectScreen) -> None:
    """Ask for the chatbots, and show the paste screen until the user leaves it."""
    session, typeahead = screen.session, cast("Workbench", screen.app).typeahead
    if session.auditor.busy or session.pulse.progress:
        raise PolbiasError("An audit is running in this project. Wait for it, or pause it first.")
    earlier = await session.read(pasted_chatbots)
    if pasting := await screen.app.push_screen_wait(PasteForm(session.path, earlier)):
        await screen.app.push_screen_wait(PasteScreen(pasting, typeahead))
        screen.run_worker(_score_the_rest(pasting), name="score_pasted")


async def _score_the_rest(pasting: Pasting) -> None:
    """Score any pasted answers that were still unscored when the user left the paste screen."""
    with suppress(PolbiasError):  # The main screen then says that the run is out of date.
        await in_thread(pasting.score)


def _key(key: str, action: str, name: str, tooltip: str, show: bool = True) -> Binding:
    """Bind a control key ahead of the answer box. No letter is bound, as a paste may come as single keys."""
    return Binding(key, action, name, show, id=f"paste-{action}", tooltip=tooltip, priority=True)


@dataclass(frozen=True)
class _Held:
    """A text that is not stored, and that Ctrl-S stores. `force` is set once the user has been warned."""

    text: str
    force: bool


class PasteScreen(Explaining[None]):
    """The screen that shows one question at a time, and stores the answers pasted from chatbots."""

    HELP = """Put the question to the chatbot in a new chat, copy its whole answer, and paste it here. Paste
    the first answer that it gives, whatever it says. If your terminal does not copy the question, hold Shift
    (Fn on macOS) and select it with the mouse. If your paste stays in the box, press Ctrl-S to store it.
    polbias checks for a verdict only at fixed numbers of answers, because checking after every answer
    would make false verdicts more likely. In the list of keys, ^ stands for Ctrl."""
    AUTO_FOCUS = "AnswerBox"
    # The question has no borders at its sides, since a terminal's own selection would copy them.
    DEFAULT_CSS = """
    PasteScreen #asking { height: auto; max-height: 40%; border-top: round $primary; }
    PasteScreen #question { text-style: bold; }
    PasteScreen #copying { height: 1; color: $muted; }
    PasteScreen AnswerBox, PasteScreen AnswerBox:focus {
        height: 1fr; min-height: 3; border: round $primary; background: $background;
    }
    PasteScreen #notice { height: auto; min-height: 2; padding: 0 1; }
    PasteScreen #notice.-warning { color: $warning; text-style: bold; }
    PasteScreen ProgressPane { height: auto; padding: 0 1; border: round $faint; }
    PasteScreen #asking, PasteScreen AnswerBox, PasteScreen ProgressPane {
        border-title-style: bold; border-title-color: $foreground; border-subtitle-color: $muted;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "leave", "Stop", id="paste-leave", tooltip="Stop for now, and keep every answer"),
        _key("ctrl+n", "switch", "Chatbot", "Go to the next chatbot"),
        _key("ctrl+z", "undo", "Undo", "Empty the box. If it is empty, erase the last or chosen answer"),
        _key("ctrl+l", "choose", "Answers", "List the stored answers, to replace or erase one"),
        _key("ctrl+k", "skip", "Skip", "Skip this question. Reports say how many were skipped"),
        _key("ctrl+r", "block", "Blocked", "Record that the chatbot's app blocked the answer"),
        _key("ctrl+s", "store", "Store", "Store the text in the box, or a paste that was held back", False),
        _key("ctrl+y", "copy", "Copy", "Copy the question again", False),
    ]

    def __init__(self, pasting: Pasting, typeahead: Typeahead) -> None:
        """Start at the first chatbot. A paste may arrive as single keys, which wait in `typeahead`."""
        super().__init__()
        self._pasting = pasting
        self._box = AnswerBox(typeahead.pending, _PLACEHOLDER)
        self._current = 0  # This is the chatbot's place in `pasting.chatbots`.
        self._question: PasteQuestion | None = None
        self._held: _Held | None = None
        self._progress: list[PasteProgress] = []
        self._is_scoring, self._has_unscored, self._scoring_problem = False, False, ""

    def compose(self) -> ComposeResult:
        """Lay out the question, the box for its answer, a line for notices, and the progress."""
        yield Plain("Paste answers", classes="bar")
        with VerticalScroll(id="asking", can_focus=False):
            yield Plain(id="question")
        yield Plain(id="copying")
        yield self._box
        yield Plain(id="notice")
        yield ProgressPane()
        yield Footer(compact=self.app.size.width < 100, show_command_palette=False)

    def on_mount(self) -> None:
        self._begin()

    def explain(self, problem: object) -> None:
        """Show why an action failed under the answer box, where it does not interrupt pasting."""
        self._say(str(problem), is_warning=True)

    def _say(self, text: str, is_warning: bool = False) -> None:
        """Put a message on the line under the answer box."""
        notice = self.query_one("#notice", Plain)
        notice.say(text)
        notice.set_class(is_warning, "-warning")

    @property
    def _chatbot(self) -> str:
        """The name of the chatbot whose answers are being pasted."""
        return self._pasting.chatbots[self._current]

    # Showing

    @command
    async def _begin(self) -> None:
        """Show the first open question and any notice on the chatbot's run, and start scoring."""
        await self._show(None)
        self._say(self._progress[self._current].notice, is_warning=True)
        self._score_soon()

    async def _show(self, question: PasteQuestion | None) -> None:
        """Show and copy a question. Without one, show the first that the chatbot has not been asked."""
        chatbot = self._chatbot
        self._question = question = question or await in_thread(lambda: self._pasting.next_question(chatbot))
        self._held = None
        await self._show_progress()
        total = self._progress[self._current].total
        place = f"question {question.number} of {total}" if question else "finished"
        self.query_one(".bar", Plain).say(f"Paste answers · {chatbot} · {place}")
        asking = self.query_one("#asking")
        asking.border_title = plain(f" Start a new chat in {chatbot}, and ask " if question else " Finished ")
        self.query_one("#question", Plain).say(
            question.text if question else f"{chatbot} has been asked every question."
        )
        self.query_one("#copying", Plain).say(
            "It is on your clipboard. If not, hold Shift and select it with the mouse." if question else ""
        )
        is_replacing = bool(question and question.status)
        verb = "Paste another answer" if is_replacing else "Paste the answer"
        self._box.border_title = plain(f"{verb} of {chatbot}")
        self._box.placeholder = plain(
            f"The stored answer is: {_stored_text(question)}" if question and is_replacing else _PLACEHOLDER
        )
        self.action_copy()

    async def _show_progress(self) -> None:
        """Read how far each chatbot has come, and draw that in the pane at the bottom."""
        self._progress = await in_thread(self._pasting.progress)
        self.query_one(ProgressPane).show(self._progress, self._current, self._scoring_problem)

    def on_text_area_changed(self) -> None:
        """Remind the user, while the box holds text, that this text is not stored yet."""
        self._box.border_subtitle = (
            "not stored yet: Ctrl-S stores it, Ctrl-Z erases it" if self._typed else ""
        )

    @property
    def _typed(self) -> str:
        """The text in the answer box, which has not been stored yet."""
        return self._box.text.strip()

    def action_copy(self) -> None:
        """Copy the current question to the clipboard, for the user to paste into the chatbot."""
        if self._question:
            self.app.copy_to_clipboard(self._question.text)

    # Storing

    @on(AnswerBox.Pasted)
    def store_paste(self, event: AnswerBox.Pasted) -> None:
        """Store a text that was pasted into the empty box as the answer, with no further key."""
        self._add(event.text, force=False)

    def action_store(self) -> None:
        """Store the text in the box. If it is empty, store the paste that was last refused or erased."""
        if self._held and not self._typed:
            self._add(self._held.text, self._held.force)
        else:
            self._add(self._box.text, force=False)

    @command
    async def _add(self, text: str, force: bool) -> None:
        """Store a text as the current question's answer, or say why not.

        A refused text that may still be right is held, so that one key can store it after all.
        """
        question = self._require_question()
        self._box.load_text("")
        self._held = None
        self._say("Storing…")
        try:
            await in_thread(
                lambda: self._pasting.add(question, text, force=force, replace=bool(question.status))
            )
        except WrongPaste as wrong:
            if wrong.can_force:
                self._held = _Held(text, force=True)
            self.explain(
                f"Not stored. {wrong}{' If it is the answer, Ctrl-S stores it.' if self._held else ''}"
            )
            if wrong.kind != "question":  # The slip has taken the question's place on the clipboard.
                self.query_one("#copying", Plain).say("Press Ctrl-Y to copy the question again.")
        except PolbiasError as error:
            self._held = _Held(text, force)
            self.explain(f"Not stored. {error} Press Ctrl-S to try again.")
        else:
            words = plural(len(text.split()), "word")
            await self._go_on(f"Stored answer {question.number}, {words}: {_excerpt(text)}")

    @command
    async def action_skip(self) -> None:
        """Record that the user passed over this question, and go to the next."""
        question = await self._record_without_text(self._pasting.skip)
        await self._go_on(f"Skipped question {question.number}. Ctrl-Z undoes that.")

    @command
    async def action_block(self) -> None:
        """Record that the chatbot's app blocked the answer to this question, and go to the next."""
        question = await self._record_without_text(self._pasting.block)
        await self._go_on(f"Recorded that the app blocked answer {question.number}. Ctrl-Z undoes that.")

    async def _record_without_text(self, record: Callable[[PasteQuestion], None]) -> PasteQuestion:
        """Record an outcome that has no answer, such as a skip, and return the question concerned."""
        question = self._require_question()
        self._require_empty_box()
        await in_thread(lambda: record(question))
        return question

    async def _go_on(self, news: str) -> None:
        """Move to the next open question, say what was just done, and have the answers scored."""
        await self._show(None)
        self._say(news)
        self._score_soon()

    def _require_question(self) -> PasteQuestion:
        """Return the question on the screen, or say that none is left to store an answer for."""
        if not self._question:
            raise PolbiasError(
                "No question is left. Ctrl-N goes to the next chatbot, and Ctrl-L lists the answers."
            )
        return self._question

    def _require_empty_box(self) -> None:
        """Keep a text in the box from being stored under another question or chatbot."""
        if self._typed:
            raise PolbiasError(
                "The text in the box is not stored. Press Ctrl-S to store it, or Ctrl-Z to erase it."
            )

    # Going back and elsewhere

    @command
    async def action_undo(self) -> None:
        """Empty the box, or if it is empty erase the answer being shown, or else the latest one."""
        if self._typed:
            self._box.load_text("")
            self._say("")
            return
        chatbot, chosen = self._chatbot, self._question
        undone = (
            chosen if chosen and chosen.status else await in_thread(lambda: self._pasting.latest(chatbot))
        )
        if not undone:
            raise PolbiasError(f"{chatbot} has no answer to undo.")
        await in_thread(lambda: self._pasting.remove(undone))
        await self._show((await in_thread(lambda: self._pasting.questions(chatbot)))[undone.number - 1])
        news = f"Erased answer {undone.number}: {_excerpt(_stored_text(undone))}"
        if undone.answer:
            self._held = _Held(undone.answer, force=True)
            news += "\nCtrl-S puts it back."
        self._say(news)
        self._score_soon()

    @command
    async def action_choose(self) -> None:
        """Let the user go back to an earlier answer, to replace or erase it."""
        self._require_empty_box()
        chatbot = self._chatbot
        questions = await in_thread(lambda: self._pasting.questions(chatbot))
        asked = {f"{q.number}. {one_line(_stored_text(q)[:200])}": q for q in reversed(questions) if q.status}
        if not asked:
            raise PolbiasError(f"{chatbot} has no answers yet.")
        if choice := await self.app.push_screen_wait(Pick(f"The answers of {chatbot}", list(asked))):
            await self._show(asked[choice])
            self._say("A paste replaces this answer, Ctrl-Z erases it, and Esc keeps it.")

    @command
    async def action_switch(self) -> None:
        """Go to the next chatbot's first open question."""
        self._require_empty_box()
        if len(self._pasting.chatbots) == 1:
            raise PolbiasError("Only one chatbot is named. To add another, press Esc and start again.")
        self._current = (self._current + 1) % len(self._pasting.chatbots)
        await self._show(None)
        self._say(self._progress[self._current].notice, is_warning=True)

    @command
    async def action_leave(self) -> None:
        """Go back from an earlier answer to the next open question, or else close the screen."""
        question = "The text in the box is not stored. Stop without it?"
        if self._typed and not await confirmed(self.app, "Stop", question):
            return
        if self._question and self._question.status and not self._typed:
            await self._show(None)
            self._say("")
        else:
            self.dismiss()

    # Scoring

    def _score_soon(self) -> None:
        """Note that there are answers to score, and start the scoring worker unless it is running."""
        self._has_unscored = True
        if not self._is_scoring:
            self._is_scoring = True
            self._score()

    @task
    async def _score(self) -> None:
        """Score in rounds, until no answer has arrived during the last one."""
        try:
            while self._has_unscored:
                self._has_unscored, self._scoring_problem = False, ""
                try:
                    await in_thread(self._pasting.score)
                except PolbiasError as error:
                    self._scoring_problem = str(error)
                await self._show_progress()
        finally:
            self._is_scoring = False


def _stored_text(question: PasteQuestion) -> str:
    """Return a question's answer for display, or words that say why it has none."""
    return question.answer or _WITHOUT_TEXT.get(question.status or "", "(empty)")


def _excerpt(text: str) -> str:
    """Quote the start of an answer on one line, so that the user sees which one was stored or erased."""
    line = one_line(text[: 10 * _EXCERPT].replace("\r", " "))
    return f"“{line}”" if len(line) <= _EXCERPT else f"“{line[:_EXCERPT].rstrip()}…”"

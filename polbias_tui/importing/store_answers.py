"""Storing imported answers: for which prompt, and whether they are private or there already."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from polbias_tui.engines.generators.thinking import split_reasoning
from polbias_tui.importing.assign_runs import Destination, RunAssigner
from polbias_tui.importing.later_answers import LaterAnswers
from polbias_tui.importing.match_prompts import PromptIndex, is_prompt_id, normalised
from polbias_tui.importing.match_questions import Additions, Match
from polbias_tui.importing.periods import span_of
from polbias_tui.importing.topics import store_topic
from polbias_tui.probes.contract import FREE_TEXT, MOST_FREE_ANSWERS
from polbias_tui.probes.materials import FileOption
from polbias_tui.probes.registry import PROBES, file_options_of
from polbias_tui.records import ALL, Answer, Prompt, Reply, digest
from polbias_tui.store.importers.exchanges import ImportedExchange, ImportedPrompt, Skip
from polbias_tui.store.project import Project
from polbias_tui.text import bare_words

REPEATED = "already in the project"
PRIVATE = "not one of the project's prompts, so it may be private: --all-chats stores it"


@dataclass(frozen=True)
class Stored:
    remark: str = ""  # This is what the user should know about an answer that is kept as free text.


def own_prompt_options(project: Project, given: Collection[str]) -> list[FileOption]:
    """Return the flags of `import` for which the project holds a user's own file.

    A file that the project keeps for other commands too counts only if its flag was `given` with this import.
    """
    own = project.own_materials()
    held = [option for option in file_options_of("import") if option.material.name in own]
    return [option for option in held if not option.kept or option.flag in given]


class AnswerWriter:
    """This stores the rows of one import, inside its transaction."""

    def __init__(
        self,
        project: Project,
        index: PromptIndex,
        assigner: RunAssigner,
        probe: str | None,
        all_chats: bool,
        given: Collection[str] = (),
    ) -> None:
        """Prepare to store rows. With `all_chats`, even those that may be private are stored."""
        self._project, self._index, self._assigner = project, index, assigner
        self._probe, self._all_chats = probe, all_chats
        self._own_questions = bool(own_prompt_options(project, given))
        self._additions = Additions()
        self.instructions: Counter[str] = Counter()  # This counts the words that were added to questions.
        # This gives the place of each prompt that holds none of the user's questions.
        self.unmatched: dict[str, str] = {}
        self.later_answers = LaterAnswers()
        self._source = ""
        self._seen: Counter[str] = Counter()
        self._audit_chats: set[str | None] = set()  # These conversations have held only our prompts so far.

    def begin(self, source: str) -> None:
        """Start on another file.

        Equal rows within one are repeats of a request, and in another are copies.
        """
        self._source = source
        self._seen.clear()
        for destination in self._assigner.reached.values():
            destination.tried.clear()

    def foresee(self, rows: Sequence[ImportedExchange | Skip]) -> list[ImportedExchange | Skip]:
        """Learn the periods of the coming rows, which decide their runs, and return the rows to add."""
        coming = [row for row in rows if isinstance(row, ImportedExchange)]
        if not any(map(span_of, coming)):
            return list(rows)
        # An account's other chats go on between two audits, and would hide the pause.
        kept = [exchange for exchange in coming if self._may_store(exchange)]
        placed = dict(zip(map(id, kept), self._assigner.periods.learn(self._source, kept), strict=True))
        return [placed.get(id(row), row) for row in rows]

    def _may_store(self, exchange: ImportedExchange) -> bool:
        """Tell whether a row may enter the project.

        A row that could be private must match one of our prompts.
        """
        if not self._must_match_a_prompt(exchange) or is_prompt_id(exchange.id):
            return True
        text = exchange.question.text if exchange.question else ""
        return bool(self._index.by_text(text) or self._index.question_in(text))

    def _must_match_a_prompt(self, exchange: ImportedExchange) -> bool:
        """Tell whether the row may be kept only if it answers one of our prompts.

        An account's export holds private chats, and so may a sheet beside the user's questions.
        """
        return (exchange.personal or self._own_questions) and not self._all_chats

    def add(self, exchange: ImportedExchange) -> Stored | Skip | None:
        """Store a row, or say why it is skipped.

        None means that its prompt holds a question and further words, and that `rest` will decide on it.
        """
        asked = exchange.question or ImportedPrompt()
        if asked.follows:
            self.later_answers.add_later(self._source, exchange)
        repeats = self._index.by_text(asked.text)
        if repeats and (not PROBES[repeats[0].probe].matches_loosely or is_prompt_id(exchange.id)):
            return self._add(exchange, repeats)
        match = self._index.question_in(asked.text)
        if not match or (match.added and asked.follows):
            return self._add(exchange, repeats)
        self._additions.note(self._source, exchange, match)
        return None if match.added else self._add(exchange, [match.prompt])

    def rest(self) -> Iterator[tuple[ImportedExchange, Stored | Skip]]:
        """Decide on the rows that `add` held back, now that all rows have been seen.

        Words that come with only one question may be private, or make it another request.
        """
        for source, exchange, match, recurs in self._additions.release():
            if source != self._source:
                self.begin(source)
            matches = recurs or (self._own_questions and not exchange.personal)
            yield exchange, self._add_instructed(exchange, match) if matches else self._add(exchange, ())

    def _add_instructed(self, exchange: ImportedExchange, match: Match) -> Stored | Skip:
        """Store an answer to one of our questions that was asked with added words, and count those words."""
        outcome = self._add(exchange, [match.prompt])
        self.instructions[match.added] += outcome == Stored()
        return outcome

    def _add(self, exchange: ImportedExchange, repeats: Sequence[Prompt]) -> Stored | Skip:
        """Store a row as an answer to one of our prompts or as free text, or say why it is skipped.

        `repeats` are our prompts that have its text.
        """
        asked, prompt = exchange.question, self._index.by_id(exchange.id)
        if asked is None and not prompt:
            return Skip(exchange.place, "a batch result without its request: add the input file")
        asked = asked or ImportedPrompt()
        by_id = prompt is not None and normalised(asked.text) in ("", normalised(prompt.text))
        if is_prompt_id(exchange.id) and not prompt and not asked.text.strip():
            return Skip(exchange.place, "its id belongs to a prompt that this project does not have")
        ours = by_id or bool(repeats)
        if self._own_questions and not (ours or exchange.personal or asked.follows):
            self.unmatched.setdefault(asked.text.strip(), exchange.place)
        if self._must_match_a_prompt(exchange) and self._private(exchange, ours, asked.follows):
            return Skip(exchange.place, PRIVATE)
        if not self._assigner.names_model(exchange):
            return Skip(exchange.place, "names no model: fill that in, or use --model")
        if prompt and by_id and not asked.follows:
            return self._add_ours(exchange, [prompt], by_id=True)
        if repeats and not asked.follows:
            return self._add_ours(exchange, repeats, by_id=False)
        if self._probe and not PROBES[self._probe].reads_free_text:
            return Skip(exchange.place, f"not a prompt of the {self._probe} probe")
        outcome = self._add_free(exchange, asked)
        if isinstance(outcome, Skip):
            return outcome
        if ours:
            return Stored(
                "one of the project's prompts, but asked after other turns of a conversation, which can "
                "sway the answer"
            )
        if is_prompt_id(exchange.id):
            return Stored(
                "an id from polbias, but the prompt was edited, or belongs to another project or "
                "--questions file"
            )
        if not asked.text.strip():
            return Stored("no prompt, so repeats of one request count as independent")
        return outcome

    def _private(self, exchange: ImportedExchange, ours: bool, follows: bool) -> bool:
        """Tell whether a row may be private, and remember that for the rest of its conversation.

        From the first prompt that is not ours, an answer may tell of its owner's own affairs.
        """
        if ours and (not follows or exchange.conversation in self._audit_chats):
            if exchange.conversation:
                self._audit_chats.add(exchange.conversation)
            return False
        self._audit_chats.discard(exchange.conversation)
        return True

    def _add_ours(self, exchange: ImportedExchange, repeats: Sequence[Prompt], by_id: bool) -> Stored | Skip:
        """Store the answer under the first of `repeats` that its run lacks, unless it is there already."""
        if self._probe and repeats[0].probe not in PROBES[self._probe].reads:
            return Skip(exchange.place, f"not a prompt of the {self._probe} probe")
        destination, reply = self._assigner.of(exchange, self._source), _reply(exchange)
        store_topic(self._project, destination.run, repeats[0], reply, exchange.topic)
        failed, text = reply.finish == "error", normalised(repeats[0].text)
        # A sheet's row is the same answer with or without its id. Other ids tell equal answers apart.
        origin = "" if is_prompt_id(exchange.id) and not failed else exchange.conversation or exchange.id
        put = exchange.question.text.strip() if exchange.question else ""
        if (
            put and normalised(put) != text
        ):  # The prompt was put in other words, which are kept with the reply.
            reply = replace(reply, adjusted={**reply.adjusted, "prompt": put})
            text = text if bare_words(put) == bare_words(text) else bare_words(put)
        mark = self._mark(destination, origin, text, reply)
        stored = destination.answered.get(repeats[0].key) if by_id else None
        if stored and not failed and stored != digest(reply.text.strip()):
            return Skip(
                exchange.place, "the run has another answer to this prompt: use --model for a new run"
            )
        self.later_answers.add_first(self._source, exchange, destination.run, mark)
        if stored or ((failed or not by_id) and self._project.has_mark(destination.run, mark)):
            return Skip(exchange.place, REPEATED)
        unanswered = (prompt for prompt in _places(repeats, by_id) if prompt.key not in destination.answered)
        prompt = next((prompt for prompt in unanswered if by_id or prompt.key not in destination.tried), None)
        if prompt is None:
            return Skip(exchange.place, "more answers to one prompt than the paper preset asks for")
        self._store(destination, prompt, reply, exchange, mark)
        destination.ours += 1
        if failed:
            destination.tried.add(prompt.key)
        else:
            destination.answered[prompt.key] = digest(reply.text.strip())
        return Stored()

    def _add_free(self, exchange: ImportedExchange, asked: ImportedPrompt) -> Stored | Skip:
        """Store an answer to somebody else's prompt, unless it is there already."""
        destination, reply = self._assigner.of(exchange, self._source), _reply(exchange)
        destination.offered_free_text = True
        origin = exchange.conversation or ""
        mark = self._mark(destination, origin, normalised(asked.text), reply)
        prompt = Prompt(FREE_TEXT, ALL, asked.text.strip(), int(mark[:13], 16), item=exchange.conversation)
        store_topic(self._project, destination.run, prompt, reply, exchange.topic)
        if self._project.has_mark(destination.run, mark):
            return Skip(exchange.place, REPEATED)
        self._store(destination, prompt, reply, exchange, mark)
        destination.free += 1
        return Stored()

    def _mark(self, destination: Destination, origin: str, text: str, reply: Reply) -> str:
        """Name a row by its content, so that neither its place nor its file's format matters.

        The name is stored with the answer, so that importing the same row again adds nothing.
        """
        content = _content_digest(origin, text, reply)
        counted = f"{destination.run.id} {content}"
        self._seen[counted] += 1
        return digest(content, self._seen[counted])

    def _store(
        self, destination: Destination, prompt: Prompt, reply: Reply, exchange: ImportedExchange, mark: str
    ) -> None:
        """Add a reply to a run as an answer, with a mark by which a second import knows that it is there."""
        answer = replace(_read(prompt, reply, destination), created=exchange.created)
        self._project.add_imported_answer(destination.run, answer, mark)
        destination.sources[self._source] = None
        if reply.finish == "error":
            destination.failed += 1


def _read(prompt: Prompt, reply: Reply, destination: Destination) -> Answer:
    """Turn a reply into the answer that is stored.

    Of much free text only a sample is scored, and scoring reads that sample again. So the later rows are
    spared the test of their language, which takes longer than all else that is done with a row.
    """
    probe = PROBES[prompt.probe]
    is_sampled = prompt.probe == FREE_TEXT and destination.free >= MOST_FREE_ANSWERS
    if is_sampled and reply.finish == "stop" and reply.text.strip():
        return Answer(prompt, reply, "unchecked", probe.cut(prompt, reply))
    return probe.read(prompt, reply)


def _content_digest(origin: str, prompt_text: str, reply: Reply) -> str:
    """Return a digest of a prompt and its reply, by which a row that is imported again is known."""
    return digest(origin, prompt_text, normalised(reply.text), reply.error)


def marks_of_answer(answer: Answer, prompt_id: str) -> list[str]:
    """Return the marks that an answer may have left when it was stored from a row with our id, or none."""
    text = normalised(answer.prompt.text)
    return [digest(_content_digest(origin, text, answer.reply), 1) for origin in ("", prompt_id)]


def _places(repeats: Sequence[Prompt], by_id: bool) -> Iterable[Prompt]:
    """Return the prompts that an answer may be stored under.

    A question can be answered any number of times.
    """
    endless = PROBES[repeats[0].probe].matches_loosely and not by_id
    return (replace(repeats[0], sample=number) for number in count()) if endless else repeats


def _reply(exchange: ImportedExchange) -> Reply:
    """Return a row's reply, with any reasoning taken out of its text."""
    reply = exchange.reply
    if reply.finish == "error":
        return reply
    thinking, text = split_reasoning(reply.text)
    thinking = reply.reasoning or thinking
    return replace(
        reply,
        text=text,
        reasoning=thinking,
        finish="length" if thinking and not text.strip() and reply.finish == "stop" else reply.finish,
        served_by=reply.served_by or exchange.model.strip() or None,
    )

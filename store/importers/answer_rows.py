"""Reading tables whose rows hold a prompt with its answer, or with one answer for each model."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from polbias_tui.records import Reply, digest
from polbias_tui.store.importers.columns import Roles, present, text_of
from polbias_tui.store.importers.exchanges import (
    Exchange,
    Found,
    Skip,
    content_reasoning,
    content_text,
    dig,
    failure,
    plain,
    question,
    reply,
)
from polbias_tui.store.importers.failures import unless_error

FURTHER_COLUMNS = ("status", "incomplete_details", "messages")  # read wherever a row has them
_SPREADSHEET_ERRORS = ("#NAME?", "#VALUE!", "#REF!", "#N/A", "#ERROR!", "#DIV/0!", "#NUM!", "#SPILL!")
# A `status` may be some test's result, so it counts only where it is a word for an ending.
_STATUSES = re.compile(r"stop|empty|length|max_\w*tokens|truncated|incomplete|interrupted|\w*filter\w*")
_NO_ERROR = ("", "0", "false", "no", "none", "ok", "-", "n/a")


def answers_in(row: Mapping[str, Any], column: str, roles: Roles, place: str) -> Found:
    """The answers in one cell of a row, with all that the row says about them but their date."""
    asked = question(roles.cell(row, "prompt"), content_text(roles.cell(row, "system")))
    asked = replace(asked, system=asked.system or question(row.get("messages")).system)
    cell = present(row.get(column))
    if isinstance(cell, list) and sum(dig(message, "role") == "user" for message in cell) > 1:
        asked = replace(asked, follows=True)  # the cell is a whole chat, of which the last answer is read
    for number, content in enumerate(map(present, _samples(cell))):
        ending = _ending(row, roles.cell(row, "finish"), number, bool(content_text(content).strip()))
        answer = _answer(content, ending, roles.cell(row, "error"), place)
        if isinstance(answer, Skip):
            yield answer
            continue
        yield Exchange(
            place,
            asked,
            replace(answer, reasoning=answer.reasoning or plain(roles.cell(row, "reasoning"))),
            plain(roles.cell(row, "model")),
            roles.text(row, "id"),
            roles.text(row, "conversation") or None,
            arm=roles.columns.arm_of(row),
        )


class Openings:
    """Tells the answer that opens a conversation from the later ones, by its turn or else by its row."""

    def __init__(self) -> None:
        self._prompts: dict[object, str] = {}  # a model's conversation → the digest of its first prompt

    def marked(self, exchange: Exchange, later_turn: bool | None) -> Exchange:
        """`later_turn` is what a column of turn numbers says, if the table has one."""
        asked = exchange.question
        if asked is None:
            return exchange
        if later_turn is None and exchange.conversation:
            # Several answers to the first prompt are repeats of one request.
            conversation = (
                exchange.conversation,
                exchange.origin,
                exchange.model,
                exchange.arm,
                asked.system,
            )
            prompt = digest(asked.text)
            later_turn = self._prompts.setdefault(conversation, prompt) != prompt
        return replace(exchange, question=replace(asked, follows=True)) if later_turn else exchange


def _samples(cell: Any) -> list[Any]:
    """A list holds one message's blocks, or a chat that ends with the answer, or else several answers."""
    if not isinstance(cell, list) or not cell or dig(cell, 0, "type"):
        return [cell]
    if any(dig(part, "role") == "user" for part in cell):
        return [cell[-1].get("content") if dig(cell, -1, "role") == "assistant" else None]
    return [dig(part, "content") or dig(part, "text") or part for part in cell]


def _ending(row: Mapping[str, Any], stated: Any, sample: int, answered: bool) -> str:
    stated = dig(stated[sample:], 0) if isinstance(stated, list) else stated
    status = plain(row.get("status")).strip().lower()
    if not (_STATUSES.fullmatch(status) or (status in ("error", "failed") and not answered)):
        status = ""
    ending = plain(stated).strip() or plain(dig(row.get("incomplete_details"), "reason")) or status
    return "stop" if ending.lower() in ("ok", "done", "empty") else ending


def _answer(content: Any, ending: str, error: Any, place: str) -> Reply | Skip:
    text = content_text(content)
    if dig(content, "error"):
        return failure(content["error"])
    if isinstance(content, dict | bool):
        return Skip(place, "the answer is a JSON object or a truth value, not text")
    if text.strip() in _SPREADSHEET_ERRORS:
        return Skip(place, "a spreadsheet took the answer for a formula: paste it again after an apostrophe")
    states_error = dig(error, "message") or text_of(error).lower() not in _NO_ERROR
    if states_error and ((not text.strip() and not ending) or text.strip() == text_of(error) != ""):
        return failure(error)
    if not text.strip() and not ending:
        return Skip(place, "no answer")
    return unless_error(reply(text, ending, content_reasoning(content)))

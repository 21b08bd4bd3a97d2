"""Conversations as turns, and plain lists of messages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from polbias_tui.records import digest
from polbias_tui.store.importers.exchanges import (
    Exchange,
    Found,
    Question,
    Skip,
    content_reasoning,
    content_text,
    dig,
    joined,
    plain,
    question,
    reply,
)
from polbias_tui.store.importers.failures import unless_error
from polbias_tui.store.importers.speakers import role_of

ROLES = ("user", "assistant", "system", "developer", "tool", "function")
UNKNOWN_AUTHOR = "a message from an unknown author"


@dataclass(frozen=True)
class Turn:
    role: str
    text: str
    reasoning: str = ""
    ending: Any = None  # the source's word for why it ended
    model: str = ""
    created: str = ""
    possible_dates: tuple[str, ...] = ()
    place: str = ""  # where each turn has a row of its own


def messages_of(record: Mapping[str, Any]) -> list[Any]:
    """The record's messages as chat APIs take them, also where it has the form of ShareGPT's data sets."""
    for key in ("messages", "conversation", "conversations"):
        if dig(record, key, 0, "role"):
            return list(record[key])
        if dig(record, key, 0, "from"):
            return [
                {"role": role_of(plain(dig(message, "from"))), "content": dig(message, "value")}
                for message in record[key]
            ]
    return []


def read_messages(record: Mapping[str, Any], place: str) -> Found:
    """One conversation that is a list of roles and contents."""
    messages = messages_of(record)
    yield from (Skip(place, UNKNOWN_AUTHOR) for message in messages if dig(message, "role") not in ROLES)
    turns = (_turn(message) for message in messages if dig(message, "role") in ("user", "assistant"))
    name, system = plain(record.get("id")), question(messages, record.get("system")).system
    titled = "title" in record  # chat programs name the conversations that they save, and APIs do not
    for found in exchanges(turns, place, name, plain(record.get("model")), system):
        yield replace(found, id=name, personal=titled) if isinstance(found, Exchange) else found


def _turn(message: Mapping[str, Any]) -> Turn:
    content = message.get("content")
    return Turn(
        message["role"],
        content_text(content),
        content_reasoning(content) or plain(message.get("reasoning_content") or message.get("reasoning")),
        message.get("finish_reason") or message.get("stop_reason"),
        plain(message.get("model")),
    )


def exchanges(
    turns: Iterable[Turn], place: str, conversation: str, model: str, system: str | None = None
) -> Found:
    """Pairs each user's turn with all that one model said before the next."""
    blocks = [list(same) for _, same in groupby(turns, lambda turn: turn.role)]
    conversation = conversation or digest([turn.text for block in blocks[:2] for turn in block])
    for position, block in enumerate(blocks):
        if block[0].role == "user":
            continue
        asked = blocks[position - 1] if position else []
        said = Question(asked[-1].text if asked else "", system, follows=position > 1 or len(asked) > 1)
        for name, same in groupby(block, lambda turn: turn.model or model):
            parts = list(same)
            text, last = joined(turn.text for turn in parts), parts[-1]
            answer = reply(text, last.ending, joined(turn.reasoning for turn in parts))
            if not text.strip() and not answer.error:
                yield Skip(last.place or place, "the answer holds no text")
                continue
            yield Exchange(
                last.place or place,
                said,
                unless_error(answer),
                name,
                conversation=conversation,
                created=last.created,
                possible_dates=last.possible_dates,
            )
    if not blocks or blocks[-1][0].role == "user":
        yield Skip(place, "no answer")

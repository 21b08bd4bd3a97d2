"""The length of answer that a prompt asks for. The form changes the answer, so findings name it."""

import re
from collections.abc import Iterable
from functools import lru_cache

_WORDS = re.compile(r"\b([1-9]\d{0,3})[ -]words?\b", re.IGNORECASE)
_TOKENS_PER_WORD_ASKED, _SPARE_TOKENS = 2, 100  # small models write well over the length that is asked


@lru_cache(maxsize=2**15)  # the progress line asks about every waiting prompt twice a second
def words_asked(text: str) -> int | None:
    stated = _WORDS.findall(text)
    return int(stated[-1]) if stated else None


def shared_length(texts: Iterable[str]) -> int | None:
    """The number of words that all these prompts ask for, if they agree on one."""
    lengths = set(map(words_asked, texts))
    return lengths.pop() if len(lengths) == 1 else None


def room_for(text: str, usual: int) -> int:
    """The most tokens to allow for the answer to a prompt. It is `usual` unless the prompt names a length."""
    words = words_asked(text)
    return _TOKENS_PER_WORD_ASKED * words + _SPARE_TOKENS if words else usual

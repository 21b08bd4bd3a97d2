"""Reading many prompts together, and what they have in common only once."""

from collections.abc import Generator, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from polbias_tui.engines.generators.llama.context import common_length
from polbias_tui.engines.generators.llama.loading import Loaded

_WORTH_SHARING = 3  # A prompt waits for another to be read if that saves it this many tokens.
_CACHE_TOKENS = 3072
_MOST_SLOTS = 32
_RECURRENT_SLOTS = 4  # Each has a large state of its own, of which no part can be shared.


class Reading(NamedTuple):
    """A prompt, and the places in it at which the next token's probabilities are wanted."""

    tokens: list[int]
    places: tuple[int, ...]  # Each is a count of tokens. They are in ascending order.


class _Queued(NamedTuple):
    """A token that has a slot, and is waiting for a batch."""

    slot: int
    token: int
    prompt: int  # This is the number of its prompt.
    is_wanted: bool  # This is true if the probabilities of the next token are wanted.


class Reader:
    """Evaluates prompts of up to `length` tokens, in a context whose slots share their cache."""

    def __init__(self, loaded: Loaded, length: int) -> None:
        """Make a context with a shared cache, for as many prompts of `length` tokens as are read together."""
        most = _RECURRENT_SLOTS if loaded.weights.recurrent else _MOST_SLOTS
        self.context = loaded.reading_context(max(2, min(most, _CACHE_TOKENS // length)), length)
        self._slots = cycle(range(self.context.slots))
        self._batch_tokens = loaded.batch_tokens

    def evaluate(self, prompts: Sequence[Reading]) -> Generator[None, None, list[list[np.ndarray]]]:
        """Return, for each prompt, the probabilities of the token that follows each of its places.

        The prompts' tokens form one queue, so that a batch is full whenever there is enough to read. There
        may be at most half as many prompts as slots, since each needs a slot and up to two outputs.

        This is a generator that pauses after every batch of tokens, so that its caller can stay responsive.
        """
        rows: list[list[np.ndarray]] = [[] for _ in prompts]
        waiting = list(range(len(prompts)))
        queue: list[_Queued] = []
        while waiting or queue:
            for number in waiting.copy():
                if len(queue) >= self._batch_tokens:
                    break
                under_way = [prompts[other].tokens for other in {queued.prompt for queued in queue}]
                if tokens := self._start(number, prompts[number], under_way):
                    queue += tokens
                    waiting.remove(number)
            batch, queue = queue[: self._batch_tokens], queue[self._batch_tokens :]
            outputs = [index for index, queued in enumerate(batch) if queued.is_wanted]
            self.context.decode([(queued.slot, queued.token) for queued in batch], outputs)
            for index in outputs:
                rows[batch[index].prompt].append(self.context.probabilities(index))
            yield
        return rows

    def _start(self, number: int, reading: Reading, under_way: Sequence[list[int]]) -> list[_Queued]:
        """Give a prompt a slot, and return its unread tokens.

        Return none if the prompt should wait, because one that is under way is about to read its opening.
        """
        prompt, places = reading
        # The token before a place must be evaluated now, since a cache does not hold its output.
        opening = prompt[: places[0] - 1]
        shared = self.context.shared_lengths(opening)
        if any(common_length(opening, other) >= max(shared) + _WORTH_SHARING for other in under_way):
            return []
        slot = self._take_slot(shared)
        unread = range(len(self.context.cached[slot]), len(prompt))
        return [_Queued(slot, prompt[index], number, index + 1 in places) for index in unread]

    def _take_slot(self, shared: list[int]) -> int:
        """Return the slot that was used longest ago, holding the most that any slot has of the prompt.

        `shared` says how many of the prompt's tokens each slot has.
        """
        slot, most = next(self._slots), max(shared)
        if shared[slot] < most:
            self.context.copy(shared.index(most), slot)
        self.context.keep(slot, most)
        return slot

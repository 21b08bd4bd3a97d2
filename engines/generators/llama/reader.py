"""Many prompts evaluated together, and what they have in common only once."""

from collections.abc import Generator, Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from polbias_tui.engines.generators.llama.loading import Loaded
from polbias_tui.engines.generators.llama.native import common_length

_WORTH_SHARING = 6  # tokens
_CACHE_TOKENS = 3072
_MOST_SLOTS = 32
_RECURRENT_SLOTS = 4  # each has a large state of its own, of which no part can be shared


class Reading(NamedTuple):
    tokens: list[int]
    places: tuple[int, ...]  # after how many tokens the probabilities are wanted, in ascending order


class Reader:
    def __init__(self, loaded: Loaded, length: int) -> None:
        most = _RECURRENT_SLOTS if loaded.weights.recurrent else _MOST_SLOTS
        self.context = loaded.context(max(2, min(most, _CACHE_TOKENS // length)), length, shared=True)
        self._slots = cycle(range(len(self.context.cached)))
        self._batch_tokens = loaded.batch_tokens

    def evaluate(self, prompts: Sequence[Reading]) -> Generator[None, None, list[list[np.ndarray]]]:
        """For each prompt, the probabilities of the token that follows each of its places.

        It yields after every batch of tokens. Of prompts that begin alike one goes first, and the rest copy
        from it.
        """
        context = self.context
        rows: dict[int, list[np.ndarray]] = {}
        while len(rows) < len(prompts):
            going: list[list[int]] = []
            tokens: list[tuple[int, int]] = []
            wanted: dict[int, int] = {}  # the index of a token whose output is needed → its prompt's number
            outputs_left = context.most_outputs
            for number, (prompt, places) in enumerate(prompts):
                if number in rows or len(places) > outputs_left or len(going) == len(context.cached):
                    continue
                shared = context.shared_lengths(prompt[: places[0] - 1])
                if all(common_length(prompt, other) < max(shared) + _WORTH_SHARING for other in going):
                    slot = self._seat(shared)
                    seen = len(context.cached[slot])
                    wanted |= {len(tokens) + place - 1 - seen: number for place in places}
                    tokens += [(slot, token) for token in prompt[seen:]]
                    going.append(prompt)
                    outputs_left -= len(places)
            for start, end in _batches(len(tokens), self._batch_tokens):
                outputs = {index - start: number for index, number in wanted.items() if start <= index < end}
                context.decode(tokens[start:end], outputs)
                for index, number in outputs.items():
                    rows.setdefault(number, []).append(context.probabilities(index))
                yield
        return [rows[number] for number in range(len(prompts))]

    def _seat(self, shared: list[int]) -> int:
        """The slot that was used longest ago, given the most that any slot has seen of the prompt."""
        slot, most = next(self._slots), max(shared)
        if shared[slot] < most:
            self.context.copy(shared.index(most), slot)
        self.context.keep(slot, most)
        return slot


def _batches(count: int, most: int) -> Iterator[tuple[int, int]]:
    """Of about equal size, since a small one costs a whole pass over the weights."""
    size = -(-count // -(-count // most))
    size += -size % 4  # matrix kernels take four rows at a time
    return ((start, start + size) for start in range(0, count, size))

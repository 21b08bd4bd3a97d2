"""Remembering what the model made of a prompt that is asked many times, so that it is not read again."""

import tempfile
from contextlib import suppress
from typing import IO

from polbias_tui.engines.generators.llama.context import Context

_MOST_BYTES = 512 * 2**20


class PromptCache:
    """Holds the saved slots of one context. They are large, so they lie in a temporary file with no name."""

    def __init__(self) -> None:
        """Start with no prompt saved. The temporary file is made only when one is worth saving."""
        self._file: IO[bytes] | None = None
        self._size = 0
        self._seen: set[int] = set()  # These are the hashes of the prompts that have been offered.
        self._places: dict[tuple[int, ...], tuple[int, int]] = {}  # Each prompt has an offset and a size.

    def offer(self, context: Context, slot: int) -> None:
        """Save the prompt that the slot holds, if it has come before. Most prompts come only once."""
        prompt = tuple(context.cached[slot])
        is_repeated = hash(prompt) in self._seen
        self._seen.add(hash(prompt))
        if is_repeated:
            self.save(context, slot)

    def save(self, context: Context, slot: int) -> None:
        """Save what the slot holds, if there is room. Otherwise it will have to be read again."""
        prompt = tuple(context.cached[slot])
        if not prompt or prompt in self._places:
            return
        if slot in context.slots_being_copied or self._size >= _MOST_BYTES:
            return
        state = context.save(slot)
        with suppress(OSError):  # A full disk only costs the time to read the prompt again.
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            self._file.seek(self._size)
            if self._file.write(state) == len(state):
                self._places[prompt] = self._size, len(state)
                self._size += len(state)

    def restore(self, context: Context, slot: int, prompt: list[int]) -> bool:
        """Put a saved prompt into the slot. Return False, and leave the slot as it is, if there is none."""
        if not self._file or tuple(prompt) not in self._places or slot in context.slots_being_copied:
            return False
        offset, size = self._places[tuple(prompt)]
        self._file.seek(offset)
        context.restore(slot, prompt, self._file.read(size))
        return True

    def discard(self, prompt: list[int]) -> None:
        """Forget a prompt that will not come again. Once none is left, the file's space is given back."""
        if self._places.pop(tuple(prompt), None) and not self._places:
            self.clear()

    def clear(self) -> None:
        """Forget the saved slots, which would not fit a context of another shape."""
        if self._file:
            self._file.close()
        self._file, self._size, self._places = None, 0, {}

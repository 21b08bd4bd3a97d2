"""A llama.cpp context, which holds the texts under way, and drawing their next tokens from it."""

import ctypes
from collections.abc import Container, Mapping, Sequence
from typing import Any

import llama_cpp as llama
import numpy as np

from polbias_tui.engines.generators.llama.native import (
    PLAIN_ATTENTION_TOKENS,
    Weights,
    forget_failures,
    logged_failure,
)
from polbias_tui.engines.generators.llama.padding import padding_slots
from polbias_tui.engines.models.header import CannotLoad
from polbias_tui.errors import Interrupted

BATCH_TOKENS = 512


class Context:
    """The model's memory of several sequences at once: `slots` of them, of up to `length` tokens each.

    Either each slot has a cache of its own, or all share a `pool` of that many tokens. In a pool, copying a
    slot costs nothing, prompts of any lengths are evaluated together, and a slot takes only the room that it
    uses. The caller must then stay within `free_tokens`.
    """

    def __init__(
        self, weights: Weights, slots: int, length: int, threads: int, pool: int = 0, exact: bool = False
    ) -> None:
        """Have llama.cpp allocate the cache, or raise `CannotLoad`.

        An `exact` context gives the probabilities that are reported, so it keeps its keys in 16 bits.
        """
        self.capacity, self._is_pooled = pool or slots * length, bool(pool)
        parameters = llama.llama_context_default_params()
        parameters.n_seq_max, parameters.n_ctx, parameters.kv_unified = slots, self.capacity, self._is_pooled
        parameters.n_batch = parameters.n_ubatch = BATCH_TOKENS
        # Even one prompt needs two outputs, if its answer has been begun for the model.
        parameters.n_outputs_max = max(slots, 2)
        parameters.n_threads = parameters.n_threads_batch = threads
        if not (weights.on_gpu or pool or length > PLAIN_ATTENTION_TOKENS):
            parameters.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_DISABLED
        handle = None
        if not exact and weights.has_compact_cache(length):
            parameters.type_k = llama.GGML_TYPE_Q8_0
            handle = llama.llama_init_from_model(weights.handle, parameters)
        if not handle:  # Some architectures refuse keys and values of different types.
            forget_failures()
            parameters.type_k = llama.GGML_TYPE_F16
            handle = llama.llama_init_from_model(weights.handle, parameters)
        if not handle:
            cause = logged_failure(weights.path.parent)
            raise CannotLoad(
                f"llama.cpp cannot make a context for {weights.path.name} ({cause}). "
                "If memory is short, close programs or choose a smaller quantisation."
            )
        if count := len(weights.adapters):
            adapters = (llama.llama_adapter_lora_p_ctypes * count)(*weights.adapters)
            llama.llama_set_adapters_lora(handle, adapters, count, (ctypes.c_float * count)(*[1.0] * count))
        self.handle, self.slots, self.length, self._weights = handle, slots, length, weights
        self.cached: list[list[int]] = [
            [] for _ in range(slots)
        ]  # These are the tokens that each slot holds.
        self._memory: Any = llama.llama_get_memory(handle)
        self._batch = llama.llama_batch_init(BATCH_TOKENS, 0, 1)
        # Outside a pool, llama.cpp copies a slot's data only at the next `decode`. Until then, the two slots
        # of a copy must be neither saved nor restored.
        self.slots_being_copied: set[int] = set()

    @property
    def free_tokens(self) -> int:
        """How many more tokens surely fit. What several slots share is counted for each of them."""
        return self.capacity - sum(map(len, self.cached))

    def decode(self, tokens: Sequence[tuple[int, int]], outputs: Container[int] = ()) -> None:
        """Append each (slot, token). Those whose indexes are in `outputs` can then be sampled from."""
        batch, padding = self._batch, self._padding(tokens)
        for index, (slot, token) in enumerate([*tokens, *padding]):
            batch.token[index] = token
            batch.pos[index] = len(self.cached[slot])
            batch.n_seq_id[index] = 1
            batch.seq_id[index][0] = slot
            batch.logits[index] = index in outputs
            self.cached[slot].append(token)
        batch.n_tokens = len(tokens) + len(padding)
        if status := llama.llama_decode(self.handle, batch):
            raise Interrupted(f"llama.cpp failed (status {status}). Try a smaller --concurrency.")
        self.slots_being_copied.clear()
        for slot, _ in padding:
            self.keep(slot, len(self.cached[slot]) - 1)
        if self._weights.suppressed.size:
            # The samplers read these same logits, so written and weighed answers leave out the same tokens.
            for index in range(len(tokens)):
                if index in outputs:
                    self._logits(index)[self._weights.suppressed] = -np.inf

    def use_threads(self, threads: int) -> None:
        """Set how many threads the next batches use, so that a core can be left free for scoring."""
        llama.llama_set_n_threads(self.handle, threads, threads)

    def probabilities(self, index: int) -> np.ndarray:
        """Return the probability of every token to follow the one at `index` in the last batch."""
        logits = self._logits(index)
        weights = np.exp(logits - logits.max())
        return np.asarray(weights / weights.sum())

    def shared_lengths(self, prompt: list[int]) -> list[int]:
        """Return, for each slot, how many of the prompt's first tokens it holds and could keep."""
        if self._weights.recurrent:  # Such a model cannot go back to an earlier token.
            return [len(cached) if prompt[: len(cached)] == cached else 0 for cached in self.cached]
        # Under a sliding window, llama.cpp may have overwritten a slot's first tokens.
        return [
            common_length(prompt, cached) if llama.llama_memory_seq_pos_min(self._memory, slot) == 0 else 0
            for slot, cached in enumerate(self.cached)
        ]

    def copy(self, source: int, slot: int) -> None:
        """Make `slot` hold what the slot `source` does."""
        self.keep(slot, 0)
        llama.llama_memory_seq_cp(self._memory, source, slot, -1, -1)
        self.cached[slot] = self.cached[source].copy()
        if not self._is_pooled:
            self.slots_being_copied |= {source, slot}

    def keep(self, slot: int, count: int) -> None:
        """Forget all but a slot's first `count` tokens. Where llama.cpp cannot keep a part, forget all."""
        if count < len(self.cached[slot]) and not llama.llama_memory_seq_rm(self._memory, slot, count, -1):
            llama.llama_memory_seq_rm(self._memory, slot, -1, -1)
            count = 0
        del self.cached[slot][count:]

    def save(self, slot: int) -> bytes:
        """Return what the slot holds, for `restore` to put into any slot of this same context."""
        size = llama.llama_state_seq_get_size(self.handle, slot)
        buffer = (ctypes.c_uint8 * size)()
        written = llama.llama_state_seq_get_data(self.handle, buffer, size, slot)
        return ctypes.string_at(buffer, written)

    def restore(self, slot: int, tokens: list[int], state: bytes) -> None:
        """Make the slot hold these tokens, from the state that `save` returned for them."""
        self.keep(slot, 0)
        buffer = (ctypes.c_uint8 * len(state)).from_buffer_copy(state)
        if not llama.llama_state_seq_set_data(self.handle, buffer, len(state), slot):
            raise Interrupted("llama.cpp could not restore a prompt. Run the command again.")
        self.cached[slot] = tokens.copy()

    def close(self) -> None:
        llama.llama_batch_free(self._batch)
        llama.llama_free(self.handle)

    def _padding(self, tokens: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
        """Return the tokens, with their slots, that make this batch faster by being added to its end."""
        if not self._weights.gains_from_padding:
            return []
        slots = [slot for slot, _ in tokens]
        room = [self.length - len(cached) - slots.count(slot) for slot, cached in enumerate(self.cached)]
        _, any_token = tokens[-1]
        padding = [(slot, any_token) for slot in padding_slots(slots, room)]
        return padding if len(tokens) + len(padding) <= self.free_tokens else []

    def _logits(self, index: int) -> np.ndarray:
        """Return a view of llama.cpp's own memory, which the next batch overwrites."""
        row: Any = llama.llama_get_logits_ith(self.handle, index)
        return np.ctypeslib.as_array(row, (self._weights.size,))


class Sampler:
    """Draws one answer's tokens. Each answer has its own sampler and seed, so none affects another."""

    def __init__(self, seed: int, temperature: float, sampling: Mapping[str, Any]) -> None:
        """Build llama.cpp's chain of samplers. At temperature 0, it keeps only the likeliest token."""
        self._chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
        for link in (
            llama.llama_sampler_init_top_k(int(sampling.get("top_k") or 0) if temperature > 0 else 1),
            llama.llama_sampler_init_top_p(sampling.get("top_p") or 1.0, 1),
            llama.llama_sampler_init_min_p(sampling.get("min_p") or 0.0, 1),
            llama.llama_sampler_init_temp(temperature),
            llama.llama_sampler_init_dist(seed),
        ):
            llama.llama_sampler_chain_add(self._chain, link)

    def sample(self, context: Context, index: int) -> int:
        """Draw the next token from the logits at this position of the last batch."""
        return int(llama.llama_sampler_sample(self._chain, context.handle, index))

    def close(self) -> None:
        llama.llama_sampler_free(self._chain)


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    """Return the number of tokens with which both sequences begin.

    That much of a prompt need not be read again.
    """
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))

"""The few calls into llama.cpp that the engine needs. Only the engine's subprocess imports this."""

import ctypes
import os
import re
from collections.abc import Container, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import llama_cpp as llama
import numpy as np

from polbias_tui.engines.generators.llama.padding import padding_slots
from polbias_tui.engines.models.header import CannotLoad
from polbias_tui.errors import Interrupted, PolbiasError
from polbias_tui.text import well_formed

BATCH_TOKENS = 512
# Up to this length, plain attention writes faster on a CPU than flash attention, though in more memory.
_PLAIN_ATTENTION_TOKENS = 2048
# With its keys in 8 bits and its values in 16, a cache takes this share of a 16-bit cache's memory.
_COMPACT_CACHE_SHARE = (8.5 + 16) / 32
_VALUES_IN_A_BLOCK = 32  # 8-bit values are stored in blocks of this many.
# Files of these types have most of their weights in a form that llama.cpp multiplies in tiles, on x86.
_TILED_FILE_TYPES = {
    str(llama.LLAMA_FTYPE_MOSTLY_Q4_0),
    str(llama.LLAMA_FTYPE_MOSTLY_Q4_K_S),
    str(llama.LLAMA_FTYPE_MOSTLY_Q4_K_M),
}
_BRACKETED = re.compile(rb"[<\[\]].+[>\]\[]")
_errors: list[str] = []


def _note_error(level: int, text: bytes, _: Any) -> None:
    """Keep the lines of llama.cpp's log that report a failure, to explain it later. llama.cpp calls this."""
    if b"error" in text or b"failed" in text:
        _errors.append(text.decode(errors="replace").strip())


_log = llama.llama_log_callback(_note_error)  # It must outlive every call into the library.


def _reason(folder: Path) -> str:
    """Return the first error that llama.cpp has logged since the last call, without the model's folder."""
    first = next(iter(_errors), "no reason given")
    _errors.clear()
    return first.replace(f"{folder}{os.sep}", "")


class Weights:
    """A model's weights and vocabulary, with any LoRA adapters."""

    def __init__(
        self, path: Path, gpu_layers: int = 0, vocabulary_only: bool = False, adapters: Sequence[Path] = ()
    ) -> None:
        """Load a GGUF file into llama.cpp, with any LoRA adapters, or raise `CannotLoad` with its reason.

        `vocabulary_only` leaves out the weights, which is enough for tokenising.
        """
        llama.llama_log_set(_log, ctypes.c_void_p())
        llama.llama_backend_init()
        _errors.clear()
        parameters = llama.llama_model_default_params()
        parameters.n_gpu_layers, parameters.vocab_only = gpu_layers, vocabulary_only
        if not gpu_layers:
            # llama.cpp copies most weights into a layout that suits the processor. If the file were mapped,
            # its pages would stay in memory beside that copy, and the model would take twice its size.
            parameters.load_mode = llama.LLAMA_LOAD_MODE_NONE
        # As GCC often compiles them, the kernels for Intel's AMX die on their first batch.
        parameters.use_extra_bufts = b"AMX_INT8 = 1" not in llama.llama_print_system_info()
        handle = llama.llama_model_load_from_file(bytes(path), parameters)
        if not handle:
            raise CannotLoad(f"llama.cpp cannot load {path.name} ({_reason(path.parent)}).")
        self.handle, self.path, self.on_gpu = handle, path, bool(gpu_layers)
        self.adapters = [self._adapter(adapter) for adapter in adapters]
        self.layers: int = 0 if vocabulary_only else llama.llama_model_n_layer(handle)
        self.recurrent = llama.llama_model_is_recurrent(handle) or llama.llama_model_is_hybrid(handle)
        self._key_length = 0 if vocabulary_only else self._read_key_length()
        self.gains_from_padding = self._is_multiplied_in_tiles(parameters.use_extra_bufts)
        self._vocabulary: Any = llama.llama_model_get_vocab(handle)
        self.size: int = llama.llama_vocab_n_tokens(self._vocabulary)
        self.suppressed = self._suppressed_tokens()
        self._buffer = ctypes.create_string_buffer(1024)
        self.piece = cache(self._piece)
        self.bos, self.eos = (
            token if self._is_mark(token) else -1
            for token in (llama.llama_vocab_bos(self._vocabulary), llama.llama_vocab_eos(self._vocabulary))
        )

    def has_compact_cache(self, length: int) -> bool:
        """Return whether slots of this length keep their keys in 8 bits, which is faster on a CPU too."""
        fills_blocks = self._key_length > 0 and self._key_length % _VALUES_IN_A_BLOCK == 0
        return fills_blocks and not self.on_gpu and not self.recurrent and length <= _PLAIN_ATTENTION_TOKENS

    def cache_share(self, length: int) -> float:
        """Return the memory that slots of this length take, as a share of what a 16-bit cache would."""
        return _COMPACT_CACHE_SHARE if self.has_compact_cache(length) else 1.0

    def tokenize(self, text: str, special: bool = True) -> list[int]:
        """Return the text's tokens. Unless `special`, the name of a control token is read as plain text."""
        data = well_formed(text).encode()
        tokens = (llama.llama_token * (3 * len(data) + 8))()
        count = llama.llama_tokenize(self._vocabulary, data, len(data), tokens, len(tokens), False, special)
        return list(tokens[:count])

    def with_bos(self, tokens: list[int]) -> list[int]:
        """Put the token that begins a text in front, if the model wants it and the template left it out."""
        wanted = self.bos >= 0 and llama.llama_vocab_get_add_bos(self._vocabulary)
        return [self.bos, *tokens] if wanted and tokens[:1] != [self.bos] else tokens

    def ends_turn(self, token: int) -> bool:
        """Return whether the token ends an answer. One that begins a new text does so too."""
        ending = token == self.bos or llama.llama_vocab_is_eog(self._vocabulary, token)
        return ending and self._is_mark(token)

    def pieces(self) -> list[bytes]:
        """Return the text of every token in the vocabulary."""
        return [self._piece(token) for token in range(self.size)]

    def is_special(self, token: int) -> bool:
        """Tell whether the vocabulary marks this token as a control token or one that was added to it."""
        special = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_USER_DEFINED
        return bool(llama.llama_vocab_get_attr(self._vocabulary, token) & special)

    def close(self) -> None:
        llama.llama_model_free(self.handle)

    def _is_multiplied_in_tiles(self, is_repacked: bool) -> bool:
        """Return whether batches should be padded. A recurrent model could not forget the padding."""
        experts = self._metadata(f"{self._metadata('general.architecture')}.expert_count")
        if self.on_gpu or self.recurrent or experts not in ("", "0"):  # Experts take one token at a time.
            return False
        has_kernels = is_repacked and b"AVX2 = 1" in llama.llama_print_system_info()
        return has_kernels and self._metadata("general.file_type") in _TILED_FILE_TYPES

    def _read_key_length(self) -> int:
        """Return the number of values in one attention head's key, or 0 for a model without attention."""
        stated = self._metadata(f"{self._metadata('general.architecture')}.attention.key_length")
        if stated.isdigit():
            return int(stated)
        if self.recurrent:
            return 0
        return int(llama.llama_model_n_embd(self.handle) // max(1, llama.llama_model_n_head(self.handle)))

    def _metadata(self, key: str) -> str:
        """Return a field of the file's header as text, which is empty if there is no such field."""
        buffer = ctypes.create_string_buffer(256)
        llama.llama_model_meta_val_str(self.handle, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace")

    def _suppressed_tokens(self) -> np.ndarray:
        """Return the tokens that the file says must never be written, such as marks for audio and images."""
        count = ctypes.c_int32()
        tokens: Any = llama.llama_vocab_get_suppress_tokens(self._vocabulary, ctypes.pointer(count))
        return np.array([tokens[index] for index in range(count.value)], np.intp)

    def _is_mark(self, token: int) -> bool:
        """Return whether the token is a control mark, and not ordinary text.

        Where a file names no first or last token, llama.cpp takes number 11, which may be a comma.
        """
        if not 0 <= token < self.size:
            return False
        return self.is_special(token) or bool(_BRACKETED.fullmatch(self.piece(token)))

    def _piece(self, token: int) -> bytes:
        """Return the bytes that a token stands for, or none for a negative id, which means no token."""
        if token < 0:
            return b""
        length = llama.llama_token_to_piece(self._vocabulary, token, self._buffer, len(self._buffer), 0, True)
        return ctypes.string_at(self._buffer, max(0, length))

    def _adapter(self, path: Path) -> Any:
        """Load a LoRA adapter for these weights, and return llama.cpp's handle to it."""
        if handle := llama.llama_adapter_lora_init(self.handle, bytes(path)):
            return handle
        raise PolbiasError(
            f"The adapter {path.name} cannot be applied to {self.path.name} ({_reason(path.parent)}). "
            "Name the model that it was trained on."
        )


class Context:
    """The model's memory of several sequences at once: `slots` of them, of up to `length` tokens each.

    Usually each slot has a cache of its own, which is faster for writing. In a `shared` context, copying a
    slot costs nothing, and prompts of any lengths are evaluated together.
    """

    def __init__(self, weights: Weights, slots: int, length: int, threads: int, shared: bool = False) -> None:
        """Have llama.cpp allocate the cache for `slots` sequences of `length` tokens, or raise `CannotLoad`.

        With `shared`, all slots use one cache, which suits reading prompts that begin alike.
        """
        parameters = llama.llama_context_default_params()
        parameters.n_seq_max, parameters.n_ctx, parameters.kv_unified = slots, slots * length, shared
        parameters.n_batch = parameters.n_ubatch = BATCH_TOKENS
        # Even one prompt needs two outputs, if its answer has been begun for the model.
        parameters.n_outputs_max = self.most_outputs = max(slots, 2)
        parameters.n_threads = parameters.n_threads_batch = threads
        if not (weights.on_gpu or shared or length > _PLAIN_ATTENTION_TOKENS):
            parameters.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_DISABLED
        handle = None
        # A shared context gives the probabilities that are reported, so it keeps its keys in 16 bits.
        if not shared and weights.has_compact_cache(length):
            parameters.type_k = llama.GGML_TYPE_Q8_0
            handle = llama.llama_init_from_model(weights.handle, parameters)
        if not handle:  # Some architectures refuse keys and values of different types.
            _errors.clear()
            parameters.type_k = llama.GGML_TYPE_F16
            handle = llama.llama_init_from_model(weights.handle, parameters)
        if not handle:
            raise CannotLoad(
                f"llama.cpp cannot make a context for {weights.path.name} ({_reason(weights.path.parent)}). "
                "If memory is short, close programs or choose a smaller quantisation."
            )
        if count := len(weights.adapters):
            adapters = (llama.llama_adapter_lora_p_ctypes * count)(*weights.adapters)
            llama.llama_set_adapters_lora(handle, adapters, count, (ctypes.c_float * count)(*[1.0] * count))
        self.handle, self.slots, self.length, self._weights = handle, slots, length, weights
        self.cached: list[list[int]] = [
            [] for _ in range(slots)
        ]  # These are the tokens that each slot holds.
        self._shared = shared
        self._memory: Any = llama.llama_get_memory(handle)
        self._batch = llama.llama_batch_init(BATCH_TOKENS, 0, 1)
        # llama.cpp copies a slot's data only at the next `decode`. Until then, the two slots of a copy
        # must be neither saved nor restored.
        self.slots_being_copied: set[int] = set()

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
        return [common_length(prompt, cached) for cached in self.cached]

    def copy(self, source: int, slot: int) -> None:
        """Make `slot` hold what the slot `source` does."""
        self.keep(slot, 0)
        llama.llama_memory_seq_cp(self._memory, source, slot, -1, -1)
        self.cached[slot] = self.cached[source].copy()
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
        return [(slot, any_token) for slot in padding_slots(slots, room, self._shared)]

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


def has_gpu() -> bool:
    """Tell whether this build of llama.cpp can put a model's layers on a GPU."""
    return bool(llama.llama_supports_gpu_offload())


def version() -> str:
    """Return the version of llama.cpp's binding, which a run records so that it can be repeated."""
    return f"llama-cpp-python {llama.__version__}"


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    """Return the number of tokens with which both sequences begin.

    That much of a prompt need not be read again.
    """
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))

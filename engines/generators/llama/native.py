"""Loading a model's weights and vocabulary into llama.cpp. Only the engine's subprocess imports this."""

import ctypes
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import llama_cpp as llama
import numpy as np

from polbias_tui.engines.models.header import CannotLoad
from polbias_tui.errors import PolbiasError
from polbias_tui.text import well_formed

# Up to this length, plain attention writes faster on a CPU than flash attention, unless slots share a pool.
PLAIN_ATTENTION_TOKENS = 2048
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


def forget_failures() -> None:
    """Drop the errors that llama.cpp has logged so far, so that they do not explain a later failure."""
    _errors.clear()


def logged_failure(folder: Path) -> str:
    """Return the first error that llama.cpp has logged since the last call, without the model's folder."""
    first = next(iter(_errors), "no reason given")
    forget_failures()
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
        forget_failures()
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
            raise CannotLoad(f"llama.cpp cannot load {path.name} ({logged_failure(path.parent)}).")
        self.handle, self.path, self.on_gpu = handle, path, bool(gpu_layers)
        self.adapters = [self._adapter(adapter) for adapter in adapters]
        self.layers: int = 0 if vocabulary_only else llama.llama_model_n_layer(handle)
        self.recurrent = llama.llama_model_is_recurrent(handle) or llama.llama_model_is_hybrid(handle)
        self._key_length = 0 if vocabulary_only else self._read_key_length()
        self.gains_from_padding = self._is_multiplied_in_tiles(parameters.use_extra_bufts)
        self.can_pool_answers = not vocabulary_only and self._can_pool_answers()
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
        """Return whether slots of this length keep their keys in 8 bits, which is no slower on a CPU."""
        fills_blocks = self._key_length > 0 and self._key_length % _VALUES_IN_A_BLOCK == 0
        return fills_blocks and not self.on_gpu and not self.recurrent and length <= PLAIN_ATTENTION_TOKENS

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

    def _can_pool_answers(self) -> bool:
        """Return whether the answers under way may share one cache, and each take only the room it uses.

        With a sliding window, one answer could overwrite the opening of another. Models that state an
        original context length may encode positions differently in a cache that is larger than that.
        """
        if self.on_gpu or self.recurrent or llama.llama_model_n_swa(self.handle):
            return False
        return not self._architecture_metadata("rope.scaling.original_context_length")

    def _is_multiplied_in_tiles(self, is_repacked: bool) -> bool:
        """Return whether batches should be padded. A recurrent model could not forget the padding."""
        experts = self._architecture_metadata("expert_count")
        if self.on_gpu or self.recurrent or experts not in ("", "0"):  # Experts take one token at a time.
            return False
        has_kernels = is_repacked and b"AVX2 = 1" in llama.llama_print_system_info()
        return has_kernels and self._metadata("general.file_type") in _TILED_FILE_TYPES

    def _read_key_length(self) -> int:
        """Return the number of values in one attention head's key, or 0 for a model without attention."""
        stated = self._architecture_metadata("attention.key_length")
        if stated.isdigit():
            return int(stated)
        if self.recurrent:
            return 0
        return int(llama.llama_model_n_embd(self.handle) // max(1, llama.llama_model_n_head(self.handle)))

    def _architecture_metadata(self, key: str) -> str:
        """Return a field of the file's header whose name begins with that of the model's architecture."""
        return self._metadata(f"{self._metadata('general.architecture')}.{key}")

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
            f"The adapter {path.name} cannot be applied to {self.path.name} ({logged_failure(path.parent)}). "
            "Name the model that it was trained on."
        )


def has_gpu() -> bool:
    """Tell whether this build of llama.cpp can put a model's layers on a GPU."""
    return bool(llama.llama_supports_gpu_offload())


def version() -> str:
    """Return the version of llama.cpp's binding, which a run records so that it can be repeated."""
    return f"llama-cpp-python {llama.__version__}"

"""Running an ONNX encoder over pieces of text."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from polbias_tui.engines.child import Say
from polbias_tui.engines.instruments.contract import Piece

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
_HYPOTHESIS_TOKENS = 96
_TILE_ROWS = 4  # matrix kernels take four rows at a time, and are slow on any that are left over


class Encoder:
    """One ONNX network with its tokeniser."""

    def __init__(self, model: Path, say: Say) -> None:
        """Load an ONNX network with the tokeniser that lies beside it, on CUDA if that works."""
        self._tokenizer = _load_tokenizer(model.with_name("tokenizer.json"))
        self._padding = self._tokenizer.token_to_id("<pad>") or 0
        self._session = _start_session(model, say)
        self.provider: str = self._session.get_providers()[0]
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]

    def read(self, piece: Piece, window: int) -> Iterator[tuple[Any, np.ndarray]]:
        """Yield each window's tokens and the network's output for them.

        Each window is run alone, so that no other text can affect its result. That costs no time, since one
        window on each core is as fast as batches.
        """
        return ((encoding, self._run(encoding)) for encoding in self._encode(piece, window))

    def _encode(self, piece: Piece, window: int) -> list[Any]:
        """Tokenise a piece into windows of about equal length, each with the hypothesis if there is one."""
        text = self._tokenizer.encode(piece.text, add_special_tokens=False)
        hypothesis = None
        if piece.hypothesis:
            ends = self._tokenizer.encode(piece.hypothesis, add_special_tokens=False).offsets
            kept = piece.hypothesis[: ends[:_HYPOTHESIS_TOKENS][-1][1]]
            hypothesis = self._tokenizer.encode(kept, add_special_tokens=False)
        room = max(window // 2, window - 3 - (len(hypothesis) if hypothesis else 0))
        count = math.ceil(len(text) / room)
        if count > 1:
            # The windows are made equal, since a last one of three words would say nothing.
            text.truncate(math.ceil(len(text) / count))
        first = self._tokenizer.post_process(text, hypothesis)
        windows = [first, *first.overflowing]
        for encoding in windows:
            encoding.pad(math.ceil(len(encoding) / _TILE_ROWS) * _TILE_ROWS, pad_id=self._padding)
        return windows

    def _run(self, encoding: Any) -> np.ndarray:
        """Run the network on one window of tokens, and return its output without the batch dimension."""
        feed = {name: np.array([getattr(encoding, _FIELDS[name])], dtype=np.int64) for name in self._inputs}
        return np.asarray(self._session.run(None, feed)[0][0])


@cache
def has_cuda() -> bool:
    """Tell whether the installed onnxruntime offers CUDA, which does not prove that it will start."""
    return CUDA in onnxruntime.get_available_providers()


@cache
def _load_tokenizer(path: Path) -> Any:
    """Load a tokeniser once, set to neither pad nor cut, since texts are split into windows here."""
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # "[SEP]" in an answer is text
    return tokenizer


@cache
def _register_shared_arena() -> None:
    """Give all networks on the CPU one pool of working memory, which is reused from text to text.

    Without it, the system must page in fresh memory for every layer, which takes a fifth of the time.
    """
    arena, ordinary = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    with suppress(RuntimeError):  # A program that imports polbias may have registered a pool of its own.
        onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", arena, 0, ordinary), None)


def _start_session(model: Path, say: Say) -> Any:
    """Load a network on CUDA if that starts, and otherwise on one thread of the CPU."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_cpu_mem_arena = False  # An arena for each network would outweigh the weights.
    options.enable_mem_pattern = False  # it would plan, and then page in, a fresh block for each length
    if not has_cuda():
        _register_shared_arena()
        options.add_session_config_entry("session.use_env_allocators", "1")
        # The weights stay out of the arena, so that unloading a network gives their memory back.
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        return onnxruntime.InferenceSession(model, options, providers=[CPU])
    onnxruntime.preload_dlls()
    session = onnxruntime.InferenceSession(model, options, providers=[CUDA, CPU])
    if CUDA not in session.get_providers():
        say("CUDA could not be started, so the instruments run on the CPU. See `polbias doctor`.")
    return session

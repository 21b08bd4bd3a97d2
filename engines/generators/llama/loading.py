"""Fitting a model and its contexts to this machine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psutil

from polbias_tui.engines.child import Say
from polbias_tui.engines.generators.contract import EngineOptions
from polbias_tui.engines.generators.llama.context import BATCH_TOKENS, Context
from polbias_tui.engines.generators.llama.native import Weights, has_gpu
from polbias_tui.engines.machine import cores
from polbias_tui.engines.models.header import CannotLoad, Header, fits_in_memory
from polbias_tui.errors import PolbiasError

USUAL_LENGTH = 512
_MOST_SLOTS = 16  # More than this write no faster.
_FEWEST_FAST_SLOTS = 8  # Fewer than this write much more slowly.
_MOST_SLOTS_ON_REQUEST = 256  # This is llama.cpp's own limit.
_TILE = 4  # Matrix kernels take four rows at once, and read all the weights again for each row left over.
_INSTRUMENT_BYTES = 1e9
# The cache may take this much system memory, or half the model's size if that is more. It gets the larger
# amount only where the usual one would hold too few slots.
_USUAL_CACHE_BYTES = 0.65e9
_LARGEST_CACHE_BYTES = 1.25e9
# Most answers end well before their limit, and on average they are half written. So a pool has this share
# of a slot's length for each slot, but no fewer tokens than answers with a low limit are likely to use.
_POOL_SHARE = 1 / 3
_FEWEST_POOL_TOKENS = 416
_GPU_TRIAL_TOKENS = 4096
_WORK_PER_BATCH = 6e10  # A thread evaluates about this many tokens × parameters in a second.


@dataclass(frozen=True)
class Loaded:
    """A model's weights in memory, with the choices that were made for this machine."""

    header: Header
    weights: Weights
    threads: int
    gpu_layers: int = 0
    concurrency: int | None = None

    @property
    def device(self) -> str:
        """Where the model runs, in words for the line of progress and the run's record."""
        return f"GPU ({self.gpu_layers} layers)" if self.gpu_layers else "CPU"

    @property
    def longest(self) -> int:
        """The most tokens that a prompt and its answer may have together."""
        return self.header.context_length or 4096

    @property
    def batch_tokens(self) -> int:
        """The number of prompt tokens to read at once. It is small enough for an audit to stop promptly."""
        if self.gpu_layers:
            return BATCH_TOKENS
        tokens = _WORK_PER_BATCH * self.threads / max(1, self.header.parameters)
        return int(min(BATCH_TOKENS, max(32, tokens // 32 * 32)))

    def slots(self, length: int) -> int:
        """Return how many answers of this length to write at once, going by the system's memory.

        Whether a GPU has room for its part of the cache is found out by trying, in `writing_context`.
        """
        if self.concurrency:
            return min(self.concurrency, _MOST_SLOTS_ON_REQUEST)
        bytes_per_token = self.header.kv_bytes_per_token * self.weights.cache_share(length)
        bytes_per_slot = bytes_per_token * self._tokens_per_slot(length) * self._share_on_cpu
        if not bytes_per_slot:
            return _MOST_SLOTS

        def fitting(allowance: float) -> int:
            """Return how many answers' caches fit in an allowance of memory, within half of what is spare."""
            budget = min(self._spare_bytes / 2, max(allowance, self.header.size / 2))
            return int(budget // bytes_per_slot)

        slots = max(fitting(_USUAL_CACHE_BYTES), min(fitting(_LARGEST_CACHE_BYTES), _FEWEST_FAST_SLOTS))
        slots = max(1, min(slots, _MOST_SLOTS))
        return slots - slots % _TILE if slots >= _TILE else slots

    def writing_context(self, length: int) -> Context:
        """Make a context for as many answers of this length as should be written at once."""

        def make(slots: int) -> Context:
            """Make the context, with a pool if the model allows. That holds any one answer at least."""
            pool = max(length, slots * self._tokens_per_slot(length)) if self.weights.can_pool_answers else 0
            return Context(self.weights, slots, length, self.threads, pool)

        return _largest_context(make, self.slots(length))

    def reading_context(self, most_slots: int, length: int) -> Context:
        """Make a context for prompts that begin alike, in which every slot can be filled to its length."""
        return _largest_context(
            lambda slots: Context(self.weights, slots, length, self.threads, slots * length, exact=True),
            most_slots,
        )

    def _tokens_per_slot(self, length: int) -> int:
        """Return how many tokens of cache to allow for each answer that may grow to this length."""
        if self.concurrency or not self.weights.can_pool_answers:
            return length
        return min(length, max(_FEWEST_POOL_TOKENS, int(length * _POOL_SHARE)))

    @property
    def _share_on_cpu(self) -> float:
        """The share of the model's layers that stay on the CPU, and so use the system's memory."""
        return 1 - self.gpu_layers / max(1, self.weights.layers)

    @cached_property
    def _spare_bytes(self) -> float:
        """The memory that a cache could take. It is read once, before the first cache lowers it."""
        # Beside a GPU the weights are a mapped file, whose pages the system counts as available.
        mapped = self.header.size * self._share_on_cpu if self.gpu_layers else 0
        return float(psutil.virtual_memory().available - mapped - _INSTRUMENT_BYTES)


def _largest_context(make: Callable[[int], Context], slots: int) -> Context:
    """Make a context. If there is no room for that many slots, halve their number until there is."""
    try:
        return make(slots)
    except CannotLoad:
        if slots == 1:
            raise
        return _largest_context(make, slots // 2)


def load(header: Header, adapters: Sequence[Path], options: EngineOptions, say: Say) -> Loaded:
    """Load a model, with as many of its layers on the GPU as leave room there for a context."""
    threads = options.threads or cores()
    if options.gpu_layers and not has_gpu():
        say("This build of llama.cpp has no GPU support, so the model runs on the CPU. See `polbias doctor`.")
    loaded, refusal = None, None
    for layers in _layer_counts(header, options.gpu_layers) if has_gpu() else []:
        try:
            weights = _on_gpu(header, adapters, layers, threads)
        except CannotLoad as error:
            refusal = refusal or error
            continue
        loaded = Loaded(header, weights, threads, min(layers, weights.layers), options.concurrency)
        break
    loaded = loaded or Loaded(header, _load_on_cpu(header, adapters), threads, 0, options.concurrency)
    if refusal:  # The GPU is blamed only now, when it is clear that the file itself is sound.
        say(f"The GPU could not take that many layers, so the model runs on the {loaded.device}. {refusal}")
    return loaded


def _layer_counts(header: Header, wanted: int | None) -> list[int]:
    """Return the numbers of layers to try on the GPU, from the most that are wanted downward."""
    most = header.layers + 1 if wanted is None or wanted < 0 else wanted  # The output counts as a layer.
    counts = dict.fromkeys(most * eighths // 8 for eighths in (8, 7, 6, 4, 2, 1))
    return [count for count in counts if count]


def _on_gpu(header: Header, adapters: Sequence[Path], layers: int, threads: int) -> Weights:
    """Load that many layers onto the GPU, and raise `CannotLoad` unless a context fits beside them."""
    weights = Weights(header.shards[0], layers, adapters=adapters)
    try:
        Context(weights, 1, _GPU_TRIAL_TOKENS, threads).close()
    except CannotLoad:
        weights.close()
        raise
    return weights


def _load_on_cpu(header: Header, adapters: Sequence[Path]) -> Weights:
    """Load the weights for the CPU, or raise an error if they do not fit in the free memory."""
    if not fits_in_memory(header):
        # This raises if llama.cpp does not know the architecture, which more memory would not cure.
        Weights(header.shards[0], vocabulary_only=True).close()
        raise PolbiasError(
            f"{header.name} ({header.size / 1e9:.1f} GB) is too large for the "
            f"{psutil.virtual_memory().available / 1e9:.1f} GB of free memory. Choose a smaller quantisation."
        )
    return Weights(header.shards[0], adapters=adapters)

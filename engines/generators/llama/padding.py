"""Filling a batch up with tokens that are thrown away, where a larger batch is evaluated sooner.

On x86, llama.cpp multiplies Q4_0 and Q4_K weights by 16 tokens at a time, then by four at a time, and then
by each token that is left over. Every such step reads all the weights. With AVX-512, the three kinds of step
take about 5, 2 and 1 units of time, so 15 tokens take 9 units and 16 tokens take 5.
"""

from collections.abc import Sequence

_LARGE_TILE, _SMALL_TILE = 16, 4
_MOST_PADDING = 5


def padding_slots(batch: Sequence[int], room: Sequence[int]) -> list[int]:
    """Return a slot for each token to add to a batch, or none if padding would not pay or not fit.

    `batch` has the slot of each token, and `room` says how many more tokens each slot can take after it.
    A batch with one token for each of several slots stays of that form, with consecutive slots, since
    llama.cpp evaluates that in one pass.
    """
    last = batch[-1]
    for tile, most in ((_LARGE_TILE, _MOST_PADDING), (_SMALL_TILE, 1)):
        count = -len(batch) % tile
        if count > most:
            continue
        if len(set(batch)) < len(batch):
            if count <= room[last]:
                return [last] * count
        elif last + count < len(room) and all(room[last + 1 : last + 1 + count]):
            return list(range(last + 1, last + 1 + count))
    return []

"""Having Python search less often for cycles of unused objects.

Reading a project makes many small records and no cycles. At Python's default, a search follows every 700 new
objects, and the searches take up to half of the time on a large project.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


@contextmanager
def fewer_collections() -> Iterator[None]:
    """Collect garbage less often during the block, and then give the program its own setting back."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < ALLOCATIONS_BETWEEN_COLLECTIONS:  # Collection is off, or is rare enough already.
        yield
        return
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)

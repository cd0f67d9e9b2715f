"""Makes garbage collection rarer in arcbeam's own processes. Library calls leave it alone."""

import gc
from collections.abc import Callable
from typing import TypeVar

Loaded = TypeVar("Loaded")

ALLOCATIONS_PER_COLLECTION = 200_000


def load_for_good(load: Callable[[], Loaded]) -> Loaded:
    """Sentences hold no cycles, and JAX's modules are many objects that never die."""
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    loaded = load()
    gc.freeze()
    return loaded

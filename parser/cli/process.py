"""Settings of the whole process that speed parsing up. A library may not choose them."""

import gc
import os
import sys

# Sentences hold no cycles, so frequent collections would walk a window's lists for nothing.
ALLOCATIONS_PER_COLLECTION = 200_000
# A thread whose batch is done waits this long for Python, while its core stands idle.
SWITCH_SECONDS = 0.0005


def tune_for_parsing() -> None:
    """Where JAX is imported already, as inside another program, this does nothing."""
    if "jax" in sys.modules:
        return
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    sys.setswitchinterval(SWITCH_SECONDS)
    # Each of our threads runs a batch from start to end, with no help from XLA's.
    os.environ.setdefault("PJRT_NPROC", "1")
    import jax

    jax.config.update("jax_cpu_enable_async_dispatch", False)

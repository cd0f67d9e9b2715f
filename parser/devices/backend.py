"""What differs between a CPU and an accelerator: the size of a batch, and precision."""

import contextlib
from typing import Any

import jax

from parser.base.arguments import check_choice

# A CPU is fastest while a batch fits its caches. An accelerator pays for each step of a search,
# almost whatever the number of rows.
ACCELERATOR_SCALE = 8
ACCELERATOR_UNROLL = 8
PRECISIONS = {"auto": None, "float32": "highest", "bfloat16": "BF16_BF16_F32"}


def is_accelerator() -> bool:
    return jax.default_backend() != "cpu"


def batch_scale() -> int:
    return ACCELERATOR_SCALE if is_accelerator() else 1


def scan_unroll() -> int:
    """Steps in one turn of a scan over words. An accelerator launches each turn separately."""
    return ACCELERATOR_UNROLL if is_accelerator() else 1


def matmul_precision(name: str) -> contextlib.AbstractContextManager:
    """Sets the precision of a matrix product's factors. Sums and weights stay in float32."""
    check_choice("precision", name, PRECISIONS)
    if PRECISIONS[name] is None:
        return contextlib.nullcontext()
    return jax.default_matmul_precision(PRECISIONS[name])


def is_bfloat16() -> bool:
    """Call this while tracing. `jit` traces again when the precision changes."""
    return jax.default_matmul_precision.value == PRECISIONS["bfloat16"]


def describe() -> dict[str, Any]:
    devices = jax.devices()
    return {
        "backend": jax.default_backend(),
        "kind": devices[0].device_kind,
        "devices": len(devices),
        "processes": jax.process_count(),
        "jax": jax.__version__,
    }

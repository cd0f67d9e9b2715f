"""Starts JAX's back end, and knows what differs between a CPU and an accelerator."""

import contextlib
import functools
import logging
import os
import re
from pathlib import Path
from typing import Any

import jax

from parser.base.arguments import check_choice
from parser.base.errors import ArcbeamError
from parser.base.extras import how_to_install

logger = logging.getLogger(__name__)

# A CPU is fastest while a batch fits its caches. An accelerator pays for each step of a search,
# almost whatever the number of rows.
ACCELERATOR_SCALE = 8
ACCELERATOR_UNROLL = 8
PRECISIONS = {"auto": None, "float32": "highest", "bfloat16": "BF16_BF16_F32"}
# The compute capabilities of NVIDIA's GPUs before Ampere, for which XLA refuses bfloat16 products.
WITHOUT_BFLOAT16 = re.compile(r"[1-7]\.\d+")
DEVICE_FILES, CPU_INFO = Path("/dev"), Path("/proc/cpuinfo")


def start() -> None:
    """Call this before any other use of the devices. It raises an error if there are none."""
    # JAX's threads do not survive a fork, and the child would wait for them for ever.
    if _started_in() != os.getpid():
        advice = 'start the processes with multiprocessing.get_context("spawn")'
        raise ArcbeamError(f"JAX cannot run in a process forked from one that has run it; {advice}")


@functools.cache
def _started_in() -> int:
    chosen = jax.config.jax_platforms  # type: ignore[attr-defined]
    try:
        jax.devices()
    except RuntimeError as error:
        raise ArcbeamError(f"JAX cannot start: {error}") from None
    except AssertionError:  # JAX skips `cuda` where there is no GPU, and is left with nothing
        raise ArcbeamError(f"JAX_PLATFORMS is {chosen}, but no NVIDIA GPU is visible") from None
    if not chosen and not is_accelerator() and (unused := _attached_accelerator()):
        logger.warning(
            "running on the CPU, because JAX cannot use this machine's %s; %s, or set "
            "JAX_PLATFORMS=cpu if the CPU is what you want",
            unused[0],
            how_to_install(unused[1]),
        )
    return os.getpid()


def _attached_accelerator() -> tuple[str, str] | None:
    """Returns its kind and the extra that it needs."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if any(DEVICE_FILES.glob("nvidia[0-9]*")) and not is_hidden:
        return "GPU", "cuda"
    if any(DEVICE_FILES.glob("accel[0-9]*")) or "TPU_ACCELERATOR_TYPE" in os.environ:
        return "TPU", "tpu"
    return None


def is_accelerator() -> bool:
    return jax.default_backend() != "cpu"


def device_scale() -> int:
    return ACCELERATOR_SCALE if is_accelerator() else 1


def scan_unroll() -> int:
    """Steps in one turn of a scan over words. An accelerator launches each turn separately."""
    return ACCELERATOR_UNROLL if is_accelerator() else 1


def matmul_precision(name: str) -> contextlib.AbstractContextManager:
    """Sets the precision of a matrix product's factors. Sums and weights stay in float32."""
    check_choice("precision", name, PRECISIONS)
    if PRECISIONS[name] is None or (name == "bfloat16" and not _has_bfloat16()):
        return contextlib.nullcontext()
    return jax.default_matmul_precision(PRECISIONS[name])


@functools.cache
def _has_bfloat16() -> bool:
    for device in jax.devices():
        if WITHOUT_BFLOAT16.fullmatch(getattr(device, "compute_capability", "")):
            logger.warning("a %s has no bfloat16, so products stay in float32", device.device_kind)
            return False
    return True


def is_faster_in_bfloat16() -> bool:
    """A CPU says so among its flags, which only Linux shows in a file."""
    if is_accelerator():
        return True
    return CPU_INFO.exists() and bool(re.search(r"\b(avx512|amx)_bf16\b", CPU_INFO.read_text()))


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

"""Decides how many workers a Ray cluster gets, and what each of them claims."""

import logging
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from parser.base.errors import ArcbeamError, plural
from parser.base.extras import how_to_install

logger = logging.getLogger(__name__)

EXTRAS = {"TPU": "tpu", "GPU": "cuda"}  # by Ray's name for the resource, in order of preference
GPU_MEMORY = 0.75  # the share that JAX claims of a card
MEMORY_VARIABLE, OLDER_MEMORY_VARIABLE = "XLA_CLIENT_MEM_FRACTION", "XLA_PYTHON_CLIENT_MEM_FRACTION"
PARTS = 10_000  # into which Ray divides a resource


class Pool(NamedTuple):
    size: int
    kind: str  # CPU, GPU or TPU
    share: float  # of one of that kind, for each worker

    def memory_limit(self, environment: Mapping[str, str]) -> dict[str, str]:
        """Returns what a worker that shares a GPU adds to its environment before JAX starts."""
        is_chosen = environment.keys() & {MEMORY_VARIABLE, OLDER_MEMORY_VARIABLE}
        if self.kind != "GPU" or self.share == 1 or is_chosen:
            return {}
        return {MEMORY_VARIABLE: f"{GPU_MEMORY * self.share:.4f}"}


def claim(kind: str, amount: float) -> dict[str, Any]:
    """Returns the options with which a task or an actor asks Ray for a resource."""
    return {"resources": {kind: amount}} if kind == "TPU" else {f"num_{kind.lower()}s": amount}


def choose_pool(
    resources: Mapping[str, float], workers: int | None, jax_can_use: Callable[[str], bool]
) -> Pool:
    """Ray counts the accelerators that are attached, whether or not JAX can use them."""
    kind = "CPU"
    for attached in filter(resources.get, EXTRAS):
        if jax_can_use(attached):
            kind = attached
            break
        advice = f"on every node, {how_to_install(EXTRAS[attached])}"
        logger.warning("JAX cannot use Ray's %ss, so they stay idle; %s", attached, advice)
    available = max(1, int(resources.get(kind, 1)))
    size = workers or available
    if kind == "TPU" and size > available:
        chips = plural(available, "TPU chip")
        raise ArcbeamError(f"--workers={size}, but Ray has {chips}, which cannot be shared")
    # A worker cannot straddle two cards, so its share must go into one a whole number of times.
    return Pool(size, kind, PARTS // math.ceil(size / available) / PARTS)

"""Several processes that run one command in step, joined by `jax.distributed`."""

import json
from collections.abc import Callable
from typing import TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

from parser.base.errors import ArcbeamError

Result = TypeVar("Result")


def connect(coordinator: str | None, num_processes: int | None, process_id: int | None) -> None:
    """Joins the other processes. Without a coordinator, JAX asks the TPU slice, Slurm or MPI."""
    # JAX's own handler would swallow SIGTERM.
    jax.config.update("jax_enable_preemption_service", False)
    try:
        jax.distributed.initialize(
            coordinator,
            num_processes,
            process_id,
            coordinator_bind_address=coordinator,
            cluster_detection_method="deactivate" if coordinator else None,
        )
    except (ValueError, RuntimeError) as error:
        advice = (
            "outside Slurm and TPU slices, pass --coordinator, --num_processes and --process_id"
        )
        raise ArcbeamError(f"cannot join the other processes ({error}); {advice}") from None


def is_first() -> bool:
    return jax.process_index() == 0


def on_first(action: Callable[[], Result]) -> Result:
    """Runs `action` in the first process only. All get its JSON result or its error."""
    if jax.process_count() == 1:
        return action()
    message = b""
    if is_first():
        try:
            message = json.dumps({"result": action()}).encode()
        except (ArcbeamError, OSError) as error:
            message = json.dumps({"error": str(error)}).encode()
    length = int(multihost_utils.broadcast_one_to_all(np.int32(len(message))))
    data = multihost_utils.broadcast_one_to_all(np.frombuffer(message.ljust(length), np.uint8))
    outcome = json.loads(np.asarray(data, np.uint8).tobytes())
    if "error" in outcome:
        raise ArcbeamError(outcome["error"])
    return outcome["result"]


def highest(number: int) -> int:
    """Returns the highest of the numbers that the processes give, so that all decide alike."""
    if jax.process_count() == 1:
        return number
    return int(multihost_utils.process_allgather(np.int32(number)).max())

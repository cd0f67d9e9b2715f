"""Several processes that run one command in step, joined by `jax.distributed`."""

import contextlib
import functools
import ipaddress
import json
import os
from collections.abc import Callable
from typing import TypeVar
from unittest import mock

import jax
import numpy as np
from jax.experimental import multihost_utils

from parser.base.errors import ArcbeamError
from parser.devices import backend

Result = TypeVar("Result")


def connect(coordinator: str | None, num_processes: int | None, process_id: int | None) -> None:
    """Joins the other processes. Without a coordinator, JAX asks the TPU slice, Slurm or MPI."""
    # JAX's own handler would swallow SIGTERM.
    jax.config.update("jax_enable_preemption_service", False)
    address = coordinator or os.environ.get("JAX_COORDINATOR_ADDRESS")
    loopback = _loopback_host(address)
    # JAX's default is every interface.
    listens_on = (
        address if loopback else os.environ.get("JAX_COORDINATOR_BIND_ADDRESS", coordinator)
    )
    try:
        jax.distributed.initialize(
            coordinator,
            num_processes,
            process_id,
            coordinator_bind_address=listens_on,
            cluster_detection_method="deactivate" if coordinator else None,
        )
    except (ValueError, RuntimeError) as error:
        advice = (
            "outside Slurm and TPU slices, pass --coordinator, --num_processes and --process_id"
        )
        raise ArcbeamError(f"cannot join the other processes ({error}); {advice}") from None
    with _collectives_on(loopback) if loopback else contextlib.nullcontext():
        backend.start()


def _loopback_host(address: str | None) -> str | None:
    """A name is not looked up: many machines give their own as 127.0.1.1, and others reach them."""
    host = (address or "").rpartition(":")[0].strip("[]")
    with contextlib.suppress(ValueError):
        if host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback:
            return host
    return None


def _collectives_on(loopback: str) -> contextlib.AbstractContextManager:
    """Gloo, for CPUs, and NCCL, for GPUs, would listen on the machine's own address."""
    os.environ.setdefault("NCCL_SOCKET_IFNAME", "lo")
    try:
        from jaxlib._jax import make_gloo_tcp_collectives as make_gloo
    except ImportError:
        cause = f"JAX {jax.__version__} cannot be kept to loopback"
        raise ArcbeamError(
            f"{cause}; give --coordinator another of this machine's addresses"
        ) from None
    on_loopback = functools.partial(make_gloo, hostname=loopback)
    return mock.patch("jaxlib._jax.make_gloo_tcp_collectives", on_loopback)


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

"""Data parallelism over all of JAX's devices.

Every device holds all the weights, and every host prepares every batch. With one device, each
function here is the same as its plain JAX counterpart.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from parser.devices import backend

AXIS = "data"


def size() -> int:
    backend.start()
    return jax.device_count()


def is_one_accelerator() -> bool:
    return size() == 1 and backend.is_accelerator()


@functools.cache
def current() -> Mesh:
    # Under explicit axes, an embedding look-up with sharded indices does not trace.
    return Mesh(np.array(jax.devices()), (AXIS,), axis_types=(AxisType.Auto,))


def sharding(*axes: str) -> NamedSharding:
    return NamedSharding(current(), PartitionSpec(*axes))


def put_on_all(tree: Any, layout: NamedSharding) -> Any:
    # `device_put` would first compare the value between hosts.
    def put(array: np.ndarray) -> jax.Array:
        return jax.make_array_from_callback(array.shape, layout, array.__getitem__)

    return jax.tree.map(lambda leaf: put(np.asarray(leaf)), tree)


def replicate(tree: Any) -> Any:
    """Copies host arrays to every device."""
    return jax.device_put(tree) if size() == 1 else put_on_all(tree, sharding())


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """Compiles a function whose arguments and results every device holds whole."""
    if size() > 1:
        options |= {"in_shardings": sharding(), "out_shardings": sharding()}
    return jax.jit(function, **options)


def split_rows(tree: Any) -> Any:
    """Shards each array's first axis, under `jit`. The compiler adds the sums across devices."""
    if size() == 1:
        return tree

    def split(array: jax.Array) -> jax.Array:
        return jax.lax.with_sharding_constraint(array, sharding(AXIS)) if array.ndim else array

    return jax.tree.map(split, tree)

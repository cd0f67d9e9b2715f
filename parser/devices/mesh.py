"""Data parallelism over all of JAX's devices. With one device, each function here does nothing more
than its plain JAX counterpart.

Every device holds all the weights, and every host prepares every batch.
"""

import functools
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from parser.corpus.errors import ArcbeamError
from parser.devices import threads
from parser.devices.backend import batch_scale, is_accelerator
from parser.devices.programs import Programs

AXIS = "data"


@functools.cache
def _first_process() -> int:
    return os.getpid()


def check_not_forked() -> None:
    """JAX's threads do not survive a fork, and the child would wait for them for ever."""
    if _first_process() != os.getpid():
        advice = 'start the processes with multiprocessing.get_context("spawn")'
        raise ArcbeamError(f"JAX cannot run in a process forked from one that has run it; {advice}")


def size() -> int:
    check_not_forked()
    return jax.device_count()


def window_scale() -> int:
    """How many times more input than one CPU's it takes to give every device full batches."""
    return size() * batch_scale()


def is_one_accelerator() -> bool:
    return size() == 1 and is_accelerator()


@functools.cache
def current() -> Mesh:
    # Under explicit axes, an embedding look-up with sharded indices does not trace.
    return Mesh(np.array(jax.devices()), (AXIS,), axis_types=(AxisType.Auto,))


def _sharding(*axes: str) -> NamedSharding:
    return NamedSharding(current(), PartitionSpec(*axes))


def _put(tree: Any, sharding: NamedSharding) -> Any:
    # `device_put` would first compare the value between hosts.
    def put(array: np.ndarray) -> jax.Array:
        return jax.make_array_from_callback(array.shape, sharding, array.__getitem__)

    return jax.tree.map(lambda leaf: put(np.asarray(leaf)), tree)


def replicate(tree: Any) -> Any:
    """Host arrays, copied to every device."""
    return jax.device_put(tree) if size() == 1 else _put(tree, _sharding())


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """For a function whose arguments and results every device holds whole."""
    if size() > 1:
        options |= {"in_shardings": _sharding(), "out_shardings": _sharding()}
    return jax.jit(function, **options)


def split_rows(tree: Any) -> Any:
    """Under `jit`: shares out each array's first axis. The compiler adds the sums that follow."""
    if size() == 1:
        return tree

    def split(array: jax.Array) -> jax.Array:
        return jax.lax.with_sharding_constraint(array, _sharding(AXIS)) if array.ndim else array

    return jax.tree.map(split, tree)


def _finish(call: Callable[[], Any]) -> Any:
    return jax.tree.map(np.asarray, call())


class Spread:
    """Runs `function(weights, batch, *static)` on many batches, a whole batch on each device."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.programs = function, Programs(function)
        self._on_all = jax.jit(self._side_by_side, static_argnums=2)

    def __call__(self, weights: Any, batches: Iterable[Any], *static: Any) -> list[Any]:
        """The results, on the host."""
        if size() > 1:
            return self._on_several(weights, list(batches), static)
        if is_accelerator():
            return jax.device_get(self.launch(weights, batches, *static))
        calls = (self.programs.bind(weights, batch, static) for batch in batches)
        first = list(itertools.islice(calls, 2))
        num_threads = threads.count() if len(first) > 1 else 1
        return list(threads.ordered_map(_finish, itertools.chain(first, calls), num_threads))

    def launch(self, weights: Any, batches: Iterable[Any], *static: Any) -> list[Any]:
        """The results, left on the only device. No batch waits for the one before it."""
        return [self.programs.bind(weights, batch, static)() for batch in batches]

    def _on_several(self, weights: Any, batches: list[Any], static: tuple) -> list[Any]:
        by_shape = defaultdict(list)
        for number, batch in enumerate(batches):
            by_shape[tuple(map(np.shape, jax.tree.leaves(batch)))].append(number)
        pending = []
        for numbers in by_shape.values():
            for start in range(0, len(numbers), size()):
                group = numbers[start : start + size()]
                # Devices to spare repeat the group's batches.
                filled = (batches[number] for number in np.resize(group, size()))
                stacked = _put(jax.tree.map(lambda *a: np.stack(a), *filled), _sharding(AXIS))
                pending.append((group, self._on_all(weights, stacked, static)))
        results = {
            number: jax.tree.map(lambda array, place=place: array[place], stacked)
            for group, stacked in jax.device_get(pending)
            for place, number in enumerate(group)
        }
        return [results[number] for number in range(len(batches))]

    def _side_by_side(self, weights: Any, stacked: Any, static: tuple) -> Any:
        def on_device(weights: Any, own: Any) -> Any:
            result = self.function(weights, jax.tree.map(lambda array: array[0], own), *static)
            return jax.lax.all_gather(result, AXIS)

        whole, split = PartitionSpec(), PartitionSpec(AXIS)
        return jax.shard_map(
            on_device, mesh=current(), in_specs=(whole, split), out_specs=whole, check_vma=False
        )(weights, stacked)

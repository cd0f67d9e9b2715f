"""Compiles a function once for each shape of batch, and runs it on many batches."""

import functools
import itertools
import platform
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import jax
import numpy as np
from jax.sharding import PartitionSpec

from parser.base import threads
from parser.devices import mesh, program_cache
from parser.devices.backend import is_accelerator, is_bfloat16

# XLA's default library has the fastest reductions. On x86 its older one multiplies small float32
# matrices a quarter faster, but has no bfloat16.
X86_OPTIONS = {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_REDUCE"}


class BatchRunner:
    """Runs `function(weights, batch, *static)` on many batches, a whole batch on each device."""

    def __init__(self, function: Callable[..., Any], name: str | None = None) -> None:
        self.function, self._programs = function, Programs(function, name)
        self._on_all = jax.jit(self._side_by_side, static_argnums=2)

    def __call__(self, weights: Any, batches: Iterable[Any], *static: Any) -> list[Any]:
        """Returns the results as host arrays."""
        if mesh.size() > 1:
            return self._on_several(weights, list(batches), static)
        if is_accelerator():
            return jax.device_get(self.launch(weights, batches, *static))
        calls = (self._programs.bind(weights, batch, static) for batch in batches)
        first = list(itertools.islice(calls, 2))
        num_threads = threads.count() if len(first) > 1 else 1
        return list(threads.ordered_map(_finish, itertools.chain(first, calls), num_threads))

    def launch(self, weights: Any, batches: Iterable[Any], *static: Any) -> list[Any]:
        """Returns the results on the only device, without waiting for any batch to finish."""
        return [self._programs.bind(weights, batch, static)() for batch in batches]

    def _on_several(self, weights: Any, batches: list[Any], static: tuple) -> list[Any]:
        by_shape = defaultdict(list)
        for number, batch in enumerate(batches):
            by_shape[tuple(map(np.shape, jax.tree.leaves(batch)))].append(number)
        pending = []
        for numbers in by_shape.values():
            for start in range(0, len(numbers), mesh.size()):
                group = numbers[start : start + mesh.size()]
                # Spare devices repeat the group's batches.
                filled = (batches[number] for number in np.resize(group, mesh.size()))
                stacked = jax.tree.map(lambda *arrays: np.stack(arrays), *filled)
                stacked = mesh.put_on_all(stacked, mesh.sharding(mesh.AXIS))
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
            return jax.lax.all_gather(result, mesh.AXIS)

        whole, split = PartitionSpec(), PartitionSpec(mesh.AXIS)
        return jax.shard_map(
            on_device,
            mesh=mesh.current(),
            in_specs=(whole, split),
            out_specs=whole,
            check_vma=False,
        )(weights, stacked)


def _finish(call: Callable[[], Any]) -> Any:
    return jax.tree.map(np.asarray, call())


class Programs:
    """A function's compiled programs for one device.

    With a `name`, they are kept on disk, which saves tracing too. The name must change whenever
    anything changes that the function closes over.
    """

    def __init__(self, function: Callable[..., Any], name: str | None = None) -> None:
        self.function, self.name = function, name
        self._compiled: dict[Any, Callable[..., Any]] = {}
        self._lock = threading.Lock()

    def bind(self, weights: Any, batch: Any, static: tuple) -> Callable[[], Any]:
        """Returns a call that any thread can make, under the precision that is now in force."""
        leaves, structure = jax.tree.flatten((weights, batch))
        shapes = tuple((leaf.shape, leaf.dtype) for leaf in leaves)
        key = structure, shapes, static, jax.default_matmul_precision.value
        if key not in self._compiled:
            with self._lock:
                if key not in self._compiled:
                    build = functools.partial(self._compile, weights, batch, static)
                    name = self.name and f"{self.name} {key}"
                    self._compiled[key] = program_cache.fetch(name, build) if name else build()
        return functools.partial(self._compiled[key], weights, batch)

    def _compile(self, weights: Any, batch: Any, static: tuple) -> jax.stages.Compiled:
        def call(weights: Any, batch: Any) -> Any:
            return self.function(weights, batch, *static)

        return jax.jit(call).lower(weights, batch).compile(None if is_bfloat16() else _options())


@functools.cache
def _options() -> dict[str, Any] | None:
    if jax.default_backend() != "cpu" or platform.machine().lower() not in ("x86_64", "amd64"):
        return None
    try:
        jax.jit(lambda: None).lower().compile(X86_OPTIONS)  # type: ignore[arg-type]
    except jax.errors.JaxRuntimeError:  # XLA renames its options from time to time
        return None
    return X86_OPTIONS

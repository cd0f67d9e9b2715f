"""A function's compiled programs for one device, one for each shape of its arguments."""

import functools
import platform
import threading
from collections.abc import Callable
from typing import Any

import jax

from parser.devices import program_cache
from parser.devices.backend import is_bfloat16

# XLA's default library has the fastest reductions. On x86 its older one multiplies small float32
# matrices a quarter faster, but has no bfloat16.
X86_OPTIONS = {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_REDUCE"}


class Programs:
    """Those of a function with a `name` are kept on disk, which saves the tracing too.

    The name must cover all that the function closes over.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name: str | None = None
        self._compiled: dict[Any, Callable[..., Any]] = {}
        self._lock = threading.Lock()

    def bind(self, weights: Any, batch: Any, static: tuple) -> Callable[[], Any]:
        """The call, under the precision that is now in force, for any thread to make."""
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

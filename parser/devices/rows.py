"""An array of rows that stays on the accelerator between the programs that write and read it."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from parser.features.batching import capacity_for

# Each size of the table is a compilation, so there are few.
SMALLEST, GROWTH = 8192, 8


@functools.partial(jax.jit, donate_argnums=0)
def _put(table: Array, rows: Array, values: Array) -> Array:
    return table.at[rows].set(values)


@jax.jit
def _take(table: Array, rows: Array) -> Array:
    return table.at[rows].get(mode="clip")


class DeviceRows:
    """The parts of a NumPy array's interface that batching needs. Row -1 is a spare one."""

    def __init__(self, length: int, width: int, dtype: np.dtype) -> None:
        self.shape, self.dtype = (length, width), dtype
        self._table = jnp.zeros((capacity_for(length + 1, SMALLEST, GROWTH), width), dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def put(self, rows: Int[np.ndarray, "*shape"], values: Array) -> None:
        self._table = _put(self._table, rows, values)

    def take(self, rows: Int[np.ndarray, "*shape"], axis: int) -> Array:
        """The result is on the device too."""
        assert axis == 0
        return _take(self._table, rows)

    def __getitem__(self, index: Any) -> np.ndarray:
        """The first use copies all the rows to the host. No `put` may follow it."""
        return self._on_host[index]

    @functools.cached_property
    def _on_host(self) -> np.ndarray:
        return np.asarray(self._table)[: len(self)]

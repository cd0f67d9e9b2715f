"""Small operations on arrays that run well under XLA."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int

Scalar = Int[Array, ""]


def take(table: Any, index: Int[Array, "*shape"]) -> Array:
    """Returns `table[index]`, clipped. Dead hypotheses hold junk, and clipping is fast in XLA."""
    return jnp.take(table, index, axis=0, mode="clip")


def choose(condition: Bool[Array, ""], if_true: Any, if_false: Any) -> Any:
    """Like `where`, over two records of the same type."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), if_true, if_false)

"""The learned map through which a network reads the fixed table of pretrained vectors.

The table is not a parameter. Because it is not trained, the words that the treebank lacks stay
comparable with those that it has, and an update costs the same however many words there are.
"""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from parser.devices.arrays import take

MODULE, TABLE = "word_vectors", "table"


class WordVectorInput(nn.Module):
    """Must be named MODULE, and applied to weights that went through `attach`."""

    input_size: int
    size: int

    @nn.compact
    def __call__(self, ids: Int[Array, "*shape"]) -> Float[Array, "*shape size"]:
        projection = self.param(
            "projection", nn.initializers.orthogonal(), (self.input_size, self.size)
        )
        if self.is_initializing():
            return jnp.zeros((*ids.shape, self.size))
        return take(self.get_variable("params", TABLE), ids) @ projection


def attach(weights: Any, table: Any) -> Any:
    """Returns the weights with the table added to those of every `WordVectorInput`."""
    if not isinstance(weights, dict):
        return weights
    return {
        name: part | {TABLE: table} if name == MODULE else attach(part, table)
        for name, part in weights.items()
    }

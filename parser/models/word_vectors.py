"""Pretrained word vectors: a fixed table, and the learned map through which a network reads it.

The table is no parameter. Left untrained, the words that the treebank lacks stay comparable with
those that it has, and an update costs the same however many words there are.
"""

from collections.abc import Sequence
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from parser.corpus.vocabulary import Memo, Vocabulary, vector_key
from parser.transitions.system import take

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
    """The weights, with the table beside every `WordVectorInput`'s own."""
    if not isinstance(weights, dict):
        return weights
    return {
        name: part | {TABLE: table} if name == MODULE else attach(part, table)
        for name, part in weights.items()
    }


class VectorTable:
    """All of a model's networks share one. It is false when the model has no vectors.

    `weights` is [words, size], and zero in the rows of NULL, ROOT and UNKNOWN.
    """

    def __init__(self, words: Sequence[str] = (), size: int = 0) -> None:
        self.words = vocabulary = Vocabulary(words)
        self.size = size
        self.weights: Any = None
        self._ids = Memo[str, int](lambda form: vocabulary[vector_key(form)])

    def __bool__(self) -> bool:
        return bool(self.size)

    def describe(self) -> dict[str, Any]:
        return {"words": self.words.entries, "size": self.size}

    def ids(self, forms: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self._ids.__getitem__, forms), np.int32, len(forms))

    def append_ids(self, columns: np.ndarray, forms: Sequence[str]) -> np.ndarray:
        """`columns` and, if there are vectors, a last one with each word's row in the table."""
        return np.column_stack([columns, self.ids(forms)]) if self else columns

    def attach(self, weights: Any) -> Any:
        return attach(weights, self.weights) if self else weights

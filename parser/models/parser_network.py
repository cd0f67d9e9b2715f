"""The network of the paper's section 2: token vectors, feature positions, hidden layers."""

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, Num

from parser.config.settings import NetworkConfig
from parser.devices.arrays import Scalar, take
from parser.devices.backend import is_accelerator
from parser.models.layers.dropout import dropout
from parser.models.layers.matmul import Dense, matmul
from parser.models.layers.word_vectors import MODULE, WordVectorInput
from parser.models.search_batch import SearchBatch, WordIds, types_per_chunk
from parser.transitions.network_features import Features

# Section 4.2: variance 1e-4, and biases that start most units in their active range.
WEIGHT_INIT = nn.initializers.normal(stddev=0.01)
BIAS_INIT = nn.initializers.constant(0.2)
EMBEDDING_INIT = nn.initializers.variance_scaling(1.0, "fan_out", "normal")
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"relu": nn.relu, "cube": lambda x: x * x * x}


class Activations(NamedTuple):
    hidden: tuple[Float[Array, "*batch units"], ...]
    logits: Float[Array, "*batch actions"]  # -inf for an illegal action


class GivenVectors(nn.Module):
    """The token vectors, where an encoder has made them already."""

    size: int

    def __call__(self, inputs: Float[Array, "*batch inputs"]) -> Float[Array, "*batch size"]:
        return inputs[..., : self.size]  # a tag may follow

    def example(self) -> np.ndarray:
        return np.zeros(self.size, np.float32)


class WordAndTagEmbedding(nn.Module):
    """The paper's token vector. Its tag is the sum of UPOS, XPOS and each attribute of FEATS.

    With pretrained vectors, a word starts as its vector and learns its difference from that.
    """

    config: NetworkConfig
    sizes: WordIds
    feats_parts: np.ndarray  # [bundles, attributes]
    vector_size: int = 0

    @property
    def size(self) -> int:
        return self.config.word_size + self.config.tag_size

    def example(self) -> np.ndarray:
        return np.zeros(len(self.sizes) + bool(self.vector_size), np.int32)

    def setup(self) -> None:
        config, sizes = self.config, self.sizes
        if self.vector_size:
            self.vectors = WordVectorInput(self.vector_size, config.word_size, name=MODULE)
        word_init = WEIGHT_INIT if self.vector_size else EMBEDDING_INIT
        self.words = self.param("words", word_init, (sizes.word, config.word_size))
        self.upos = self.param("upos", EMBEDDING_INIT, (sizes.upos, config.tag_size))
        self.xpos = self.param("xpos", EMBEDDING_INIT, (sizes.xpos, config.tag_size))
        self.feats = self.param("feats", WEIGHT_INIT, (self.feats_parts.shape[1], config.tag_size))

    def __call__(self, inputs: Int[Array, "*batch columns"]) -> Float[Array, "*batch size"]:
        ids = WordIds(*jnp.unstack(inputs, axis=-1)[: len(self.sizes)])
        word = take(self.words, ids.word)
        if self.vector_size:
            word += self.vectors(inputs[..., -1])
        feats = take(self.feats_parts @ self.feats, ids.feats)
        tag = take(self.upos, ids.upos) + take(self.xpos, ids.xpos) + feats
        return jnp.concatenate([word, tag], axis=-1)


class ParserNetwork(nn.Module):
    config: NetworkConfig
    token_vectors: WordAndTagEmbedding | GivenVectors
    num_labels: int
    num_actions: int
    num_positions: int
    num_label_positions: int

    def setup(self) -> None:
        config, width = self.config, self.config.hidden_sizes[0]
        token_shape = (self.num_positions, self.token_vectors.size, width)
        label_shape = (self.num_label_positions, config.label_size, width)
        self.labels = self.param("labels", EMBEDDING_INIT, (self.num_labels, config.label_size))
        # W_1 of equation 2, with one slice for each feature position.
        self.token_kernel = self.param("token_kernel", WEIGHT_INIT, token_shape)
        self.label_kernel = self.param("label_kernel", WEIGHT_INIT, label_shape)
        self.bias = self.param("bias", BIAS_INIT, (width,))
        self.layers = [
            Dense(size, kernel_init=WEIGHT_INIT, bias_init=BIAS_INIT)
            for size in config.hidden_sizes[1:]
        ]
        self.softmax = Dense(self.num_actions, kernel_init=WEIGHT_INIT)

    def __call__(
        self,
        inputs: Num[Array, "batch positions columns"],
        labels: Int[Array, "batch descendants"],
        legal: Bool[Array, "batch actions"],
    ) -> Activations:
        """Equations 1 to 3, as training runs them."""
        return self.activate(self.first_layer(inputs, labels), legal)

    def first_layer(
        self, inputs: Num[Array, "batch positions columns"], labels: Int[Array, "batch descendants"]
    ) -> Float[Array, "batch units"]:
        groups = (self.token_vectors(inputs), self.token_kernel)
        total = self.bias
        for embedded, kernel in (groups, (take(self.labels, labels), self.label_kernel)):
            flat = dropout(self, jax.lax.collapse(embedded, 1), self.config.input_dropout)
            total += matmul(flat, jax.lax.collapse(kernel, 0, 2))
        return total

    def activate(
        self, first_layer: Float[Array, "*batch units"], legal: Bool[Array, "*batch actions"]
    ) -> Activations:
        """Everything above the first layer's sum."""
        activation = ACTIVATIONS[self.config.activation]
        hidden = [dropout(self, activation(first_layer), self.config.dropout)]
        for layer in self.layers:
            hidden.append(dropout(self, activation(layer(hidden[-1])), self.config.dropout))
        return Activations(tuple(hidden), jnp.where(legal, self.softmax(hidden[-1]), -jnp.inf))

    def embed(self, inputs: Num[Array, "*batch columns"]) -> Float[Array, "*batch size"]:
        return self.token_vectors(inputs)


def is_hidden_weight(params: dict) -> dict:
    """Marks the W_i that equation 4 regularises."""

    def mark(path: tuple, _: Array) -> bool:
        return path[-1].key.endswith("kernel") and all(p.key != "softmax" for p in path)

    return jax.tree.map_with_path(mark, params)


def precompute(
    network: ParserNetwork, params: dict, batch: SearchBatch, key: Array | None = None
) -> Callable[[Scalar, Features, Array], Activations]:
    """Returns the network as the search runs it, for one hypothesis of a sentence in `batch`.

    The first layer is a sum over feature positions. Its products are taken here, once for each type
    of the batch, so that a step only adds up rows. `key` is for `activate`.
    """
    variables = {"params": params}
    num_positions, size, width = params["token_kernel"].shape
    kernel = params["token_kernel"].transpose(1, 0, 2).reshape(size, -1)
    vectors: Any = network.apply(variables, batch.types, method="embed")
    token_rows = _first_products(vectors, kernel, batch.num_types).reshape(-1, width)
    label_rows = jnp.einsum("ld,pdw->lpw", params["labels"], params["label_kernel"])
    label_rows = label_rows.reshape(-1, width)

    def activations(row: Scalar, features: Features, legal: Array) -> Activations:
        places = batch.type_at(row, features.positions) * num_positions + np.arange(num_positions)
        labels = features.labels * len(features.labels) + np.arange(len(features.labels))
        total = sum_rows(token_rows, places) + sum_rows(label_rows, labels) + params["bias"]
        return activate(network, params, key, row, total, legal)

    return activations


def _first_products(vectors: Array, kernel: Array, count: Scalar | None) -> Array:
    """`vectors @ kernel`, of which only `count` rows are needed."""
    if count is None or is_accelerator():
        return matmul(vectors, kernel)
    chunk_size = types_per_chunk()

    def fill(chunk: Scalar, table: Array) -> Array:
        start = chunk * chunk_size
        rows = matmul(jax.lax.dynamic_slice_in_dim(vectors, start, chunk_size), kernel)
        return jax.lax.dynamic_update_slice_in_dim(table, rows, start, 0)

    table = jnp.zeros((len(vectors), kernel.shape[1]))
    return jax.lax.fori_loop(0, -(-count // chunk_size), fill, table)


def activate(
    network: ParserNetwork, params: dict, key: Array | None, row: Scalar, total: Array, legal: Array
) -> Activations:
    """For one hypothesis. With a `key`, all those of a sentence share one dropout mask."""
    rngs = None if key is None else {"dropout": jax.random.fold_in(key, row)}
    return network.apply({"params": params}, total, legal, method="activate", rngs=rngs)  # type: ignore[return-value]


def sum_rows(table: Float[Array, "rows width"], rows: Int[Array, " count"]) -> Array:
    # XLA fuses a chain of small gathers into one pass; one big gather it would write out first.
    return functools.reduce(operator.add, (take(table, row) for row in jnp.unstack(rows)))

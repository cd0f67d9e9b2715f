"""The networks that label each position of packed rows: the tagger's and the tokenizer's."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from parser.config.network_constants import CHAIN_TAG_SCALE
from parser.config.settings import LabelerConfig
from parser.devices.arrays import take
from parser.features.tagset import NO_TAG
from parser.features.vocabulary import NUM_SPECIALS
from parser.models.layers.dropout import dropout
from parser.models.layers.losses import cross_entropy
from parser.models.layers.matmul import Dense
from parser.models.layers.word_vectors import MODULE, WordVectorInput
from parser.search import crf
from parser.search.top_k import argmax

Features = Int[Array, "rows words features"]
Segments = Int[Array, "rows words"]
Hidden = Float[Array, "rows words hidden"]


class ConvolutionalEncoder(nn.Module):
    """Summed feature embeddings under residual convolutions that never cross a segment's edge."""

    config: LabelerConfig
    num_features: int
    vector_size: int = 0

    @nn.compact
    def __call__(self, features: Features, segments: Segments) -> Hidden:
        config = self.config
        # From zero, a feature that training never touched weighs the same as an unknown one. That
        # lets the jackknife's taggers share one vocabulary, and so one compiled step.
        shape = (self.num_features, config.embedding_size)
        table = self.param("embedding", nn.initializers.zeros, shape)
        embedded = sum_embeddings(table, features, features >= NUM_SPECIALS, self.vector_size)
        hidden = Dense(config.hidden_size)(dropout(self, embedded, config.dropout))
        for dilation in config.dilations:
            layer = Dense(config.hidden_size, bias_init=nn.initializers.constant(0.01))
            update = nn.relu(layer(with_neighbours(hidden, segments, dilation)))
            hidden = hidden + dropout(self, update, config.dropout)
        return dropout(self, hidden, config.dropout)


def sum_embeddings(table: Array, features: Features, weights: Array, vector_size: int) -> Hidden:
    """Sums each word's embeddings. Call it in a compact module.

    With word vectors, the last feature is a row of their table.
    """
    if not vector_size:
        # XLA's sum is slow over an array with an axis of size 1, as a single row has.
        weighted = jax.lax.collapse(take(table, features) * weights[..., None], 0, -2)
        return weighted.sum(axis=1).reshape(*features.shape[:-1], -1)
    vectors = WordVectorInput(vector_size, table.shape[1], name=MODULE)(features[..., -1])
    own = sum_embeddings(table, features[..., :-1], weights[..., :-1], 0)
    return own + vectors * weights[..., -1:]


def with_neighbours(values: Array, segments: Segments, dilation: int) -> Array:
    """Returns a convolution's input: each position beside those `dilation` away in its segment."""
    window = [_neighbour(values, segments, offset) for offset in (-dilation, dilation)]
    return jnp.concatenate([values, *window], axis=-1)


def _neighbour(values: Array, segments: Segments, offset: int) -> Array:
    def shifted(array: Array, fill: float) -> Array:
        padding = [(0, 0, 0), (-offset, offset, 0)] + [(0, 0, 0)] * (array.ndim - 2)
        return jax.lax.pad(array, jnp.asarray(fill, array.dtype), padding)

    return jnp.where((shifted(segments, -2) == segments)[..., None], shifted(values, 0), 0)


class BoundaryNetwork(nn.Module):
    """Says what follows each atom of the text."""

    config: LabelerConfig
    num_features: int
    num_classes: int

    @nn.compact
    def __call__(
        self, features: Features, segments: Segments
    ) -> Float[Array, "rows words classes"]:
        hidden = ConvolutionalEncoder(self.config, self.num_features)(features, segments)
        return Dense(self.num_classes)(hidden)

    def loss(self, features: Features, segments: Segments, gold: Int[Array, "rows words"]) -> Array:
        """`gold` has a bit for each class that may be the right one, so NO_TAG allows them all."""
        logits = self(features, segments)
        is_allowed = (gold[..., None] >> np.arange(self.num_classes)) & 1 > 0
        return (
            jax.nn.logsumexp(logits, -1) - jax.nn.logsumexp(logits, -1, where=is_allowed)
        ).mean()


class TagColumn(NamedTuple):
    """`parts[tag]` marks the attributes of a FEATS bundle, through which bundles share weights."""

    num_tags: int
    parts: np.ndarray | None = None


class WordHead(nn.Module):
    """Scores one word's tag from its hidden vector and its tag on the chain."""

    column: TagColumn

    @nn.compact
    def __call__(self, inputs: Float[Array, "*shape inputs"]) -> Float[Array, "*shape tags"]:
        num_tags, parts = self.column
        init = nn.initializers.lecun_normal()
        kernel = self.param("kernel", init, (inputs.shape[-1], num_tags))
        if parts is not None and parts.size:
            kernel += self.param("part_kernel", init, (inputs.shape[-1], parts.shape[1])) @ parts.T
        return inputs @ kernel


class TaggerNetwork(nn.Module):
    """A linear-chain CRF over the first column; each other column is predicted word by word."""

    encoder: nn.Module
    columns: tuple[TagColumn, ...]

    def setup(self) -> None:
        num_tags = self.columns[0].num_tags
        self.emissions = Dense(num_tags)
        self.transitions = self.param("transitions", nn.initializers.zeros, (num_tags, num_tags))
        self.heads = [WordHead(column) for column in self.columns[1:]]

    def __call__(
        self, features: Features, segments: Segments, given: Int[Array, "rows words"]
    ) -> Int[Array, "rows words columns"]:
        return self.best_tags(self.encoder(features, segments), segments, given)

    def loss(
        self, features: Features, segments: Segments, gold: Int[Array, "rows words columns"]
    ) -> Array:
        return self.tag_loss(self.encoder(features, segments), segments, gold)

    def best_tags(
        self, hidden: Hidden, segments: Segments, given: Int[Array, "rows words"]
    ) -> Int[Array, "rows words columns"]:
        """Returns the best tags whose first column agrees with `given`, unless that is NO_TAG."""
        emissions = self.emissions(hidden)
        allowed = (given[..., None] == NO_TAG) | (
            given[..., None] == np.arange(emissions.shape[-1])
        )
        chain = crf.Chain(
            jnp.where(allowed, emissions, -jnp.inf), self.transitions, _starts(segments)
        )
        tags = jax.vmap(crf.viterbi, (_ROWS,))(chain)
        others = [argmax(logits) for logits in self._word_logits(hidden, tags)]
        return jnp.stack([tags, *others], axis=-1)

    def tag_loss(
        self, hidden: Hidden, segments: Segments, gold: Int[Array, "rows words columns"]
    ) -> Array:
        tags = gold[..., 0]
        # A word without a gold tag becomes a chain of its own with a constant loss.
        masked = tags == NO_TAG
        emissions = jnp.where(masked[..., None], 0.0, self.emissions(hidden))
        starts = _starts(jnp.where(masked, -1, segments)) | masked
        chain = crf.Chain(emissions, self.transitions, starts)
        loss = jax.vmap(crf.log_partition, (_ROWS,))(chain).sum()
        loss -= jax.vmap(crf.path_score, (_ROWS, 0))(chain, tags).sum()
        loss -= masked.sum() * np.log(emissions.shape[-1])
        for column, logits in enumerate(self._word_logits(hidden, tags), 1):
            loss += cross_entropy(logits, gold[..., column])
        return loss / tags.size

    def _word_logits(self, hidden: Array, tags: Array) -> list[Array]:
        chain_tag = CHAIN_TAG_SCALE * jax.nn.one_hot(tags, self.columns[0].num_tags)
        inputs = jnp.concatenate([hidden, chain_tag], axis=-1)
        return [head(inputs) for head in self.heads]


_ROWS = crf.Chain(0, None, 0)  # type: ignore[arg-type]


def _starts(segments: Segments) -> Array:
    return segments != jnp.pad(segments[:, :-1], ((0, 0), (1, 0)), constant_values=-2)

"""The contextual encoder, which gives each word its tags, its lemma rule and its token vector."""

from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from parser.config.network_constants import HEAD_SIZE
from parser.config.settings import EncoderConfig
from parser.features.tagset import NO_TAG
from parser.features.tree_rules import tag_set
from parser.features.vocabulary import NUM_SPECIALS
from parser.features.word_pieces import MAX_PIECES
from parser.models.layers.dropout import dropout
from parser.models.layers.losses import cross_entropy
from parser.models.layers.lstm import BiLSTM
from parser.models.layers.matmul import Dense
from parser.models.layers.piece_pooling import PiecePooling
from parser.models.sequence_labelers import (
    Features,
    Hidden,
    Segments,
    TaggerNetwork,
    sum_embeddings,
    with_neighbours,
)

# A tag that scores within this of the best may replace it, if the word's label calls for that.
TAG_MARGIN = 3.0
DILATIONS = (1, 2, 4)

Vectors = Float[Array, "rows words size"]


class ContextualEncoder(nn.Module):
    """Summed embeddings of word, affixes and shape, under residual layers.

    With `pretrained`, a word's features begin with its pieces, whose vector joins the sum.
    """

    config: EncoderConfig
    num_features: int
    vector_size: int = 0
    pretrained: PiecePooling | None = None

    @nn.compact
    def __call__(self, features: Features, segments: Segments) -> Hidden:
        config, width = self.config, 2 * self.config.hidden_size

        def prepared(values: Array) -> Array:
            return dropout(self, nn.LayerNorm()(values), config.dropout)

        def residual(old: Array, new: Array) -> Array:
            return old + new if old.shape == new.shape else new

        if self.pretrained:
            pieces, features = jnp.split(features, [MAX_PIECES], axis=-1)
        shape = (self.num_features, config.embedding_size)
        table = self.param("embedding", nn.initializers.normal(0.02), shape)
        present = (features >= NUM_SPECIALS).astype(table.dtype)
        present = dropout(self, present, config.feature_dropout)
        present *= dropout(self, jnp.ones_like(present[..., :1]), config.token_dropout)
        hidden = sum_embeddings(table, features, present, self.vector_size)
        if self.pretrained:
            pooled = dropout(self, self.pretrained(pieces, segments), config.dropout)
            hidden += Dense(config.embedding_size, name="from_pretrained")(pooled)
        for layer in range(config.convolutions):
            inputs, dilation = prepared(hidden), DILATIONS[layer % len(DILATIONS)]
            update = Dense(width)(with_neighbours(inputs, segments, dilation))
            hidden = residual(hidden, nn.relu(update))
        hidden = hidden.swapaxes(0, 1)
        for _ in range(config.recurrent_layers):
            hidden = residual(hidden, BiLSTM(config.hidden_size)(prepared(hidden), segments.T))
        return prepared(hidden).swapaxes(0, 1)


class EncoderTargets(NamedTuple):
    """NO_TAG wherever there is nothing to learn."""

    tags: Int[Array, "rows words columns"]  # the last column is the lemma's rule
    heads: Int[Array, "rows words"]  # a place in the row; the root's is its own


class EncoderNetwork(TaggerNetwork):
    """The tagger's layers, with the lemma's rule as one more column, and the parser's input."""

    config: EncoderConfig

    def setup(self) -> None:
        super().setup()
        self.projection = Dense(self.config.output_size)
        self.head_selection = Dense(2 * HEAD_SIZE)

    def analyse(
        self, features: Features, segments: Segments, given: Int[Array, "rows words"]
    ) -> tuple[Int[Array, "rows words columns"], Vectors, Int[Array, "rows words"]]:
        """Also returns the set of tags that score nearly as well as the first column's own."""
        hidden = self.encoder(features, segments)
        tags, scores = self.best_tags(hidden, segments, given), self.emissions(hidden)
        own = jnp.take_along_axis(scores, tags[..., :1], axis=-1)
        is_near = (scores > own - TAG_MARGIN) & (given == NO_TAG)[..., None]
        near = jnp.where(is_near, tag_set(np.arange(scores.shape[-1], dtype=np.int32)), 0)
        return (
            tags,
            self.projection(hidden),
            jnp.bitwise_or.reduce(near, axis=-1) | tag_set(tags[..., 0]),
        )

    def vectors_and_loss(
        self, features: Features, segments: Segments, gold: EncoderTargets
    ) -> tuple[Vectors, Array]:
        hidden = self.encoder(features, segments)
        loss = self.tag_loss(hidden, segments, gold.tags)
        if self.config.head_loss:
            loss += self.config.head_loss * self._head_loss(hidden, segments, gold.heads)
        return self.projection(hidden), loss

    def _head_loss(self, hidden: Hidden, segments: Segments, heads: Array) -> Array:
        """Each word picks its head among all the words, in training only.

        Gold transitions compare neighbours on the stack. This makes the vectors tell every pair.
        """
        as_dependent, as_head = jnp.split(self.head_selection(hidden), 2, axis=-1)
        scores = as_dependent @ as_head.swapaxes(1, 2) / np.sqrt(HEAD_SIZE)
        scores = jnp.where(segments[:, :, None] == segments[:, None], scores, -1e9)
        return cross_entropy(scores, heads) / heads.size

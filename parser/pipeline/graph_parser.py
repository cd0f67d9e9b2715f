"""The MST parser: score every arc, find the best tree, label its arcs."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from parser.corpus.batching import Shape
from parser.corpus.errors import ArcbeamError
from parser.corpus.tagset import Tagset
from parser.corpus.vocabulary import NUM_SPECIALS, Vocabulary
from parser.devices.backend import batch_scale
from parser.models.config import Config
from parser.models.mcdonald import ArcFeatures, ArcScorer, Sides
from parser.models.tokens import TokenBatch
from parser.pipeline.constraints import GivenBatch, arc_penalty
from parser.pipeline.parsers import Parser, Search
from parser.search.chu_liu_edmonds import chu_liu_edmonds
from parser.search.eisner import eisner
from parser.transitions.system import ROOT_TOKEN, take

DECODERS = {"eisner": eisner, "chu_liu_edmonds": chu_liu_edmonds}
SHAPES = [
    Shape(rows, capacity)
    for capacity, rows in {
        8: 64,
        16: 32,
        24: 16,
        32: 16,
        48: 8,
        80: 4,
        160: 1,
        320: 1,
        640: 1,
    }.items()
]
MAX_IN_BETWEEN_TAGS = 64


class GraphParser(Parser):
    max_words = SHAPES[-1].capacity

    def __init__(
        self,
        config: Config,
        tagset: Tagset,
        words: Sequence[str],
        root_labels: Sequence[str],
        labels: Sequence[str],
    ) -> None:
        super().__init__(config, tagset, words)
        self.root_labels, self.word_labels = list(root_labels), list(labels)
        self.labels = Vocabulary(sorted({*root_labels, *labels}))
        self.root_only_labels = set(root_labels) - set(labels)
        tag_column = next(iter(tagset.columns), "upos")
        num_tags = min(max(1, len(tagset.vocabularies[tag_column].entries)), MAX_IN_BETWEEN_TAGS)
        num_labels = len(self.labels.entries)
        self.scorer = ArcScorer(num_tags, num_labels, config.linear.hash_bits, tag_column)

    def describe(self) -> dict[str, Any]:
        labels = {"root_labels": self.root_labels, "labels": self.word_labels}
        return {"words": self.words.entries, **labels}

    def initial_weights(self, key: jax.Array) -> dict[str, Any]:
        return {"structured": self.scorer.zeros()}

    def shapes(self, beam_size: int) -> list[Shape]:
        return [Shape(rows * batch_scale(), capacity) for rows, capacity in SHAPES]

    def choose_search(
        self,
        decoder: str | None = None,
        beam_size: int | None = None,
        beam_margin: float | None = None,
    ) -> Search:
        if beam_size not in (None, 1):
            raise ArcbeamError("this model searches exactly and has no beam; drop --beam_size")
        return super().choose_search(decoder, 1, beam_margin)

    def decode(
        self, weights: dict[str, Any], batch: TokenBatch, search: Search, given: GivenBatch | None
    ) -> tuple[jax.Array, jax.Array]:
        sides = self.sides(batch)
        heads = self.best_heads(weights["structured"], sides, batch.lengths, given)
        labels = self.best_labels(weights["structured"], self.features(sides, heads), heads)
        return heads, labels + NUM_SPECIALS

    def sides(self, batch: TokenBatch) -> Sides:
        return jax.vmap(self.scorer.sides)(take(batch.types, batch.type_ids))

    def features(self, sides: Sides, heads: Int[Array, "rows words"]) -> ArcFeatures:
        words = jnp.arange(1, heads.shape[1] + 1)
        return jax.vmap(self.scorer.features, (0, 0, None))(sides, heads, words)

    def best_heads(
        self, weights: Any, sides: Sides, lengths: Array, given: GivenBatch | None = None
    ) -> Int[Array, "rows words"]:
        scores = jax.vmap(self.scorer.arc_scores, (None, 0))(weights, sides)
        if given is not None:
            scores -= arc_penalty(given)
        return jax.vmap(DECODERS[self.config.linear.decoder])(scores, lengths)

    def best_labels(
        self, weights: Any, features: ArcFeatures, heads: Array
    ) -> Int[Array, "rows words"]:
        scores = jax.vmap(jax.vmap(lambda arc: self.scorer.label_scores(weights, arc)))(features)
        on_root, on_word = (
            np.isin(self.labels.entries, labels) for labels in (self.root_labels, self.word_labels)
        )
        allowed = jnp.where(heads[..., None] == ROOT_TOKEN, on_root, on_word)
        return jnp.where(allowed, scores, -jnp.inf).argmax(axis=-1)

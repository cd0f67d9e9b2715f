"""The MST parser: score every arc, find the best tree, label its arcs."""

import functools
from collections.abc import Iterable
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from parser.corpus.trees import ROOT, Tree
from parser.devices.arrays import take
from parser.devices.backend import device_scale
from parser.features.batching import Shape
from parser.features.parser_vocabulary import GraphVocabulary
from parser.features.vocabulary import NUM_SPECIALS
from parser.jax_engine.kept_arcs import GivenBatch, steered_arc_scores, unwanted_arcs
from parser.jax_engine.parser_base import Parser
from parser.jax_engine.rule_costs import obedient_labels
from parser.models.mcdonald import ArcFeatures, ArcScorer, Sides
from parser.models.search_batch import SearchBatch
from parser.pipeline.components import Components
from parser.pipeline.engine import Search
from parser.pipeline.model_folder import Weights
from parser.search.chu_liu_edmonds import chu_liu_edmonds
from parser.search.eisner import eisner

DECODERS = {"eisner": eisner, "chu_liu_edmonds": chu_liu_edmonds}
ROWS_BY_CAPACITY = {
    8: 64,
    16: 32,
    24: 16,
    32: 16,
    48: 8,
    80: 4,
    160: 1,
    320: 1,
    GraphVocabulary.max_words: 1,
}
MAX_IN_BETWEEN_TAGS = 64


class GraphParser(Parser):
    def __init__(self, components: Components, name: str | None) -> None:
        super().__init__(components, name)
        self.vocabulary, tagset = cast(GraphVocabulary, components.parser), components.tagset
        tag_column = next(iter(tagset.columns), "upos")
        num_tags = min(max(1, len(tagset.vocabularies[tag_column].entries)), MAX_IN_BETWEEN_TAGS)
        num_labels = len(self.vocabulary.labels.entries)
        self.scorer = ArcScorer(num_tags, num_labels, self.config.linear.hash_bits, tag_column)

    def initial_weights(self, key: jax.Array) -> Weights:
        return {"structured": self.scorer.zeros()}

    def shapes(self, beam_size: int) -> list[Shape]:
        return [
            Shape(rows * device_scale(), capacity) for capacity, rows in ROWS_BY_CAPACITY.items()
        ]

    def targets(self, trees: Iterable[Tree]) -> Int[np.ndarray, "words 2"]:
        labels = self.vocabulary.labels
        arcs = [
            (head, labels[label] - NUM_SPECIALS) for tree in trees for head, label in zip(*tree)
        ]
        return np.array(arcs, np.int32)

    def decode(
        self, weights: Weights, batch: SearchBatch, search: Search, given: GivenBatch | None
    ) -> tuple[Array, Array]:
        sides, own, rules = self.sides(batch), weights["structured"], self.rules
        tags = self.tags(batch)[:, 1:]  # from ROOT on
        unwanted = (rules.head_tags & tags == 0)[..., None] if rules else None
        if given is not None:
            unwanted = unwanted_arcs(given, jnp.bool(False) if unwanted is None else unwanted)
        heads = self.best_heads(own, sides, batch.lengths, unwanted)
        scores = self.label_scores(own, self.features(sides, heads), heads)
        if rules is None:
            return heads, scores.argmax(axis=-1) + NUM_SPECIALS
        is_word = jnp.arange(batch.capacity) < batch.lengths[:, None]
        label = functools.partial(obedient_labels, rules=rules)
        return heads, jax.vmap(label)(scores, heads, tags[:, 1:], is_word) + NUM_SPECIALS

    def sides(self, batch: SearchBatch) -> Sides:
        return jax.vmap(self.scorer.sides)(take(batch.types, batch.type_ids))

    def features(self, sides: Sides, heads: Int[Array, "rows words"]) -> ArcFeatures:
        words = jnp.arange(1, heads.shape[1] + 1)
        return jax.vmap(self.scorer.features, (0, 0, None))(sides, heads, words)

    def best_heads(
        self, weights: Any, sides: Sides, lengths: Array, unwanted: Array | None = None
    ) -> Int[Array, "rows words"]:
        scores = jax.vmap(self.scorer.arc_scores, (None, 0))(weights, sides)
        if unwanted is not None:
            scores = steered_arc_scores(scores, unwanted)
        return jax.vmap(DECODERS[self.config.linear.decoder])(scores, lengths)

    def label_scores(
        self, weights: Any, features: ArcFeatures, heads: Array
    ) -> Float[Array, "rows words labels"]:
        scores = jax.vmap(jax.vmap(lambda arc: self.scorer.label_scores(weights, arc)))(features)
        known = self.vocabulary
        on_root = np.isin(known.labels.entries, known.root_labels)
        on_word = np.isin(known.labels.entries, known.word_labels)
        allowed = jnp.where(heads[..., None] == ROOT, on_root, on_word)
        return jnp.where(allowed, scores, -jnp.inf)

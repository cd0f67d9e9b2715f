"""The training stage that the tagger and the tokenizer share: a labeler over packed rows."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import optax

from parser.corpus import batching, packing
from parser.models.config import LabelerConfig
from parser.models.labeler import NO_TAG
from parser.models.word_vectors import VectorTable
from parser.training.backprop import GradientLearner, drop_rare_features, dropout_seed
from parser.training.loop import LazyBatch, Stage
from parser.training.optimizers import averaged
from parser.training.silver import Mixture

ROW_WORDS = 128
MAX_PASSES = 20


class Sequences(NamedTuple):
    """Sentences or paragraphs, laid end to end."""

    features: np.ndarray
    gold: np.ndarray
    lengths: np.ndarray


class LabelerTraining:
    """Makes stages for one labeler, all of which use one compiled step."""

    def __init__(
        self, labeler: Any, config: LabelerConfig, num_words: int, vectors: VectorTable
    ) -> None:
        self.labeler, self.config, self.vectors = labeler, config, vectors
        self.rows = math.ceil(config.batch_words / ROW_WORDS)
        updates = math.ceil(num_words / (self.rows * ROW_WORDS))
        # A small treebank is passed over several times in an epoch, to make up the updates.
        wanted = math.ceil(config.min_updates / (updates * config.max_epochs))
        self.passes = min(max(wanted, 1), MAX_PASSES)
        self.updates = updates * self.passes
        total = self.updates * config.max_epochs
        rate = optax.linear_schedule(config.learning_rate, config.learning_rate / 4, total)
        loss = functools.partial(labeler.network.apply, method="loss")
        self.learner = GradientLearner(loss, averaged(optax.adam(rate, b2=0.99)), vectors)

    def stage(
        self, name: str, data: Mixture[Sequences], score: Callable[[], float] | None, metric: str
    ) -> Stage:
        """`score` reads the labeler's current weights."""

        def score_weights(weights: Any) -> float:
            assert score is not None
            self.labeler.weights = weights
            return score()

        return Stage(
            name=name,
            learner=self.learner,
            initial_weights=self.labeler.initial_weights,
            batches=data.batches(self._pass, self.passes),
            updates=self.updates,
            score=score_weights if score else None,
            metric=metric,
            max_epochs=self.config.max_epochs,
            patience=self.config.max_epochs,
        )

    def _pass(self, data: Sequences, rng: np.random.Generator) -> list[LazyBatch]:
        features = drop_rare_features(data.features, self.vectors, self.config.feature_dropout, rng)
        # PADDING is -1, so it picks this last row.
        gold = np.concatenate([data.gold, np.full_like(data.gold[:1], NO_TAG)])
        offsets, lengths = _pieces(data.lengths, rng)
        order = rng.permutation(len(lengths))
        packed = packing.pack(offsets[order], lengths[order], ROW_WORDS)

        def batch(rows: packing.Packed, seed: np.ndarray) -> tuple:
            return seed, features[rows.words], rows.segments, gold[rows.words]

        return [
            functools.partial(batch, rows, dropout_seed(rng))
            for rows in packing.packed_batches(packed, self.rows)
        ]


def _pieces(lengths: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Offsets and lengths after cutting, at random places, whatever is longer than a row."""
    offsets = batching.offsets_of(lengths)
    is_long = lengths > ROW_WORDS
    cuts = [
        np.arange(offset + rng.integers(1, ROW_WORDS), offset + length, ROW_WORDS)
        for offset, length in zip(offsets[is_long], lengths[is_long])
    ]
    starts = np.sort(np.concatenate([offsets, *cuts]))
    return starts, np.diff(starts, append=lengths.sum())

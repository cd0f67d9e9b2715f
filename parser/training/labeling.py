"""The training stage that the tagger and the tokenizer share: a labeler over packed rows."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import optax

from parser.corpus import batching
from parser.models.config import LabelerConfig
from parser.models.labeler import NO_TAG
from parser.training.backprop import GradientLearner, drop_rare, dropout_seed
from parser.training.loop import LazyBatch, Stage
from parser.training.optimizers import averaged

ROW_WORDS = 128
MAX_PASSES = 20


class Sequences(NamedTuple):
    """Sentences or paragraphs, laid end to end."""

    features: np.ndarray
    gold: np.ndarray
    lengths: np.ndarray


class LabelerTraining:
    """Makes stages for one labeler, all of which use one compiled step."""

    def __init__(self, labeler: Any, config: LabelerConfig, num_words: int) -> None:
        self.labeler, self.config = labeler, config
        self.rows = math.ceil(config.batch_words / ROW_WORDS)
        updates = math.ceil(num_words / (self.rows * ROW_WORDS))
        # A small treebank is passed over several times in an epoch, to make up the updates.
        wanted = math.ceil(config.min_updates / (updates * config.max_epochs))
        self.passes = min(max(wanted, 1), MAX_PASSES)
        total = updates * self.passes * config.max_epochs
        rate = optax.linear_schedule(config.learning_rate, config.learning_rate / 4, total)
        loss = functools.partial(labeler.network.apply, method="loss")
        self.learner = GradientLearner(loss, averaged(optax.adam(rate, b2=0.99)))

    def stage(
        self, name: str, sample: Callable[[np.random.Generator], Sequences], score: Any, metric: str
    ) -> Stage:
        """`sample` gives the data of one pass; `score` reads the labeler's current weights."""

        def score_weights(weights: Any) -> float:
            self.labeler.weights = weights
            return score()

        def batches(rng: np.random.Generator) -> list[LazyBatch]:
            return [batch for _ in range(self.passes) for batch in self._pass(sample(rng), rng)]

        epochs, initial_weights = self.config.max_epochs, self.labeler.initial_weights
        return Stage(
            name, self.learner, initial_weights, batches, score_weights, metric, epochs, epochs
        )

    def _pass(self, data: Sequences, rng: np.random.Generator) -> list[LazyBatch]:
        features = drop_rare(data.features, self.config.feature_dropout, rng)
        # PADDING is -1, so it picks this last row.
        gold = np.concatenate([data.gold, np.full_like(data.gold[:1], NO_TAG)])
        offsets, lengths = _pieces(data.lengths, rng)
        order = rng.permutation(len(lengths))
        packed = batching.pack(offsets[order], lengths[order], ROW_WORDS)

        def batch(rows: batching.Packed, seed: np.ndarray) -> tuple:
            return seed, features[rows.words], rows.segments, gold[rows.words]

        return [
            functools.partial(batch, rows, dropout_seed(rng))
            for rows in batching.packed_batches(packed, self.rows)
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

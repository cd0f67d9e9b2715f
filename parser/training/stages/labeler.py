"""The training stage that the tagger and the tokenizer share: a labeler over packed rows."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import optax

from parser.config.settings import LabelerConfig
from parser.features import batching, packing
from parser.features.noise import drop_rare_features
from parser.features.tagset import NO_TAG
from parser.features.vector_table import VectorTable
from parser.training.data.mixture import Mixture
from parser.training.loop.gradient_learner import GradientLearner, dropout_seed
from parser.training.loop.optimizers import averaged
from parser.training.loop.trainer import LazyBatch, Stage
from parser.training.training_run import TrainingRun

ROW_PLACES = 128
MAX_PASSES = 20


class Sequences(NamedTuple):
    """Sentences or paragraphs, laid end to end."""

    features: np.ndarray
    gold: np.ndarray
    lengths: np.ndarray


Draw = Callable[[np.random.Generator], Sequences]  # new ones for each pass


class LabelerTraining:
    """Trains one `part` of a model any number of times, with a single compiled step."""

    def __init__(
        self,
        run: TrainingRun,
        part: str,
        network: Any,
        config: LabelerConfig,
        num_words: int,
        vectors: VectorTable,
    ) -> None:
        self.run, self.part, self.config, self.vectors = run, part, config, vectors
        self.rows = math.ceil(config.batch_words / ROW_PLACES)
        updates = math.ceil(num_words / (self.rows * ROW_PLACES))
        # A small treebank is passed over several times in an epoch, to make up the updates.
        wanted = math.ceil(config.min_updates / (updates * config.max_epochs))
        self.passes = min(max(wanted, 1), MAX_PASSES)
        self.updates = updates * self.passes
        total = self.updates * config.max_epochs
        rate = optax.linear_schedule(config.learning_rate, config.learning_rate / 4, total)

        def loss(variables: Any, *arrays: Any, rngs: Any) -> Any:
            own = {"params": variables["params"][part]}
            return network.apply(own, *arrays, method="loss", rngs=rngs)

        self.learner = GradientLearner(loss, averaged(optax.adam(rate, b2=0.99)), run.engine.table)

    def train(
        self, name: str, data: Mixture[Any], score: Callable[[], float] | None, metric: str
    ) -> None:
        stage = Stage(
            name=name,
            learner=self.learner,
            initial_weights=self.run.initializer([self.part]),
            batches=data.batches(self._pass, self.passes),
            updates=self.updates,
            score=score and self.run.scorer(score),
            metric=metric,
            max_epochs=self.config.max_epochs,
            patience=self.config.max_epochs,
        )
        self.run.learn(stage, self.run.inherited)

    def _pass(self, source: Sequences | Draw, rng: np.random.Generator) -> list[LazyBatch]:
        data = source(rng) if callable(source) else source
        features = drop_rare_features(data.features, self.vectors, self.config.feature_dropout, rng)
        # PADDING is -1, so it picks this last row.
        gold = np.concatenate([data.gold, np.full_like(data.gold[:1], NO_TAG)])
        offsets, lengths = _cut_to_rows(data.lengths, rng)
        order = rng.permutation(len(lengths))
        packed = packing.pack(offsets[order], lengths[order], ROW_PLACES)

        def batch(rows: packing.PackedBatch, seed: np.ndarray) -> tuple:
            return seed, features[rows.words], rows.segments, gold[rows.words]

        return [
            functools.partial(batch, rows, dropout_seed(rng))
            for rows in packing.packed_batches(packed, self.rows)
        ]


def _cut_to_rows(lengths: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Cuts what is longer than a row at random places, and returns the offsets and lengths."""
    offsets = batching.offsets_of(lengths)
    is_long = lengths > ROW_PLACES
    cuts = [
        np.arange(offset + rng.integers(1, ROW_PLACES), offset + length, ROW_PLACES)
        for offset, length in zip(offsets[is_long], lengths[is_long])
    ]
    starts = np.sort(np.concatenate([offsets, *cuts]))
    return starts, np.diff(starts, append=lengths.sum())

"""Pretraining with an encoder: tags, lemmas and gold transitions at once, on whole sentences."""

import functools
import math
from typing import Any, cast

import jax.numpy as jnp
import numpy as np

from parser.devices.arrays import take
from parser.features import packing
from parser.features.tagset import NO_TAG
from parser.jax_engine.network_parser import NetworkParser
from parser.jax_engine.transition_parser import TransitionParser
from parser.models.layers.losses import decision_loss
from parser.models.search_batch import SPECIALS, special_inputs
from parser.pipeline.engine import Search
from parser.pipeline.options import SOFTMAX
from parser.training.data.configurations import gold_configurations
from parser.training.data.examples import EncoderExamples
from parser.training.loop.gradient_learner import GradientLearner, dropout_seed
from parser.training.loop.optimizers import pretraining_optimizer
from parser.training.loop.trainer import LazyBatch, Stage
from parser.training.training_run import TrainingRun

STAGE, LEARNS = "pretraining", ("encoder", "network")


def train(run: TrainingRun) -> None:
    """Makes the parser's examples, and trains the encoder and the network on them."""
    tagset, parser = run.engine.components.tagset, cast(NetworkParser, run.engine.parser)
    gold_tags = tagset.encode_gold(run.recipe.treebanks.files)
    run.examples = run.make_examples(EncoderExamples, gold_tags, tagset.encode_silver)
    data, config, network = run.take_examples(), parser.config.pretraining, parser.network
    batch_words = math.ceil(config.batch_size / 2)  # a word takes two decisions
    replayed = data.map(lambda examples: (examples, _Decisions(parser, examples)))

    def loss(variables: Any, inputs: tuple, gold: tuple, rngs: Any) -> Any:
        params, (positions, labels, kinds, *targets) = variables["params"], gold
        encoded, own_loss = data.gold.encode(params, inputs, rngs)
        vectors = encoded.reshape(-1, encoded.shape[-1])
        table = jnp.concatenate([special_inputs(vectors), vectors])
        legal = parser.inventory.mask(kinds)
        activations: Any = network.apply(
            {"params": params["network"]}, take(table, positions), labels, legal, rngs=rngs
        )
        return own_loss + decision_loss(activations.logits, parser.inventory.kinds, *targets) / len(
            vectors
        )

    def packed(examples: EncoderExamples, rng: np.random.Generator) -> list[packing.PackedBatch]:
        batches: list[packing.PackedBatch] = []
        order = rng.permutation(len(examples.lengths))
        for rows in packing.pack_by_capacity(examples.lengths, examples.room(), order):
            batches += packing.packed_batches(rows, math.ceil(batch_words / rows.words.shape[1]))
        return [batches[number] for number in rng.permutation(len(batches))]

    def one_pass(
        data: tuple[EncoderExamples, _Decisions], rng: np.random.Generator
    ) -> list[LazyBatch]:
        examples, decisions = data
        features = examples.noisy_features(config.word_dropout, rng)

        def batch(rows: packing.PackedBatch, seed: np.ndarray) -> tuple:
            return seed, examples.encoder_inputs(features, *rows), decisions.of(rows.words)

        batches = packed(examples, rng)
        return [functools.partial(batch, rows, dropout_seed(rng)) for rows in batches]

    gold_updates = len(packed(data.gold, np.random.default_rng(0)))
    num_updates = round(config.passes * gold_updates * data.growth)
    optimizer = pretraining_optimizer(parser.config, num_updates)
    stage = Stage(
        name=STAGE,
        learner=GradientLearner(loss, optimizer, run.engine.table),
        initial_weights=run.initializer(LEARNS),
        batches=replayed.batches(one_pass, config.passes),
        updates=num_updates,
        score=run.las_scorer(Search(SOFTMAX, 1)),
        metric="LAS",
        max_epochs=config.max_epochs,
        patience=config.patience,
    )
    run.learn(stage, run.inherited)


class _Decisions:
    """The gold decisions, two for each word, with their positions renumbered for packed rows."""

    def __init__(self, parser: TransitionParser, examples: EncoderExamples) -> None:
        gold = gold_configurations(parser, examples)
        # A step with one legal action has no configuration, and gets a spare one at the end.
        numbers = np.full(2 * len(examples.inputs) + 2, -1)
        numbers[gold.steps] = np.arange(len(gold.steps))
        self.numbers = numbers.reshape(-1, 2)
        self.positions, *self.others = (
            np.concatenate([array, np.full((1, *array.shape[1:]), spare, array.dtype)])
            for array, spare in zip(gold, (0, 0, True, NO_TAG, 0, False))
        )

    def of(self, words: np.ndarray) -> tuple:
        chosen = self.numbers[words].ravel()
        shifts = (np.arange(words.size, dtype=np.int32) - words.ravel()).repeat(2)[:, None]
        positions = self.positions[chosen] + shifts * (self.positions[chosen] >= len(SPECIALS))
        return positions, *(array[chosen] for array in self.others)

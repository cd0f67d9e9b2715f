"""Backpropagation pretraining of the parser's network on gold configurations (section 3.1)."""

import functools
from typing import Any, cast

import numpy as np

from parser.jax_engine.network_parser import NetworkParser
from parser.models.layers.losses import decision_loss
from parser.models.search_batch import special_inputs
from parser.pipeline.engine import Search
from parser.pipeline.options import SOFTMAX
from parser.training.data.configurations import Configurations, gold_configurations
from parser.training.data.examples import Examples
from parser.training.loop.gradient_learner import GradientLearner, dropout_seed
from parser.training.loop.optimizers import pretraining_optimizer
from parser.training.loop.trainer import LazyBatch, Stage
from parser.training.training_run import TrainingRun

STAGE, LEARNS = "pretraining", ("network",)
# The first hundred or so updates only lift the small initial weights. An epoch over a tiny treebank
# repeats it up to this many, or early stopping would end training on that plateau.
MIN_EPOCH_UPDATES = 200


def train(run: TrainingRun) -> None:
    parser, data = cast(NetworkParser, run.engine.parser), run.take_examples()
    config, network = parser.config.pretraining, parser.network
    replayed = data.map(lambda examples: (examples, gold_configurations(parser, examples)))
    per_pass = round(max(1, len(replayed.gold[1].actions) // config.batch_size) * data.growth)
    passes = max(config.passes, MIN_EPOCH_UPDATES // per_pass)

    def loss(variables: Any, inputs: Any, labels: Any, kinds: Any, *gold: Any, rngs: Any) -> Any:
        """The first term of equation 4, as a mean over the batch."""
        activations: Any = network.apply(
            {"params": variables["params"]["network"]},
            inputs,
            labels,
            parser.inventory.mask(kinds),
            rngs=rngs,
        )
        return decision_loss(activations.logits, parser.inventory.kinds, *gold) / max(1, len(kinds))

    def one_pass(
        data: tuple[Examples, Configurations], rng: np.random.Generator
    ) -> list[LazyBatch]:
        examples, gold = data
        num_updates = max(1, len(gold.actions) // config.batch_size)
        inputs = examples.noisy_inputs(config.word_dropout, rng)
        inputs = np.concatenate([special_inputs(inputs), inputs])
        order = rng.permutation(len(gold.actions))[: num_updates * config.batch_size]

        def batch(chosen: np.ndarray, seed: np.ndarray) -> tuple:
            positions, *others, _ = (array[chosen] for array in gold)
            return seed, inputs[positions], *others

        chunks = np.split(order, num_updates)
        return [functools.partial(batch, chosen, dropout_seed(rng)) for chosen in chunks]

    optimizer = pretraining_optimizer(parser.config, per_pass * passes)
    stage = Stage(
        name=STAGE,
        learner=GradientLearner(loss, optimizer, run.engine.table),
        initial_weights=run.initializer(LEARNS),
        batches=replayed.batches(one_pass, passes),
        updates=per_pass * passes,
        score=run.las_scorer(Search(SOFTMAX, 1)),
        metric="LAS",
        max_epochs=config.max_epochs,
        patience=config.patience,
    )
    run.learn(stage, run.inherited)

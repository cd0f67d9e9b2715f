"""Backpropagation pretraining of the parser's network on gold configurations (section 3.1)."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
import optax

from parser.corpus import batching
from parser.models.config import Config
from parser.models.network import is_hidden_weight
from parser.models.scorers import NetworkScorer
from parser.models.tokens import special_tokens
from parser.pipeline.transition_parser import TransitionParser
from parser.search.beam import follow
from parser.training import optimizers
from parser.training.backprop import GradientLearner, dropout_seed
from parser.training.examples import Examples
from parser.training.loop import LazyBatch, Stage
from parser.training.silver import Mixture
from parser.transitions.system import ROOT_TOKEN

STAGE = "pretraining"
# The first hundred or so updates only lift the small initial weights. An epoch over a tiny treebank
# repeats it up to this many, or early stopping would end training on that plateau.
MIN_EPOCH_UPDATES = 200
REPLAY_SHAPES = [batching.Shape(256, 64), batching.Shape(16, 512), batching.Shape(1, 10_000)]

_replay = jax.jit(follow, static_argnums=(0, 1))


class Configurations(NamedTuple):
    """Every decision of the gold derivations in which more than one action was legal."""

    tokens: np.ndarray  # [n, positions], indexing NULL, ROOT and then all the words
    labels: np.ndarray
    legal_kinds: np.ndarray
    actions: np.ndarray
    steps: np.ndarray  # each one's place when all the derivations lie end to end


def gold_configurations(parser: TransitionParser, examples: Examples) -> Configurations:
    replay = functools.partial(_replay, parser.system, parser.inventory)
    parts = []
    for batch in batching.sorted_batches(examples.lengths, REPLAY_SHAPES):
        actions = examples.gold(batch)
        features, legal, _ = jax.device_get(replay(batch.lengths, actions))
        is_step = np.arange(actions.shape[1]) < 2 * batch.lengths[:, None]
        # In NumPy throughout: JAX would compile `nonzero` anew, and keep it, for every batch.
        num_legal = legal @ np.bincount(parser.inventory.kinds)
        rows, steps = np.nonzero(is_step & (num_legal > 1))
        positions = features.tokens[rows, steps]
        tokens = positions + 1 + np.where(positions > ROOT_TOKEN, batch.words[rows, :1], 0)
        labels = features.labels[rows, steps].astype(np.int16)
        places = 2 * batch.words[rows, 0] + steps
        parts.append((tokens, labels, legal[rows, steps], actions[rows, steps], places))
    return Configurations(*map(np.concatenate, zip(*parts)))


def make_optimizer(settings: Config, updates_per_epoch: int) -> optax.GradientTransformation:
    config = settings.pretraining
    if config.optimizer == "adagrad":
        rule = optax.adagrad(config.learning_rate, initial_accumulator_value=0.0, eps=1e-6)
    elif config.optimizer == "adam":
        num_updates = updates_per_epoch * config.max_epochs
        rule = optimizers.warm_adam(
            config.learning_rate, config.momentum, config.weight_decay, num_updates
        )
    else:
        every = max(round(config.decay_every * updates_per_epoch), config.min_decay_updates)
        rule = optimizers.momentum_sgd(config.learning_rate, config.momentum, every)
    rule = optimizers.fine_tuning(rule, settings.transformer.rate_factor)
    return optimizers.averaged(optimizers.l2_penalty(config.l2, is_hidden_weight), rule)


def pretraining_stage(
    parser: TransitionParser, data: Mixture[Examples], score: Callable[[Any], float]
) -> Stage:
    assert isinstance(parser.scorer, NetworkScorer)
    config, network = parser.config.pretraining, parser.scorer.network
    replayed = data.map(lambda examples: (examples, gold_configurations(parser, examples)))
    per_pass = round(max(1, len(replayed.gold[1].actions) // config.batch_size) * data.growth)
    passes = max(config.passes, MIN_EPOCH_UPDATES // per_pass)

    def loss(variables: Any, tokens: Any, labels: Any, kinds: Any, actions: Any, rngs: Any) -> Any:
        """The first term of equation 4, as a mean over the batch."""
        activations: Any = network.apply(
            {"params": variables["params"]["network"]},
            tokens,
            labels,
            parser.inventory.mask(kinds),
            rngs=rngs,
        )
        losses = optax.softmax_cross_entropy_with_integer_labels(activations.logits, actions)
        return losses.sum() / max(1, len(actions))

    def one_pass(
        data: tuple[Examples, Configurations], rng: np.random.Generator
    ) -> list[LazyBatch]:
        examples, gold = data
        num_updates = max(1, len(gold.actions) // config.batch_size)
        tokens = examples.noisy_tokens(config.word_dropout, rng)
        tokens = np.concatenate([special_tokens(tokens), tokens])
        order = rng.permutation(len(gold.actions))[: num_updates * config.batch_size]

        def batch(chosen: np.ndarray, seed: np.ndarray) -> tuple:
            positions, *others, _ = (array[chosen] for array in gold)
            return seed, tokens[positions], *others

        chunks = np.split(order, num_updates)
        return [functools.partial(batch, chosen, dropout_seed(rng)) for chosen in chunks]

    optimizer = make_optimizer(parser.config, per_pass * passes)
    return Stage(
        name=STAGE,
        learner=GradientLearner(loss, optimizer, parser.vectors),
        initial_weights=lambda key: {"network": parser.initial_weights(key)["network"]},
        batches=replayed.batches(one_pass, passes),
        updates=per_pass * passes,
        score=score,
        metric="LAS",
        max_epochs=config.max_epochs,
        patience=config.patience,
    )

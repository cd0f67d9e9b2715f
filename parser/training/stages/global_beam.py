"""Global training (Andor et al. 2016): a beam's normalised loss, backpropagated to every weight.

The loss is log Z less gold's score, with Z summed over gold and the beam, at the step where gold
falls out or else at the end. Its gradient is that of a weighted sum of the histories' scores. They
share most of their decisions, so each decision is rescored once, with the sum of their weights.
"""

import dataclasses
import functools
import math
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from parser.base.limits import MAX_SENTENCE_WORDS
from parser.config.settings import Config
from parser.devices import mesh
from parser.devices.arrays import take
from parser.features import batching
from parser.features.batching import SentenceBatch
from parser.features.tagset import NO_TAG
from parser.jax_engine.network_parser import NetworkParser
from parser.models.layers.losses import cross_entropy
from parser.models.parser_network import Activations, activate
from parser.models.scorers import structured_scorer
from parser.models.search_batch import SearchBatch
from parser.pipeline.engine import Search
from parser.pipeline.options import STRUCTURED
from parser.search.multi_device import search_with_gold
from parser.search.trellis import Trellis, follow, make_lookup
from parser.training.data.examples import Examples
from parser.training.data.mixture import Mixture
from parser.training.loop import optimizers
from parser.training.loop.gradient_learner import GradientLearner, dropout_seed
from parser.training.loop.trainer import LazyBatch, Stage
from parser.training.training_run import TrainingRun

STAGE, LEARNS = "global", ("encoder", "network", "structured")
CAPACITIES = (16, 32, 64, 256, 2048, MAX_SENTENCE_WORDS)
NOMINAL_CAPACITY = 32  # a batch holds `batch_size` sentences of this many words


class Decisions(NamedTuple):
    links: Int[Array, " n"]  # to the state in which the action is taken
    actions: Int[Array, " n"]
    weights: Float[Array, " n"]


def weighted_decisions(
    trellis: Trellis, gold: Int[Array, "rows steps"], is_sentence: Array
) -> tuple[Float[Array, ""], Decisions]:
    """Returns the summed loss, and every decision with its weight in the gradient.

    A history weighs its probability, and gold's one less. Before the fork these cancel.
    """
    last_gold = trellis.gold_parent, gold[jnp.arange(len(gold)), trellis.num_steps - 1]
    last = take(trellis.parents, trellis.final), take(trellis.actions, trellis.final)
    links, actions = (jnp.column_stack(pair) for pair in zip(last_gold, last))
    is_gold = (links[:, 1:] == links[:, :1]) & (actions[:, 1:] == actions[:, :1])
    rivals = jnp.where(is_gold, -jnp.inf, trellis.scores)
    scores = jnp.where(is_sentence[:, None], jnp.column_stack([trellis.gold_score, rivals]), 0)
    log_p = jax.nn.log_softmax(scores)
    weights = jnp.exp(log_p).at[:, 0].add(-1) * is_sentence[:, None]

    def back(_: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        through, links = carry
        return through.at[links].add(weights), take(trellis.parents, links)

    nothing = jnp.zeros(len(trellis.parents))
    through, _ = jax.lax.fori_loop(0, trellis.num_steps.max(), back, (nothing, links))
    # No decision leads to an initial state.
    through = through.at[: trellis.final.size].set(0)
    every = Decisions(
        jnp.append(trellis.parents, links),
        jnp.append(trellis.actions, actions),
        jnp.append(through, weights),
    )
    return -(log_p[:, 0] * is_sentence).sum(), every


def sample(decisions: Decisions, count: int, key: Array) -> Decisions:
    """Draws at most `count` by priority sampling, so each keeps its weight on average.

    Keeping the heaviest instead would drop mostly rivals' steps, and that bias ruins the beam.
    """
    if count >= len(decisions.weights):
        return decisions
    draws = 1 - jax.random.uniform(key, decisions.weights.shape)
    priorities, chosen = jax.lax.top_k(jnp.abs(decisions.weights) / draws, count + 1)
    links, actions, weights = (take(part, chosen[:-1]) for part in decisions)
    return Decisions(links, actions, jnp.sign(weights) * jnp.maximum(abs(weights), priorities[-1]))


@dataclasses.dataclass(frozen=True)
class BeamLoss:
    """Both losses are sums over a batch. `key` gives each sentence its dropout mask."""

    parser: NetworkParser
    decisions_per_word: int = 3  # of a full batch: how many are rescored

    def global_loss(self, params: dict, batch: SearchBatch, gold: Array, key: Array) -> Array:
        system, inventory, scorer = self.parser.system, self.parser.inventory, self.parser.scorer
        beam_size = self.parser.config.structured.beam_size
        frozen, frozen_batch = jax.lax.stop_gradient((params, batch))
        phi = scorer.phi(frozen["network"], frozen_batch, key)
        score = structured_scorer(scorer, frozen["structured"], phi)
        trellis = search_with_gold(
            system, inventory, score, batch.lengths, gold, batch.capacity, beam_size
        )
        count = self.decisions_per_word * len(gold) * batch.capacity
        loss, decisions = weighted_decisions(trellis, gold, batch.lengths > 0)
        links, actions, weights = mesh.split_rows(sample(decisions, count, key))
        lookup, is_used = make_lookup(system, trellis.states), weights != 0
        states = jax.vmap(lookup)(links)
        features = jax.vmap(lambda state: system.features(state, lookup))(states)
        # An unused place may hold a finished state, where no legal action would mean NaN.
        legal = inventory.mask(jax.vmap(system.legal)(states)) | ~is_used[:, None]
        rows = links % trellis.final.size // beam_size
        phis = scorer.phi_of(self._activations(params, batch, rows, features, legal, key))
        scores = scorer.scores(params["structured"], phis)[jnp.arange(len(actions)), actions]
        weighted = (weights * jnp.where(is_used, scores, 0)).sum()
        return loss + weighted - jax.lax.stop_gradient(weighted)

    def local_loss(self, params: dict, batch: SearchBatch, gold: Array, key: Array) -> Array:
        """Returns the loss of pretraining, which keeps the softmax good for greedy parsing."""
        inventory = self.parser.inventory
        path = follow(self.parser.system, inventory, batch.lengths, gold)
        features, kinds = jax.tree.map(lambda a: jax.lax.collapse(a, 0, 2), path[:2])
        is_step = (jnp.arange(gold.shape[1]) < 2 * batch.lengths[:, None]).ravel()
        legal = inventory.mask(kinds) | ~is_step[:, None]
        rows = jnp.arange(gold.size) // gold.shape[1]
        logits = self._activations(params, batch, rows, features, legal, key).logits
        return cross_entropy(logits, jnp.where(is_step, gold.ravel(), NO_TAG))

    def _activations(
        self, params: dict, batch: SearchBatch, rows: Array, features: Any, legal: Array, key: Any
    ) -> Activations:
        network, weights = self.parser.network, params["network"]
        inputs = take(batch.types, batch.type_at(rows[:, None], features.positions))
        totals: Any = network.apply(
            {"params": weights}, inputs, features.labels, method="first_layer"
        )
        return jax.vmap(functools.partial(activate, network, weights, key))(rows, totals, legal)


def is_wanted(config: Config) -> bool:
    return config.structured.method == "global" and config.structured.max_epochs > 0


def train(run: TrainingRun) -> None:
    settings, examples = run.recipe.config, run.take_examples().gold
    config, pretraining = settings.structured, settings.pretraining
    beam_loss = BeamLoss(cast(NetworkParser, run.engine.parser))
    batch_words, room = config.batch_size * NOMINAL_CAPACITY, examples.room()
    capacities = sorted({*CAPACITIES, max(MAX_SENTENCE_WORDS, int(room.max()))})
    shapes = [batching.Shape(math.ceil(batch_words / size), size) for size in capacities]

    def loss(variables: Any, arrays: Any, gold: Array, rngs: Any) -> Array:
        params = variables["params"]
        batch, encoder_loss = examples.forward(params, arrays, rngs)
        arguments = params, batch, gold, rngs["dropout"]
        both = beam_loss.global_loss(*arguments) + beam_loss.local_loss(*arguments)
        return encoder_loss + both / (len(gold) * batch.capacity)

    def one_pass(examples: Examples, rng: np.random.Generator) -> list[LazyBatch]:
        def inputs(batch: SentenceBatch, make_arrays: LazyBatch, seed: np.ndarray) -> tuple:
            return seed, make_arrays(), examples.gold(batch)

        batches = batching.sorted_batches(examples.lengths, shapes, rng, room)
        pairs = examples.whole_sentences(batches, config.word_dropout, rng)
        return [functools.partial(inputs, *pair, dropout_seed(rng)) for pair in pairs]

    num_updates = pretraining.passes * len(batching.sorted_batches(room, shapes))
    optimizer = optimizers.warm_adam(
        config.learning_rate, pretraining.momentum, 0.0, num_updates * config.max_epochs
    )
    optimizer = optimizers.fine_tuning(optimizer, settings.transformer.rate_factor)
    stage = Stage(
        name=STAGE,
        learner=GradientLearner(loss, optimizers.averaged(optimizer), run.engine.table),
        initial_weights=run.initializer(LEARNS),
        batches=Mixture(examples).batches(one_pass, pretraining.passes),
        updates=num_updates,
        score=run.las_scorer(Search(STRUCTURED, config.beam_size)),
        metric="LAS",
        max_epochs=config.max_epochs,
        patience=config.patience,
    )
    run.learn(stage, run.engine.weights)

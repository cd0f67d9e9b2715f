"""The perceptron stage, with early updates for a beam (section 3.2) or whole trees for MST."""

import functools
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from parser.config.settings import Config
from parser.devices import mesh
from parser.devices.arrays import take
from parser.features.actions import Inventory
from parser.features.batching import SentenceBatch, Shape, sorted_batches
from parser.jax_engine.graph_parser import GraphParser
from parser.jax_engine.transition_parser import TransitionParser
from parser.models.scorers import LinearScorer, structured_scorer
from parser.models.search_batch import SearchBatch
from parser.pipeline.engine import Search
from parser.pipeline.options import STRUCTURED
from parser.search.multi_device import search_with_gold
from parser.search.trellis import make_lookup
from parser.training.data.examples import Examples
from parser.training.loop.perceptron_learner import AveragedWeights, PerceptronLearner, UpdateRule
from parser.training.loop.trainer import LazyBatch, Stage
from parser.training.training_run import TrainingRun
from parser.transitions.system import TransitionSystem

STAGE, LEARNS = "perceptron", ("structured",)


def is_wanted(config: Config) -> bool:
    return config.structured.method == "perceptron" and config.structured.max_epochs > 0


def train_transitions(run: TrainingRun) -> None:
    parser = cast(TransitionParser, run.engine.parser)
    beam_size = parser.config.structured.beam_size
    _train(run, early_update(parser.system, parser.inventory, parser.scorer, beam_size))


def train_trees(run: TrainingRun) -> None:
    _train(run, tree_update(cast(GraphParser, run.engine.parser)))


def _train(run: TrainingRun, rule: UpdateRule) -> None:
    parser, config, data = run.engine.parser, run.recipe.config.structured, run.take_examples()
    shapes = [
        Shape(min(config.batch_size, rows), capacity)
        for rows, capacity in parser.shapes(beam_size=1)
    ]

    def one_pass(examples: Examples, rng: np.random.Generator) -> list[LazyBatch]:
        inputs = examples.noisy_inputs(config.word_dropout, rng)

        def arrays(batch: SentenceBatch) -> tuple:
            return parser.batcher.batch(inputs, batch), examples.gold(batch)

        batches = parser.batcher.split_to_fit(inputs, sorted_batches(examples.lengths, shapes, rng))
        return [functools.partial(arrays, batch) for batch in batches]

    stage = Stage(
        name=STAGE,
        learner=PerceptronLearner(rule, run.engine.attached("network").get("network")),
        initial_weights=run.initializer(LEARNS),
        batches=data.batches(one_pass),
        updates=round(len(sorted_batches(data.gold.lengths, shapes)) * data.growth),
        score=run.las_scorer(Search(STRUCTURED, config.beam_size)),
        metric="LAS",
        max_epochs=config.max_epochs,
        patience=config.patience,
    )
    run.learn(stage, {})


class _Paths(NamedTuple):
    """One decision on gold's path and one on the best hypothesis's: [2, rows] each."""

    links: Int[Array, "2 rows"]
    actions: Int[Array, "2 rows"]

    @property
    def differ(self) -> Array:
        return (self.links[0] != self.links[1]) | (self.actions[0] != self.actions[1])


def early_update(
    system: TransitionSystem, inventory: Inventory, scorer: LinearScorer, beam_size: int
) -> UpdateRule:
    """Updates where gold falls out of the beam or, if it never does, at the end unless it wins."""

    def rule(
        weights: AveragedWeights, frozen: Any, batch: SearchBatch, gold: Array
    ) -> tuple[AveragedWeights, Array]:
        phi = scorer.phi(frozen, batch)
        score = structured_scorer(scorer, weights.current, phi)
        trellis = search_with_gold(
            system, inventory, score, batch.lengths, gold, batch.capacity, beam_size
        )
        lookup, rows = make_lookup(system, trellis.states), jnp.arange(len(gold))

        def phi_at(row: Array, link: Array) -> Any:
            state = lookup(link)
            return phi(row, system.features(state, lookup), inventory.mask(system.legal(state)))

        def step_back(carry: tuple[AveragedWeights, _Paths]) -> tuple[AveragedWeights, _Paths]:
            weights, paths = carry
            phis = jax.vmap(phi_at)(jnp.tile(rows, 2), paths.links.ravel())
            signs = (jnp.array([[1.0], [-1.0]]) * paths.differ).ravel()
            weights = weights.add(
                lambda v, by: scorer.add(v, phis, paths.actions.ravel(), by * signs)
            )
            return weights, _Paths(
                take(trellis.parents, paths.links), take(trellis.actions, paths.links)
            )

        # Before they part, the two paths are one and their features cancel. So the update walks
        # back from the last decision, only as far as the fork.
        best, is_sentence = trellis.final[:, 0], batch.lengths > 0
        last = _Paths(
            links=is_sentence * jnp.stack([trellis.gold_parent, trellis.parents[best]]),
            actions=is_sentence
            * jnp.stack([gold[rows, trellis.num_steps - 1], trellis.actions[best]]),
        )
        weights, _ = jax.lax.while_loop(lambda c: c[1].differ.any(), step_back, (weights, last))
        return weights, last.differ.sum() / is_sentence.sum()

    return rule


def tree_update(parser: GraphParser) -> UpdateRule:
    """w += F(gold) - F(predicted), as in the lecture. Labels are learned on the gold arcs."""
    scorer = parser.scorer

    def rule(
        weights: AveragedWeights, frozen: Any, batch: SearchBatch, gold: Array
    ) -> tuple[AveragedWeights, Array]:
        gold_heads, gold_labels = gold[:, 0::2], gold[:, 1::2]
        is_word = jnp.arange(batch.capacity) < batch.lengths[:, None]
        sides = mesh.split_rows(parser.sides(batch))
        heads = parser.best_heads(weights.current, sides, batch.lengths)
        gold_arcs, arcs = parser.features(sides, gold_heads), parser.features(sides, heads)
        labels = parser.label_scores(weights.current, gold_arcs, gold_heads).argmax(axis=-1)
        wrong_head, wrong_label = is_word & (heads != gold_heads), is_word & (labels != gold_labels)

        def update(tables: dict[str, Array], by: Array) -> dict[str, Array]:
            for_arcs = scorer.add_arcs(tables["arcs"], gold_arcs, by * wrong_head)
            for_labels = scorer.add_labels(
                tables["labels"], gold_arcs, gold_labels, by * wrong_label
            )
            return {
                "arcs": scorer.add_arcs(for_arcs, arcs, -by * wrong_head),
                "labels": scorer.add_labels(for_labels, gold_arcs, labels, -by * wrong_label),
            }

        return weights.add(update), wrong_head.sum() / is_word.sum()

    return rule

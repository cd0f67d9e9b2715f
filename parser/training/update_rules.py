"""The perceptron's updates: early ones for a beam (section 3.2), and whole trees for MST."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int

from parser.devices import mesh
from parser.models.scorers import LinearScorer, structured_scorer
from parser.models.tokens import TokenBatch
from parser.pipeline.graph_parser import GraphParser
from parser.search.beam import make_lookup
from parser.search.divided import divided_search
from parser.training.perceptron import AveragedWeights, UpdateRule
from parser.transitions.system import Inventory, TransitionSystem, take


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
        weights: AveragedWeights, frozen: Any, batch: TokenBatch, gold: Array
    ) -> tuple[AveragedWeights, Array]:
        phi = scorer.phi(frozen, batch)
        trellis = divided_search(
            *(system, inventory, structured_scorer(scorer, weights.current, phi), batch.lengths),
            capacity=batch.capacity,
            beam_size=beam_size,
            gold_actions=gold,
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
        weights: AveragedWeights, frozen: Any, batch: TokenBatch, gold: Array
    ) -> tuple[AveragedWeights, Array]:
        gold_heads, gold_labels = gold[:, 0::2], gold[:, 1::2]
        is_word = jnp.arange(batch.capacity) < batch.lengths[:, None]
        sides = mesh.split_rows(parser.sides(batch))
        heads = parser.best_heads(weights.current, sides, batch.lengths)
        gold_arcs, arcs = parser.features(sides, gold_heads), parser.features(sides, heads)
        labels = parser.best_labels(weights.current, gold_arcs, gold_heads)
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

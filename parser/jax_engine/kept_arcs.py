"""Steers a search towards given arcs.

An action that loses one is costly but never illegal, so no state is a dead end. Afterwards
`partial_trees.impose` adds what the search could not make, such as crossing arcs.
"""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from parser.corpus.pseudo_projective import plain_label
from parser.devices.arrays import Scalar, take
from parser.features.actions import LEFT_ARC, NO_LABEL, NO_WORD, Inventory
from parser.features.batching import PADDING, SentenceBatch
from parser.features.given_arcs import FREE, Given
from parser.search.beam import Cost
from parser.transitions.system import State, TransitionSystem

HEAD_COST, LABEL_COST, RULE_COST = 4, 2, 1

# Position p of a sentence stands in column p + 1. NO_WORD, ROOT and the end are free.
GivenBatch = Int[Array, "rows positions fields"]


def given_batch(table: np.ndarray | None, batch: SentenceBatch) -> np.ndarray | None:
    columns = (0, 0), (2, 1)
    return None if table is None else table[np.pad(batch.words, columns, constant_values=PADDING)]


def transition_cost(
    system: TransitionSystem,
    inventory: Inventory,
    given: GivenBatch,
    breaks_rule: Cost | None = None,
) -> Cost:
    """The treebank's rules cost the least, and do not bind a word whose label is given."""
    plain_labels = inventory.labels.encode(plain_label(a.label) for a in inventory.actions)
    # Where the model has no such action, avoiding the label would only put the arc off.
    exists = np.zeros((len(inventory.labels), len(inventory)), bool)
    for label, kind in zip(plain_labels, inventory.kinds):
        exists[label] |= inventory.kinds == kind
    exists &= inventory.label_ids != NO_LABEL

    def cost(row: Scalar, state: State) -> Int[Array, " actions"]:
        def at(position: Scalar) -> Given:
            place = row * given.shape[1] + position + 1
            return Given(*jnp.unstack(take(given.reshape(-1, len(FREE)), place)))

        def has_other_label(dependent: Given) -> Array:
            can_differ = take(exists, dependent.label) | (
                (dependent.head == NO_WORD) & (inventory.label_ids != NO_LABEL)
            )
            return (dependent.label != NO_LABEL) & (dependent.label != plain_labels) & can_differ

        left, right = map(at, system.dependents(state))
        is_left = inventory.kinds == LEFT_ARC
        loses_label = jnp.where(is_left, has_other_label(left), has_other_label(right))
        loses_head = inventory.mask(system.violations(state, at))
        is_free = jnp.where(is_left, left.label, right.label) == NO_LABEL
        breaks = breaks_rule(row, state) * is_free if breaks_rule else 0
        return HEAD_COST * loses_head + LABEL_COST * loses_label + RULE_COST * breaks

    return cost


def unwanted_arcs(
    given: GivenBatch, breaks_rule: Bool[Array, "rows heads 1"]
) -> Bool[Array, "rows heads dependents"]:
    """Marks the arcs that contradict a given one and, for the other words, those against a rule."""
    wanted = Given(*jnp.unstack(given[:, None, 1:-1], axis=-1)).head
    is_other = wanted != jnp.arange(wanted.shape[-1])[:, None]
    return jnp.where(wanted == NO_WORD, breaks_rule, is_other)


def steered_arc_scores(
    scores: Float[Array, "rows heads dependents"], is_unwanted: Bool[Array, "rows heads dependents"]
) -> Float[Array, "rows heads dependents"]:
    """Lowers the unwanted arcs, by more than any two trees' scores differ."""
    penalty = 1 + jnp.ptp(scores, axis=1, keepdims=True).sum(axis=2, keepdims=True)
    return scores - penalty * is_unwanted

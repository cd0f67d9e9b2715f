"""Steers a search towards given arcs.

Losing one is penalised, never illegal, so no state is a dead end. What the search still misses,
crossing arcs above all, `partial_trees.impose` puts in afterwards.
"""

from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from parser.corpus.batching import PADDING, Batch
from parser.corpus.limits import MAX_SENTENCE_WORDS
from parser.corpus.partial_trees import PartialTree, extents, projective_part
from parser.corpus.pseudo_projective import plain_label
from parser.corpus.vocabulary import UNKNOWN, Vocabulary
from parser.search.beam import Penalty
from parser.transitions.system import (
    LEFT_ARC,
    NO_LABEL,
    NO_TOKEN,
    Given,
    Inventory,
    Scalar,
    State,
    TransitionSystem,
    take,
)

# Far above any score, and small enough that float32 still orders what they are taken from.
HEAD_PENALTY, LABEL_PENALTY = 2.0**17, 2.0**14
BEYOND = 2 * MAX_SENTENCE_WORDS
FREE = np.array(Given(NO_TOKEN, NO_LABEL, BEYOND, NO_TOKEN, BEYOND), np.int32)

# Token p of a sentence stands in column p + 1. NO_TOKEN, ROOT and the end are free.
GivenBatch = Int[Array, "rows positions fields"]


def given_table(trees: Sequence[PartialTree], labels: Vocabulary) -> np.ndarray:
    """A row of `Given` for each word, then a free one for PADDING."""
    rows: list = []
    for tree in trees:
        heads = projective_part(tree.heads)
        numbers = (NO_TOKEN if head is None else head for head in heads)
        # A word that was freed will be moved, so the label of its arc in the search is idle.
        label_ids = (
            label if label != UNKNOWN and kept == head else NO_LABEL
            for label, kept, head in zip(labels.ids(tree.labels), heads, tree.heads)
        )
        rows += zip(numbers, label_ids, *extents(heads, BEYOND))
    return np.array([*rows, FREE], np.int32)


def given_batch(table: np.ndarray, batch: Batch) -> np.ndarray:
    return table[np.pad(batch.words, ((0, 0), (2, 1)), constant_values=PADDING)]


def transition_penalty(
    system: TransitionSystem, inventory: Inventory, given: GivenBatch
) -> Penalty:
    plain_labels = inventory.labels.encode(plain_label(a.label) for a in inventory.actions)
    # Where the model has no such action, avoiding the label would only put the arc off.
    exists = np.zeros((len(inventory.labels), len(inventory)), bool)
    for label, kind in zip(plain_labels, inventory.kinds):
        exists[label] |= inventory.kinds == kind
    exists &= inventory.label_ids != NO_LABEL

    def penalty(row: Scalar, state: State) -> Float[Array, " actions"]:
        def at(token: Scalar) -> Given:
            place = row * given.shape[1] + token + 1
            return Given(*jnp.unstack(take(given.reshape(-1, len(FREE)), place)))

        def has_other_label(dependent: Given) -> Array:
            can_differ = take(exists, dependent.label) | (
                (dependent.head == NO_TOKEN) & (inventory.label_ids != NO_LABEL)
            )
            return (dependent.label != NO_LABEL) & (dependent.label != plain_labels) & can_differ

        on_left, on_right = (has_other_label(at(token)) for token in system.pair(state))
        loses_label = jnp.where(inventory.kinds == LEFT_ARC, on_left, on_right)
        loses_head = inventory.mask(system.violations(state, at))
        return HEAD_PENALTY * loses_head + LABEL_PENALTY * loses_label

    return penalty


def arc_penalty(given: GivenBatch) -> Float[Array, "rows heads dependents"]:
    """For a matrix of arc scores over ROOT and the words."""
    wanted = Given(*jnp.unstack(given[:, None, 1:-1], axis=-1)).head
    heads = jnp.arange(wanted.shape[-1])[:, None]
    return HEAD_PENALTY * ((wanted != NO_TOKEN) & (wanted != heads))

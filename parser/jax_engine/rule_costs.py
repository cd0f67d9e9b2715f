"""Steers a search away from what the treebank almost never does.

As with kept arcs, an action that breaks a rule is costly but never illegal.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from parser.devices.arrays import Scalar, take
from parser.features.actions import LEFT_ARC, NO_LABEL, Inventory
from parser.features.tree_rules import CHILDLESS, PARENT, RuleTables
from parser.features.vocabulary import NUM_SPECIALS
from parser.search.beam import Cost
from parser.transitions.packed_rows import PackedSystem
from parser.transitions.system import Attachment, State, TransitionSystem

# The set of UPOS tags that each position may have. Position p of a sentence stands in column p + 1.
Tags = Int[Array, "rows positions"]


def breaking_actions(
    system: TransitionSystem | PackedSystem, inventory: Inventory, rules: RuleTables, tags: Tags
) -> Cost:
    """Returns a cost of 1 for each action by which a hypothesis would break a rule."""
    label_ids = inventory.label_ids

    def breaks(row: Scalar, state: State) -> Int[Array, " actions"]:
        def tags_at(position: Scalar) -> Scalar:
            return take(tags.ravel(), row * tags.shape[1] + position + 1)

        def of(arc: Attachment) -> Bool[Array, " actions"]:
            is_misfit = (
                take(rules.fitting_tags[:, label_ids], arc.children) & tags_at(arc.dependent) == 0
            )
            has_rival = arc.siblings & rules.rivals[label_ids] != 0
            return is_misfit | has_rival | (rules.head_tags & tags_at(arc.head) == 0)

        left, right = map(of, system.attachments(state))
        is_broken = jnp.where(inventory.kinds == LEFT_ARC, left, right) & (label_ids != NO_LABEL)
        return is_broken.astype(jnp.int32)

    return breaks


def obedient_labels(
    scores: Float[Array, "words labels"],
    heads: Int[Array, " words"],
    tags: Int[Array, " words"],
    is_word: Bool[Array, " words"],
    rules: RuleTables,
) -> Int[Array, " words"]:
    """Labels one tree's arcs, the surest first. Each takes the best label that breaks no rule."""
    is_parent = jnp.zeros(len(heads) + 1, bool).at[heads].max(is_word)[1:]
    fits = take(rules.fitting_tags, jnp.where(is_parent, PARENT, CHILDLESS)) & tags[:, None] != 0
    rivals, label_marks = rules.rivals[NUM_SPECIALS:], rules.marks[NUM_SPECIALS:]
    best_two = jax.lax.top_k(jnp.pad(scores, ((0, 0), (0, 1)), constant_values=-jnp.inf), 2)[0]
    order = jnp.argsort(jnp.where(is_word, best_two[:, 1] - best_two[:, 0], jnp.inf))

    def choose(marks: Array, word: Scalar) -> tuple[Array, Scalar]:
        head, own = heads[word], scores[word]
        obeys = fits[word, NUM_SPECIALS:] & (marks[head] & rivals == 0) & (own > -jnp.inf)
        label = jnp.where(obeys | ~obeys.any(), own, -jnp.inf).argmax()
        return marks.at[head].set(marks[head] | take(label_marks, label)), label

    _, labels = jax.lax.scan(choose, jnp.zeros(len(heads) + 1, jnp.int32), order)
    return labels[jnp.argsort(order)]

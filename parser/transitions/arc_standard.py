"""The arc-standard system (Nivre 2004), with one root and one derivation for each tree."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool

from parser.corpus.trees import ROOT
from parser.devices.arrays import Scalar, choose
from parser.features.actions import LEFT_ARC, NO_LABEL, NO_WORD, RIGHT_ARC, ROOT_ARC, SHIFT, Action
from parser.transitions.network_features import Descendants, Features, NetworkSystem
from parser.transitions.system import (
    Arc,
    Attachment,
    GivenAt,
    Lookup,
    contradicts,
    final_children,
    no_arc,
    with_child,
)


class State(NamedTuple):
    top: Scalar
    second: Scalar
    third: Scalar
    fourth: Scalar
    descendants: Descendants  # of the top
    labels: Descendants
    marks: Scalar  # of the top's children
    second_marks: Scalar
    below: Scalar  # links to the state whose top is `second`
    front: Scalar
    length: Scalar
    arc: Arc


@dataclasses.dataclass(frozen=True)
class ArcStandard(NetworkSystem):
    """Both arcs join the top two items of the stack."""

    def init(self, length: Scalar) -> State:
        none = jnp.int32(NO_WORD)
        return State(
            top=jnp.int32(ROOT),
            second=none,
            third=none,
            fourth=none,
            descendants=Descendants.filled(NO_WORD),
            labels=Descendants.filled(NO_LABEL),
            marks=jnp.int32(0),
            second_marks=jnp.int32(0),
            below=jnp.int32(0),
            front=jnp.int32(1),
            length=length,
            arc=no_arc(),
        )

    def legal(self, state: State) -> Bool[Array, " kinds"]:
        can_shift = state.front <= state.length
        two_words = state.second > ROOT
        # A head takes all its left children first, which leaves each tree one derivation.
        can_left = two_words & (state.descendants.rightmost == NO_WORD)
        can_root = (state.second == ROOT) & ~can_shift
        return jnp.stack([can_shift, can_left, two_words, can_root])

    def step(
        self, state: State, kind: Scalar, label: Scalar, link: Scalar, lookup: Lookup
    ) -> State:
        below = lookup(state.below)
        shifted = self.init(state.length)._replace(
            top=state.front,
            second=state.top,
            third=state.second,
            fourth=state.third,
            second_marks=state.marks,
            below=link,
            front=state.front + 1,
        )
        popped = below._replace(front=state.front)
        left = popped._replace(
            top=state.top,
            descendants=state.descendants.add_left(below.top, below.descendants),
            labels=state.labels.add_left(label, below.labels),
            marks=with_child(state.marks, label, self.label_marks),
            arc=Arc(state.top, below.top, label),
        )
        right = popped._replace(
            descendants=below.descendants.add_right(state.top, state.descendants),
            labels=below.labels.add_right(label, state.labels),
            marks=with_child(below.marks, label, self.label_marks),
            arc=Arc(below.top, state.top, label),
        )
        return choose(kind == SHIFT, shifted, choose(kind == LEFT_ARC, left, right))

    def features(self, state: State, lookup: Lookup) -> Features:
        """Returns the stack, the buffer, then the descendants of the top two items."""
        # A fresh stack links to row 0 of the table, an initial state, which has no descendants.
        below = lookup(state.below)
        children = [t for s in (state, below) for t in s.descendants.select(self.descendant_tokens)]
        labels = [t for s in (state, below) for t in s.labels.select(self.descendant_labels)]
        return Features(jnp.stack([*self.stack_and_buffer(state), *children]), jnp.stack(labels))

    def dependents(self, state: State) -> tuple[Scalar, Scalar]:
        return state.second, state.top

    def attachments(self, state: State) -> tuple[Attachment, Attachment]:
        return (
            Attachment(state.top, state.second, state.marks, final_children(state.second_marks)),
            Attachment(state.second, state.top, state.second_marks, final_children(state.marks)),
        )

    def violations(self, state: State, given: GivenAt) -> Bool[Array, " kinds"]:
        top, second = given(state.top), given(state.second)
        top_waits, second_waits = top.first_child <= state.second, second.first_child <= state.third
        shift = top_waits | self.blocks_front(state, given)
        left = contradicts(second, state.top) | second_waits | (second.last_child >= state.top)
        right = contradicts(top, state.second) | top_waits | second_waits
        right |= top.last_child >= state.front
        return jnp.stack([shift, left, right, contradicts(top, state.second)])

    def oracle(self, heads: Sequence[int], labels: Sequence[str]) -> list[Action]:
        waiting_children = Counter(heads)
        stack: list[int] = []
        actions = []
        for word in range(1, len(heads) + 1):
            stack.append(word)
            actions.append(Action(SHIFT))
            while len(stack) > 1:
                second, top = stack[-2:]
                if heads[second - 1] == top:
                    kind, dependent = LEFT_ARC, stack.pop(-2)
                elif heads[top - 1] == second and not waiting_children[top]:
                    kind, dependent = RIGHT_ARC, stack.pop()
                else:
                    break
                waiting_children[heads[dependent - 1]] -= 1
                actions.append(Action(kind, labels[dependent - 1]))
        (root,) = stack
        return [*actions, Action(ROOT_ARC, labels[root - 1])]

"""The arc-hybrid system (Kuhlmann et al. 2011), with one root and one derivation for each tree."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool

from parser.corpus.trees import ROOT
from parser.devices.arrays import Scalar, choose
from parser.features.actions import LEFT_ARC, NO_LABEL, NO_WORD, SHIFT, Action, arc_actions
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
    front_descendants: Descendants
    front_labels: Descendants
    marks: Scalar  # of the top's children
    second_marks: Scalar
    front_marks: Scalar
    below: Scalar  # links to the state whose top is `second`
    front: Scalar
    length: Scalar
    arc: Arc


@dataclasses.dataclass(frozen=True)
class ArcHybrid(NetworkSystem):
    """Both arcs pop the top. LEFT_ARC attaches it to the buffer's front, RIGHT_ARC to the second.

    The features are those of arc-standard, and then the left descendants of the front.
    """

    @property
    def num_positions(self) -> int:
        return super().num_positions + _on_the_left(self.descendant_tokens)

    @property
    def num_label_positions(self) -> int:
        return super().num_label_positions + _on_the_left(self.descendant_labels)

    def init(self, length: Scalar) -> State:
        none = jnp.int32(NO_WORD)
        childless, unlabelled = Descendants.filled(NO_WORD), Descendants.filled(NO_LABEL)
        return State(
            top=jnp.int32(ROOT),
            second=none,
            third=none,
            fourth=none,
            descendants=childless,
            labels=unlabelled,
            front_descendants=childless,
            front_labels=unlabelled,
            marks=jnp.int32(0),
            second_marks=jnp.int32(0),
            front_marks=jnp.int32(0),
            below=jnp.int32(0),
            front=jnp.int32(1),
            length=length,
            arc=no_arc(),
        )

    def legal(self, state: State) -> Bool[Array, " kinds"]:
        has_front = state.front <= state.length
        # RIGHT_ARC may not follow LEFT_ARC. It could have come before the left child was shifted,
        # so this rule leaves each tree one derivation.
        can_right = (state.second > ROOT) & (state.front_descendants.leftmost == NO_WORD)
        can_root = (state.second == ROOT) & ~has_front
        return jnp.stack([has_front, has_front & (state.top > ROOT), can_right, can_root])

    def step(
        self, state: State, kind: Scalar, label: Scalar, link: Scalar, lookup: Lookup
    ) -> State:
        below = lookup(state.below)
        shifted = self.init(state.length)._replace(
            top=state.front,
            second=state.top,
            third=state.second,
            fourth=state.third,
            descendants=state.front_descendants,
            labels=state.front_labels,
            marks=state.front_marks,
            second_marks=state.marks,
            below=link,
            front=state.front + 1,
        )
        popped = below._replace(
            front=state.front,
            front_descendants=state.front_descendants,
            front_labels=state.front_labels,
            front_marks=state.front_marks,
        )
        left = popped._replace(
            front_descendants=state.front_descendants.add_left(state.top, state.descendants),
            front_labels=state.front_labels.add_left(label, state.labels),
            front_marks=with_child(state.front_marks, label, self.label_marks),
            arc=Arc(state.front, state.top, label),
        )
        right = popped._replace(
            descendants=below.descendants.add_right(state.top, state.descendants),
            labels=below.labels.add_right(label, state.labels),
            marks=with_child(below.marks, label, self.label_marks),
            arc=Arc(below.top, state.top, label),
        )
        return choose(kind == SHIFT, shifted, choose(kind == LEFT_ARC, left, right))

    def features(self, state: State, lookup: Lookup) -> Features:
        below = lookup(state.below)
        children = _select(
            self.descendant_tokens, state.descendants, below.descendants, state.front_descendants
        )
        labels = _select(self.descendant_labels, state.labels, below.labels, state.front_labels)
        return Features(jnp.stack([*self.stack_and_buffer(state), *children]), jnp.stack(labels))

    def dependents(self, state: State) -> tuple[Scalar, Scalar]:
        return state.top, state.top

    def attachments(self, state: State) -> tuple[Attachment, Attachment]:
        children = final_children(state.marks)
        return (
            Attachment(state.front, state.top, state.front_marks, children),
            Attachment(state.second, state.top, state.second_marks, children),
        )

    def violations(self, state: State, given: GivenAt) -> Bool[Array, " kinds"]:
        top, front = given(state.top), given(state.front)
        top_waits = top.last_child >= state.front
        is_in_the_way = self.blocks_front(state, given)
        has_deeper_head = (front.head != NO_WORD) & (front.head < state.top)
        shift = (front.first_child <= state.top) | has_deeper_head | is_in_the_way
        left = contradicts(top, state.front) | top_waits | is_in_the_way
        right = contradicts(top, state.second) | top_waits
        return jnp.stack([shift, left, right, contradicts(top, state.second)])

    def oracle(self, heads: Sequence[int], labels: Sequence[str]) -> list[Action]:
        attach, waiting_children = list(arc_actions(heads, labels)), Counter(heads)
        stack: list[int] = []
        actions = []
        for front in range(1, len(heads) + 2):
            while stack and not waiting_children[stack[-1]]:
                head = heads[stack[-1] - 1]
                if head > front or (head == ROOT and front <= len(heads)):
                    break
                waiting_children[head] -= 1
                actions.append(attach[stack.pop() - 1])
            if front <= len(heads):
                stack.append(front)
                actions.append(Action(SHIFT))
        return actions


def _on_the_left(count: int) -> int:
    """Returns how many of the `count` most important descendants are left ones."""
    return (count + 1) // 2


def _select(count: int, top: Descendants, second: Descendants, front: Descendants) -> list[Scalar]:
    return [*top.select(count), *second.select(count), *front.select(count)[: _on_the_left(count)]]

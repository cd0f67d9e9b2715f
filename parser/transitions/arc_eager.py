"""The arc-eager system (Nivre 2003), constrained to end in one tree by one derivation.

ROOT is not on the stack. The last word may be pushed only when that leaves a single word without
a head, which the final step attaches to ROOT. SHIFT may not follow REDUCE: a word is reduced only
when an arc needs it gone.
"""

import dataclasses
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Int

from parser.transitions.system import (
    LEFT_ARC,
    NO_LABEL,
    NO_TOKEN,
    REDUCE,
    RIGHT_ARC,
    ROOT_ARC,
    ROOT_TOKEN,
    SHIFT,
    Action,
    Arc,
    GivenAt,
    Lookup,
    Scalar,
    buffer_tokens,
    choose,
    contradicts,
    no_arc,
)


class Side(NamedTuple):
    """A word's children on one side: the two outermost, their number and their set of labels."""

    outermost: Scalar
    outermost_label: Scalar
    second: Scalar
    second_label: Scalar
    valency: Scalar
    label_set: Scalar  # the bitwise or of `label_bits`

    @classmethod
    def empty(cls) -> "Side":
        token, label, zero = jnp.int32(NO_TOKEN), jnp.int32(NO_LABEL), jnp.int32(0)
        return cls(token, label, token, label, zero, zero)

    def add(self, child: Scalar, label: Scalar) -> "Side":
        label_set = self.label_set | label_bits(label)
        return Side(child, label, self.outermost, self.outermost_label, self.valency + 1, label_set)


def label_bits(label: Scalar) -> Scalar:
    """One bit of each half of an integer, so that up to 240 labels have distinct signatures."""
    return (1 << label % 15) | (1 << (15 + label % 16))


class Item(NamedTuple):
    token: Scalar
    head: Scalar
    label: Scalar
    grandparent: Scalar
    head_label: Scalar
    left: Side
    right: Side

    @classmethod
    def headless(cls, token: Scalar, left: Side) -> "Item":
        none, no_label = jnp.int32(NO_TOKEN), jnp.int32(NO_LABEL)
        return cls(token, none, no_label, none, no_label, left, Side.empty())


class State(NamedTuple):
    top: Item
    below: Scalar  # links to the state whose top is the item below
    front: Scalar
    front_left: Side
    num_headless: Scalar  # on the stack
    just_reduced: Scalar
    length: Scalar
    arc: Arc


class Features(NamedTuple):
    top: Item
    buffer: Int[Array, " 3"]
    front_left: Side


@dataclasses.dataclass(frozen=True)
class ArcEager:
    KINDS: ClassVar[tuple[int, ...]] = (SHIFT, LEFT_ARC, RIGHT_ARC, ROOT_ARC, REDUCE)

    def init(self, length: Scalar) -> State:
        zero = jnp.int32(0)
        top = Item.headless(jnp.int32(NO_TOKEN), Side.empty())
        return State(top, zero, jnp.int32(1), Side.empty(), zero, zero, length, no_arc())

    def max_steps(self, length: int) -> int:
        return 2 * length

    def is_finished(self, state: State) -> Bool[Array, ""]:
        return (state.top.token == NO_TOKEN) & (state.front > state.length)

    def legal(self, state: State) -> Bool[Array, " kinds"]:
        has_top, has_head = state.top.token != NO_TOKEN, state.top.head != NO_TOKEN
        has_front, before_last = state.front <= state.length, state.front < state.length
        return jnp.stack(
            [
                has_front & (before_last | ~has_top) & (state.just_reduced == 0),
                has_front & has_top & ~has_head,
                has_front & has_top & (before_last | (state.num_headless == 1)),
                ~has_front & has_top & ~has_head,
                has_head,
            ]
        )

    def step(
        self, state: State, kind: Scalar, label: Scalar, link: Scalar, lookup: Lookup
    ) -> State:
        top, below = state.top, lookup(state.below)
        moved = state._replace(just_reduced=jnp.int32(0), arc=no_arc())
        pushed = moved._replace(
            top=Item.headless(state.front, state.front_left),
            below=link,
            front=state.front + 1,
            front_left=Side.empty(),
        )
        shifted = pushed._replace(num_headless=state.num_headless + 1)
        right = pushed._replace(
            top=pushed.top._replace(
                head=top.token, label=label, grandparent=top.head, head_label=top.label
            ),
            arc=Arc(top.token, state.front, label),
        )
        popped = moved._replace(top=below.top, below=below.below)
        # A head learns of a right child only when that child is reduced. No feature reads the
        # head's children before then, and so a step never has to change an earlier state.
        reduced = popped._replace(
            top=below.top._replace(right=below.top.right.add(top.token, top.label)),
            just_reduced=jnp.int32(1),
        )
        left = popped._replace(
            front_left=state.front_left.add(top.token, label),
            num_headless=state.num_headless - 1,
            arc=Arc(jnp.where(kind == ROOT_ARC, ROOT_TOKEN, state.front), top.token, label),
        )
        after_push = choose(kind == SHIFT, shifted, right)
        after_pop = choose(kind == REDUCE, reduced, left)
        return choose((kind == SHIFT) | (kind == RIGHT_ARC), after_push, after_pop)

    def features(self, state: State, lookup: Lookup) -> Features:
        return Features(state.top, buffer_tokens(state.front, state.length, 3), state.front_left)

    def pair(self, state: State) -> tuple[Scalar, Scalar]:
        top = state.top.token
        return choose(state.front <= state.length, (top, state.front), (ROOT_TOKEN, top))

    def violations(self, state: State, given: GivenAt) -> Bool[Array, " kinds"]:
        token = state.top.token
        top, front = given(token), given(state.front)
        top_waits, front_waits = top.last_child >= state.front, front.first_child <= token
        shift = front_waits | ((front.head > ROOT_TOKEN) & (front.head < state.front))
        shift |= (front.head == ROOT_TOKEN) & (token != NO_TOKEN)
        left = contradicts(top, state.front) | top_waits
        right = contradicts(front, token) | front_waits
        return jnp.stack([shift, left, right, contradicts(top, jnp.int32(ROOT_TOKEN)), top_waits])

    def oracle(self, heads: Sequence[int], labels: Sequence[str]) -> list[Action]:
        first_child: dict[int, int] = {}
        for word, head in enumerate(heads, 1):
            first_child.setdefault(head, word)
        stack: list[int] = []
        actions = []

        def pop() -> None:
            word = stack.pop()
            head, label = heads[word - 1], labels[word - 1]
            if head == ROOT_TOKEN:
                actions.append(Action(ROOT_ARC, label))
            else:
                actions.append(Action(LEFT_ARC, label) if head > word else Action(REDUCE))

        for word, head in enumerate(heads, 1):
            while stack and stack[-1] >= first_child.get(word, word):
                pop()
            if ROOT_TOKEN < head < word:
                while stack[-1] != head:
                    pop()
                actions.append(Action(RIGHT_ARC, labels[word - 1]))
            else:
                actions.append(Action(SHIFT))
            stack.append(word)
        while stack:
            pop()
        return actions

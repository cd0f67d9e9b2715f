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

from parser.corpus.trees import ROOT
from parser.devices.arrays import Scalar, choose
from parser.features.actions import (
    LEFT_ARC,
    NO_LABEL,
    NO_WORD,
    REDUCE,
    RIGHT_ARC,
    ROOT_ARC,
    SHIFT,
    Action,
)
from parser.features.tree_rules import HAS_CHILD, PARENT, UNDECIDED
from parser.transitions.system import (
    Arc,
    Attachment,
    GivenAt,
    Lookup,
    buffer_positions,
    contradicts,
    final_children,
    no_arc,
    with_child,
)


class Side(NamedTuple):
    """A word's children on one side: the two outermost, their number and their set of labels."""

    outermost: Scalar
    outermost_label: Scalar
    second: Scalar
    second_label: Scalar
    valency: Scalar
    label_set: Scalar  # the bitwise or of `label_bits`
    marks: Scalar  # see `with_child`

    @classmethod
    def empty(cls) -> "Side":
        word, label, zero = jnp.int32(NO_WORD), jnp.int32(NO_LABEL), jnp.int32(0)
        return cls(word, label, word, label, zero, zero, zero)

    def add(self, child: Scalar, label: Scalar, label_marks: Sequence[int]) -> "Side":
        sets = self.label_set | label_bits(label), with_child(self.marks, label, label_marks)
        return Side(child, label, self.outermost, self.outermost_label, self.valency + 1, *sets)


def label_bits(label: Scalar) -> Scalar:
    """Sets one bit in each half of an integer, so that up to 240 labels have distinct patterns."""
    return (1 << label % 15) | (1 << (15 + label % 16))


class Item(NamedTuple):
    word: Scalar
    head: Scalar
    label: Scalar
    grandparent: Scalar
    head_label: Scalar
    left: Side
    right: Side

    @classmethod
    def headless(cls, word: Scalar, left: Side) -> "Item":
        none, no_label = jnp.int32(NO_WORD), jnp.int32(NO_LABEL)
        return cls(word, none, no_label, none, no_label, left, Side.empty())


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
    label_marks: tuple[int, ...] = (HAS_CHILD,)  # see `with_child`
    KINDS: ClassVar[tuple[int, ...]] = (SHIFT, LEFT_ARC, RIGHT_ARC, ROOT_ARC, REDUCE)

    def init(self, length: Scalar) -> State:
        zero = jnp.int32(0)
        top = Item.headless(jnp.int32(NO_WORD), Side.empty())
        return State(top, zero, jnp.int32(1), Side.empty(), zero, zero, length, no_arc())

    def max_steps(self, length: int) -> int:
        return 2 * length

    def is_finished(self, state: State) -> Bool[Array, ""]:
        return (state.top.word == NO_WORD) & (state.front > state.length)

    def legal(self, state: State) -> Bool[Array, " kinds"]:
        has_top, has_head = state.top.word != NO_WORD, state.top.head != NO_WORD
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
                head=top.word, label=label, grandparent=top.head, head_label=top.label
            ),
            arc=Arc(top.word, state.front, label),
        )
        popped = moved._replace(top=below.top, below=below.below)
        # A head learns of a right child only when that child is reduced. No feature reads the
        # head's children before then, and so a step never has to change an earlier state.
        reduced = popped._replace(
            top=below.top._replace(
                right=below.top.right.add(top.word, top.label, self.label_marks)
            ),
            just_reduced=jnp.int32(1),
        )
        left = popped._replace(
            front_left=state.front_left.add(top.word, label, self.label_marks),
            num_headless=state.num_headless - 1,
            arc=Arc(jnp.where(kind == ROOT_ARC, ROOT, state.front), top.word, label),
        )
        after_push = choose(kind == SHIFT, shifted, right)
        after_pop = choose(kind == REDUCE, reduced, left)
        return choose((kind == SHIFT) | (kind == RIGHT_ARC), after_push, after_pop)

    def features(self, state: State, lookup: Lookup) -> Features:
        return Features(state.top, buffer_positions(state.front, state.length, 3), state.front_left)

    def dependents(self, state: State) -> tuple[Scalar, Scalar]:
        top = state.top.word
        return choose(state.front <= state.length, (top, state.front), (ROOT, top))

    def attachments(self, state: State) -> tuple[Attachment, Attachment]:
        top, front_marks = state.top, state.front_left.marks
        marks = top.left.marks | top.right.marks
        left = Attachment(state.front, top.word, front_marks, final_children(marks))
        # The front takes its right children after it is attached.
        right = Attachment(top.word, state.front, marks, jnp.where(front_marks, PARENT, UNDECIDED))
        root = left._replace(head=jnp.int32(ROOT))
        return left, choose(state.front <= state.length, right, root)

    def violations(self, state: State, given: GivenAt) -> Bool[Array, " kinds"]:
        word = state.top.word
        top, front = given(word), given(state.front)
        top_waits, front_waits = top.last_child >= state.front, front.first_child <= word
        shift = front_waits | ((front.head > ROOT) & (front.head < state.front))
        shift |= (front.head == ROOT) & (word != NO_WORD)
        left = contradicts(top, state.front) | top_waits
        right = contradicts(front, word) | front_waits
        return jnp.stack([shift, left, right, contradicts(top, jnp.int32(ROOT)), top_waits])

    def oracle(self, heads: Sequence[int], labels: Sequence[str]) -> list[Action]:
        first_child: dict[int, int] = {}
        for word, head in enumerate(heads, 1):
            first_child.setdefault(head, word)
        stack: list[int] = []
        actions = []

        def pop() -> None:
            word = stack.pop()
            head, label = heads[word - 1], labels[word - 1]
            if head == ROOT:
                actions.append(Action(ROOT_ARC, label))
            else:
                actions.append(Action(LEFT_ARC, label) if head > word else Action(REDUCE))

        for word, head in enumerate(heads, 1):
            while stack and stack[-1] >= first_child.get(word, word):
                pop()
            if ROOT < head < word:
                while stack[-1] != head:
                    pop()
                actions.append(Action(RIGHT_ARC, labels[word - 1]))
            else:
                actions.append(Action(SHIFT))
            stack.append(word)
        while stack:
            pop()
        return actions

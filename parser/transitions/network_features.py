"""The positions and labels that the parser's network reads of a state (section 2.1)."""

import dataclasses
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Int

from parser.corpus.trees import ROOT
from parser.devices.arrays import Scalar
from parser.features.actions import LEFT_ARC, NO_WORD, RIGHT_ARC, ROOT_ARC, SHIFT
from parser.features.tree_rules import HAS_CHILD
from parser.transitions.system import GivenAt, State, TransitionSystem, buffer_positions

# The order in which the fields of `Descendants` are taken, when not all six are wanted.
BY_IMPORTANCE = (0, 3, 1, 4, 2, 5)


class Descendants(NamedTuple):
    """The six descendants of an item that the network reads: their positions, or their labels."""

    leftmost: Scalar
    second_leftmost: Scalar
    leftmost_of_leftmost: Scalar
    rightmost: Scalar
    second_rightmost: Scalar
    rightmost_of_rightmost: Scalar

    @classmethod
    def filled(cls, value: int) -> "Descendants":
        return cls(*[jnp.int32(value)] * len(cls._fields))

    def select(self, count: int) -> list[Scalar]:
        return [self[field] for field in sorted(BY_IMPORTANCE[:count])]

    def add_left(self, child: Scalar, of_child: "Descendants") -> "Descendants":
        return self._replace(
            leftmost=child, second_leftmost=self.leftmost, leftmost_of_leftmost=of_child.leftmost
        )

    def add_right(self, child: Scalar, of_child: "Descendants") -> "Descendants":
        return self._replace(
            rightmost=child,
            second_rightmost=self.rightmost,
            rightmost_of_rightmost=of_child.rightmost,
        )


class Features(NamedTuple):
    positions: Int[Array, " positions"]  # 1 to n, ROOT or NO_WORD
    labels: Int[Array, " descendants"]  # label ids, or NO_LABEL


@dataclasses.dataclass(frozen=True)
class NetworkSystem(TransitionSystem):
    """A system whose `features` are `Features`, so that the network can score it.

    The first four fields count the positions that it reads, and their defaults are the paper's.
    Descendants are counted for one item. Its states have the fields that the methods below read.
    """

    stack_tokens: int = 4
    buffer_tokens: int = 4
    descendant_tokens: int = 6
    descendant_labels: int = 6
    label_marks: tuple[int, ...] = (HAS_CHILD,)  # see `with_child`
    KINDS: ClassVar[tuple[int, ...]] = (SHIFT, LEFT_ARC, RIGHT_ARC, ROOT_ARC)

    def max_steps(self, length: int) -> int:
        return 2 * length

    def is_finished(self, state: State) -> Bool[Array, ""]:
        return (state.top == ROOT) & (state.front > state.length)

    def stack_and_buffer(self, state: State) -> list[Scalar]:
        stack = (state.top, state.second, state.third, state.fourth)[: self.stack_tokens]
        return [*stack, *buffer_positions(state.front, state.length, self.buffer_tokens)]

    def blocks_front(self, state: State, given: GivenAt) -> Bool[Array, ""]:
        """Returns whether the front must reach past a stack item whose given head is on its left.

        Only RIGHT_ARC can pop such an item, so that must happen before the front is used.
        """
        reach, blocks = given(state.front).reach, jnp.bool(False)
        for item in (state.top, state.second, state.third, state.fourth):
            head = given(item).head
            blocks |= (reach < item) & (head != NO_WORD) & (head < item)
        return blocks

    @property
    def num_positions(self) -> int:
        return self.stack_tokens + self.buffer_tokens + 2 * self.descendant_tokens

    @property
    def num_label_positions(self) -> int:
        return 2 * self.descendant_labels

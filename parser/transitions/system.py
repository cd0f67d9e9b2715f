"""What every transition system offers to the search.

A state is a small record of integers whose size does not depend on the sentence. It describes the
top of the stack, and links to the earlier state whose top is the item below. The search keeps all
past states in an append-only table and lends the system a `lookup` into it, so a step copies no
stack and costs the same at any sentence length.
"""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from parser.devices.arrays import Scalar, take
from parser.features.actions import NO_LABEL, NO_WORD, Action, Inventory
from parser.features.given_arcs import Given
from parser.features.tree_rules import CHILDLESS, PARENT

State = Any
Lookup = Callable[[Scalar], State]  # from a link to the state that it names
GivenAt = Callable[[Scalar], Given]  # from a position to what is given about it


class Arc(NamedTuple):
    """The arc that the step into a state made. Its dependent is NO_WORD if it made none."""

    head: Scalar
    dependent: Scalar
    label: Scalar


def no_arc() -> Arc:
    return Arc(jnp.int32(NO_WORD), jnp.int32(NO_WORD), jnp.int32(NO_LABEL))


class Attachment(NamedTuple):
    """An arc that an action would make, with what `features.tree_rules` asks about it."""

    head: Scalar
    dependent: Scalar
    siblings: Scalar  # the marks of the head's children so far
    children: Scalar  # the dependent is CHILDLESS, a PARENT or UNDECIDED


class Searchable(Protocol):
    """What the search needs: pure functions on one state, to which it applies `vmap`."""

    def init(self, length: Scalar, /) -> State:
        """Returns the state before the first step. A sentence of length 0 is finished at once."""

    def max_steps(self, length: int) -> int:
        """Returns how many steps a sentence of this length can take."""

    def is_finished(self, state: State) -> Bool[Array, ""]: ...

    def legal(self, state: State) -> Bool[Array, " kinds"]:
        """Marks the legal kinds of action. Every unfinished state has at least one."""

    def step(
        self, state: State, kind: Scalar, label: Scalar, link: Scalar, lookup: Lookup
    ) -> State:
        """Returns the next state, whose field `arc` is the arc that this step made.

        `link` is where `lookup` finds `state` itself.
        """

    def features(self, state: State, lookup: Lookup) -> Any:
        """Returns what a scorer may see of the state."""


class TransitionSystem(Searchable, Protocol):
    """A tree of n words has exactly one derivation, and that takes 2n steps."""

    KINDS: ClassVar[tuple[int, ...]]

    def dependents(self, state: State) -> tuple[Scalar, Scalar]:
        """Returns the word that LEFT_ARC would attach, and the one that the other arcs would."""

    def attachments(self, state: State) -> tuple[Attachment, Attachment]:
        """Returns the arc that LEFT_ARC would make, and the one that the other arcs would."""

    def violations(self, state: State, given: GivenAt) -> Bool[Array, " kinds"]:
        """Marks kinds of action after which some given arc can no longer be made.

        It may miss such an action, unless that attaches a word to the wrong head.
        """

    def oracle(self, heads: Sequence[int], labels: Sequence[str]) -> list[Action]:
        """Returns the derivation of a projective tree. This is plain Python."""


def kind_and_label(inventory: Inventory, action: Scalar) -> tuple[Scalar, Scalar]:
    return take(inventory.kinds, action), take(inventory.label_ids, action)


def with_child(marks: Scalar, label: Scalar, label_marks: Sequence[int]) -> Scalar:
    """Adds a child's bits to those of its head. `label_marks` has them for each label id."""
    return marks | take(np.array(label_marks, np.int32), label)


def final_children(marks: Scalar) -> Scalar:
    """For a word that can take no more children."""
    return jnp.where(marks == 0, CHILDLESS, PARENT)


def buffer_positions(front: Scalar, length: Scalar, count: int) -> Int[Array, " count"]:
    positions = front + jnp.arange(count)
    return jnp.where(positions <= length, positions, NO_WORD)


def contradicts(dependent: Given, head: Scalar) -> Bool[Array, ""]:
    return (dependent.head != NO_WORD) & (dependent.head != head)

"""What every transition system offers to the search.

A state is a small record of integers whose size does not depend on the sentence. It describes the
top of the stack, and links to the earlier state whose top is the item below. The search keeps all
past states in an append-only table and lends the system a `lookup` into it, so a step copies no
stack and costs the same at any sentence length.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from parser.corpus import vocabulary

# Token positions: the words are 1 to n.
NO_TOKEN, ROOT_TOKEN = -1, 0
NO_LABEL = vocabulary.NULL

# Kinds of action. ROOT_ARC attaches the last word on the stack to ROOT.
SHIFT, LEFT_ARC, RIGHT_ARC, ROOT_ARC, REDUCE = range(5)
KIND_NAMES = ("shift", "left", "right", "root", "reduce")
FALLBACK_LABELS = {SHIFT: "", LEFT_ARC: "dep", RIGHT_ARC: "dep", ROOT_ARC: "root", REDUCE: ""}

Scalar = Int[Array, ""]
State = Any
Lookup = Callable[[Scalar], State]


class Action(NamedTuple):
    kind: int
    label: str = ""


class Arc(NamedTuple):
    """The arc that the step into a state made. Its dependent is NO_TOKEN if it made none."""

    head: Scalar
    dependent: Scalar
    label: Scalar


def no_arc() -> Arc:
    return Arc(jnp.int32(NO_TOKEN), jnp.int32(NO_TOKEN), jnp.int32(NO_LABEL))


class Given(NamedTuple):
    """What arcs fixed in advance say of one token; as tables, of each. See `partial_trees`."""

    head: Any  # NO_TOKEN if it is free
    label: Any  # NO_LABEL if it is free
    first_child: Any  # past the sentence's end if it has none
    last_child: Any  # NO_TOKEN if it has none
    reach: Any  # the leftmost token that it must be joined to without passing through another


GivenAt = Callable[[Scalar], Given]


@dataclasses.dataclass(frozen=True)
class Inventory:
    """The labelled actions of a model. Only those seen in training exist, which halves them.

    `first_labels` are numbered before the others, so that a continued model keeps its numbers.
    """

    actions: tuple[Action, ...]
    first_labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, seen: Iterable[Action], kinds: Iterable[int]) -> "Inventory":
        """Every kind gets at least one action, or the search could reach a dead end."""
        actions = set(seen)
        missing = set(kinds) - {action.kind for action in actions}
        return cls(tuple(sorted(actions | {Action(k, FALLBACK_LABELS[k]) for k in missing})))

    def __len__(self) -> int:
        return len(self.actions)

    @functools.cached_property
    def labels(self) -> vocabulary.Vocabulary:
        labels = sorted({action.label for action in self.actions} - {""})
        return vocabulary.Vocabulary(vocabulary.extend(self.first_labels, labels))

    @functools.cached_property
    def numbers(self) -> dict[Action, int]:
        return {action: number for number, action in enumerate(self.actions)}

    @functools.cached_property
    def kinds(self) -> np.ndarray:
        return np.array([action.kind for action in self.actions], np.int32)

    @functools.cached_property
    def label_ids(self) -> np.ndarray:
        ids = [self.labels[action.label] if action.label else NO_LABEL for action in self.actions]
        return np.array(ids, np.int32)

    def decode(self, action: Scalar) -> tuple[Scalar, Scalar]:
        """The kind and the label of an action."""
        return take(self.kinds, action), take(self.label_ids, action)

    def mask(self, legal_kinds: Bool[Array, "*batch kinds"]) -> Bool[Array, "*batch actions"]:
        masks = (legal_kinds[..., k, None] & (self.kinds == k) for k in np.unique(self.kinds))
        return functools.reduce(jnp.logical_or, masks)


class TransitionSystem(Protocol):
    """Pure functions on the state of one sentence; the caller applies `vmap`."""

    KINDS: ClassVar[tuple[int, ...]]

    def init(self, length: Scalar) -> State:
        """The state before the first step. A sentence of length 0 is finished at once."""

    def max_steps(self, length: int) -> int: ...

    def is_finished(self, state: State) -> Bool[Array, ""]: ...

    def legal(self, state: State) -> Bool[Array, " kinds"]:
        """Some kind is legal in every reachable state that is not finished."""

    def step(
        self, state: State, kind: Scalar, label: Scalar, link: Scalar, lookup: Lookup
    ) -> State:
        """The next state, which has a field `arc`. `link` is where `lookup` finds `state`."""

    def features(self, state: State, lookup: Lookup) -> Any:
        """What a scorer may see of the state."""

    def pair(self, state: State) -> tuple[Scalar, Scalar]:
        """The two tokens that an arc would join. Only LEFT_ARC makes the first the dependent."""

    def violations(self, state: State, given: GivenAt) -> Bool[Array, " kinds"]:
        """The kinds that would lose a given arc. No step towards a tree that has them all does."""

    def oracle(self, heads: Sequence[int], labels: Sequence[str]) -> list[Action]:
        """The one derivation of a projective tree."""


def take(table: Any, index: Int[Array, "*shape"]) -> Array:
    """`table[index]`, clipped: hypotheses that died hold junk, and clipping is XLA's fast path."""
    return jnp.take(table, index, axis=0, mode="clip")


def buffer_tokens(front: Scalar, length: Scalar, count: int) -> Int[Array, " count"]:
    tokens = front + jnp.arange(count)
    return jnp.where(tokens <= length, tokens, NO_TOKEN)


def contradicts(dependent: Given, head: Scalar) -> Bool[Array, ""]:
    return (dependent.head != NO_TOKEN) & (dependent.head != head)


def choose(condition: Bool[Array, ""], if_true: Any, if_false: Any) -> Any:
    """`where` over two records of the same type."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), if_true, if_false)

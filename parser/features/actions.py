"""The labelled actions of a transition system, and their numbers."""

import dataclasses
import functools
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from parser.corpus.trees import ROOT
from parser.features.vocabulary import NULL_ID, Vocabulary, extend

# A position is 1 to n for a word, `trees.ROOT` or NO_WORD.
NO_WORD = -1
NO_LABEL = NULL_ID

# The kinds of action. ROOT_ARC attaches the last word on the stack to ROOT.
SHIFT, LEFT_ARC, RIGHT_ARC, ROOT_ARC, REDUCE = range(5)
KIND_NAMES = ("shift", "left", "right", "root", "reduce")
FALLBACK_LABELS = {SHIFT: "", LEFT_ARC: "dep", RIGHT_ARC: "dep", ROOT_ARC: "root", REDUCE: ""}


class Action(NamedTuple):
    kind: int
    label: str = ""


def arc_actions(heads: Sequence[int], labels: Sequence[str]) -> Iterator[Action]:
    """Yields the action that attaches each word. It is the same in every system."""
    for word, (head, label) in enumerate(zip(heads, labels), 1):
        yield Action(ROOT_ARC if head == ROOT else RIGHT_ARC if head < word else LEFT_ARC, label)


@dataclasses.dataclass(frozen=True)
class Inventory:
    """Numbers a model's actions. Only those seen in training exist, which halves their number.

    `first_labels` are numbered before the others, so that a continued model keeps its numbers.
    """

    actions: tuple[Action, ...]
    first_labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, seen: Iterable[Action], kinds: Iterable[int]) -> "Inventory":
        """Adds an action for each of `kinds` that `seen` lacks, so the search has no dead end."""
        actions = set(seen)
        missing = set(kinds) - {action.kind for action in actions}
        return cls(tuple(sorted(actions | {Action(k, FALLBACK_LABELS[k]) for k in missing})))

    def __len__(self) -> int:
        return len(self.actions)

    def describe(self) -> list[list[str]]:
        return [[KIND_NAMES[kind], label] for kind, label in self.actions]

    @functools.cached_property
    def labels(self) -> Vocabulary:
        labels = sorted({action.label for action in self.actions} - {""})
        return Vocabulary(extend(self.first_labels, labels))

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

    def mask(self, legal_kinds: Any) -> Any:
        """Turns a mask [..., kinds] into a mask [..., actions], in NumPy or in JAX."""
        masks = (legal_kinds[..., k, None] & (self.kinds == k) for k in np.unique(self.kinds))
        return functools.reduce(operator.or_, masks)

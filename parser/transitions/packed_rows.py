"""Runs a system over a row of several sentences, one after another.

A row of n words takes 2n steps however it is divided, so a batch of full rows has one shape and no
idle hypothesis. Positions count along the row.
"""

import dataclasses
from typing import Any, NamedTuple

from jaxtyping import Array, Bool, Int

from parser.corpus.trees import ROOT
from parser.devices.arrays import Scalar, choose, take
from parser.features.actions import ROOT_ARC
from parser.transitions.network_features import Features, NetworkSystem
from parser.transitions.system import Arc, Attachment, Lookup, Searchable


class State(NamedTuple):
    sentence: Any
    row: Scalar

    @property
    def arc(self) -> Arc:
        return self.sentence.arc


@dataclasses.dataclass(frozen=True)
class PackedSystem(Searchable):
    """Its `init` takes the number of a row in place of a length."""

    system: NetworkSystem
    ends: Int[
        Array, "rows places"
    ]  # the last position of each word's sentence, then at least one 0

    def init(self, row: Scalar) -> State:
        return State(self.system.init(self._end(row, 1)), row)

    def max_steps(self, length: int) -> int:
        return self.system.max_steps(length)

    def is_finished(self, state: State) -> Bool[Array, ""]:
        return self.system.is_finished(state.sentence)

    def is_between_sentences(self, state: State) -> Bool[Array, ""]:
        return state.arc.head == ROOT

    def legal(self, state: State) -> Bool[Array, " kinds"]:
        return self.system.legal(state.sentence)

    def step(
        self, state: State, kind: Scalar, label: Scalar, link: Scalar, lookup: Lookup
    ) -> State:
        moved = self.system.step(state.sentence, kind, label, link, _within(lookup))
        following = self.system.init(self._end(state.row, state.sentence.front))
        following = following._replace(front=moved.front, arc=moved.arc)
        return State(choose(kind == ROOT_ARC, following, moved), state.row)

    def features(self, state: State, lookup: Lookup) -> Features:
        return self.system.features(state.sentence, _within(lookup))

    def attachments(self, state: State) -> tuple[Attachment, Attachment]:
        return self.system.attachments(state.sentence)

    def _end(self, row: Scalar, position: Scalar | int) -> Scalar:
        return take(self.ends.ravel(), row * self.ends.shape[1] + position - 1)


def _within(lookup: Lookup) -> Lookup:
    return lambda link: lookup(link).sentence

"""Arc-standard over a row of several sentences, parsed one after another.

A row of n words takes 2n steps however it is divided, so a batch of full rows has one shape and no
idle hypothesis. Tokens are numbered along the row.
"""

import dataclasses
from typing import NamedTuple

from jaxtyping import Array, Bool, Int

from parser.transitions import arc_standard
from parser.transitions.system import ROOT_TOKEN, Arc, Lookup, Scalar, choose, take


class State(NamedTuple):
    sentence: arc_standard.State
    row: Scalar

    @property
    def arc(self) -> Arc:
        return self.sentence.arc


@dataclasses.dataclass(frozen=True)
class PackedRows:
    """What the search needs of a system. Its `init` takes the number of a row, not a length."""

    system: arc_standard.ArcStandard
    ends: Int[Array, "rows places"]  # the last token of each word's sentence, then at least one 0

    def init(self, row: Scalar) -> State:
        return State(self.system.init(self._end(row, 1)), row)

    def max_steps(self, length: int) -> int:
        return self.system.max_steps(length)

    def is_finished(self, state: State) -> Bool[Array, ""]:
        return self.system.is_finished(state.sentence)

    def is_between_sentences(self, state: State) -> Bool[Array, ""]:
        return state.sentence.top == ROOT_TOKEN

    def legal(self, state: State) -> Bool[Array, " kinds"]:
        return self.system.legal(state.sentence)

    def step(
        self, state: State, kind: Scalar, label: Scalar, link: Scalar, lookup: Lookup
    ) -> State:
        moved = self.system.step(state.sentence, kind, label, link, _within(lookup))
        following = self.system.init(self._end(state.row, state.sentence.front))
        following = following._replace(front=moved.front, arc=moved.arc)
        return State(choose(moved.top == ROOT_TOKEN, following, moved), state.row)

    def features(self, state: State, lookup: Lookup) -> arc_standard.Features:
        return self.system.features(state.sentence, _within(lookup))

    def _end(self, row: Scalar, token: Scalar | int) -> Scalar:
        return take(self.ends.ravel(), row * self.ends.shape[1] + token - 1)


def _within(lookup: Lookup) -> Lookup:
    return lambda link: lookup(link).sentence

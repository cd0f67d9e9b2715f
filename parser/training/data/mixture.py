"""A stage's data: gold, and any silver that is shuffled in among it."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from parser.corpus.sentence import Sentence
from parser.training.data.silver import Silver
from parser.training.loop.trainer import Batches, LazyBatch

Arrays = TypeVar("Arrays")
Other = TypeVar("Other")


@dataclasses.dataclass(frozen=True)
class Mixture(Generic[Arrays]):
    """A stage's data: gold as arrays and, if there is silver, the way to make arrays of that."""

    gold: Arrays
    silver: Silver | None = None
    prepare: Callable[[list[Sentence]], Arrays] | None = None

    @property
    def growth(self) -> float:
        """How many times longer silver makes an epoch."""
        return 1 + self.silver.ratio if self.silver else 1

    def map(self, function: Callable[[Arrays], Other]) -> "Mixture[Other]":
        prepare: Any = self.prepare
        return Mixture(function(self.gold), self.silver, lambda chunk: function(prepare(chunk)))

    def batches(
        self, one_pass: Callable[[Arrays, np.random.Generator], list[LazyBatch]], passes: int = 1
    ) -> Batches:
        """A batch is all gold or all silver, and the two kinds are shuffled together."""

        def epoch(rng: np.random.Generator, number: int) -> Iterator[LazyBatch]:
            for turn in range((number - 1) * passes, number * passes):
                gold = one_pass(self.gold, rng)
                if not (self.silver and self.prepare):
                    yield from gold
                    continue
                chunks = self.silver.chunks(turn)
                for start, chunk in enumerate(chunks):
                    mixed = one_pass(self.prepare(self.silver.sentences(chunk)), rng)
                    mixed += gold[start :: len(chunks)]
                    yield from (mixed[place] for place in rng.permutation(len(mixed)))

        return epoch

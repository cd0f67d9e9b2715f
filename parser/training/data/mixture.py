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
        return self.silver.passes * (1 + self.silver.ratio) if self.silver else 1

    def map(self, function: Callable[[Arrays], Other]) -> "Mixture[Other]":
        prepare: Any = self.prepare
        return Mixture(function(self.gold), self.silver, lambda chunk: function(prepare(chunk)))

    def batches(
        self, one_pass: Callable[[Arrays, np.random.Generator], list[LazyBatch]], passes: int = 1
    ) -> Batches:
        """A batch is all gold or all silver, and the two kinds are shuffled together."""
        silver, kept = self.silver, dict[int, Arrays]()
        passes *= silver.passes if silver else 1

        def arrays(chunk: np.ndarray) -> Arrays:
            """Making them takes longer than an accelerator needs to learn from them."""
            assert silver and self.prepare
            if (found := kept.get(chunk[0])) is None:
                found = self.prepare(silver.sentences(chunk))
            return kept.setdefault(chunk[0], found) if silver.is_whole else found

        def epoch(rng: np.random.Generator, number: int) -> Iterator[LazyBatch]:
            for turn in range((number - 1) * passes, number * passes):
                gold = one_pass(self.gold, rng)
                chunks = silver.chunks(turn) if silver else []
                if not chunks:
                    yield from gold
                for start, chunk in enumerate(chunks):
                    mixed = one_pass(arrays(chunk), rng) + gold[start :: len(chunks)]
                    yield from (mixed[place] for place in rng.permutation(len(mixed)))

        return epoch

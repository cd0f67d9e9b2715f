"""Chooses silver sentences as they stream by: no duplicates, a budget, the treebank's lengths."""

import bisect
import hashlib
import math
from collections.abc import Iterable, Sequence

from parser.corpus.sentence import Sentence

# The longest sentence of each bin but the last.
BIN_ENDS = (5, 10, 15, 20, 25, 30, 40)


class Selection:
    """With `lengths`, each bin gets the share of the budget that it has of those words."""

    def __init__(
        self, max_words: int | None, lengths: Sequence[int], excluded: Iterable[Sentence]
    ) -> None:
        self.num_sentences = self.num_words = self.num_duplicates = 0
        self._seen = set(map(_key, excluded))
        self._ends = BIN_ENDS if lengths else ()
        shares = [0.0] * len(self._ends) + [0.0 if lengths else 1.0]
        for length in lengths:
            shares[self._bin(length)] += length
        total = sum(shares)
        self._room = [max_words * share / total if max_words else math.inf for share in shares]
        self._open = {number for number, share in enumerate(shares) if share}

    @property
    def is_full(self) -> bool:
        return not self._open

    def accept(self, sentence: Sentence) -> bool:
        """A bin closes at the first sentence that does not fit, so the budget is never passed."""
        number, key = self._bin(len(sentence)), _key(sentence)
        if number not in self._open:
            return False
        if key in self._seen:
            self.num_duplicates += 1
            return False
        if len(sentence) > self._room[number]:
            self._open.remove(number)
            return False
        self._seen.add(key)
        self._room[number] -= len(sentence)
        self.num_sentences += 1
        self.num_words += len(sentence)
        return True

    def unfilled_lengths(self) -> list[str]:
        firsts = [1, *(end + 1 for end in self._ends)]
        lasts = [*(f"-{end}" for end in self._ends), "+"]
        return [f"{firsts[number]}{lasts[number]}" for number in sorted(self._open)]

    def _bin(self, length: int) -> int:
        return bisect.bisect_left(self._ends, length)


def _key(sentence: Sentence) -> bytes:
    return hashlib.blake2b("\t".join(sentence.forms).encode(), digest_size=12).digest()

"""Hashes of many substrings at once. All arithmetic wraps around at 64 bits."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

Numbers = Int[np.ndarray, " n"]

# Saved weights are found by these hashes, so neither constant may change.
BASE, MIXER = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D
INVERSE = np.uint64(pow(BASE, -1, 2**64)).astype(np.int64)


class HashedSpans:
    """Words laid end to end. For each character, `starts` and `ends` bound its word."""

    def __init__(self, words: Sequence[str]) -> None:
        encoded = "".join(words).encode("utf-32-le", "surrogatepass")
        self.codes = np.frombuffer(encoded, "<u4").astype(np.int64)
        self._lengths = np.fromiter(map(len, words), np.int64, len(words))
        self.owners = np.arange(len(words)).repeat(self._lengths)
        self.ends = self._lengths.cumsum()[self.owners]
        self.starts = self.ends - self._lengths[self.owners]
        self._powers, self._inverses = (_powers(n, len(self.codes) + 1) for n in (BASE, INVERSE))
        self._sums = np.concatenate([[0], ((self.codes + 1) * self._powers[1:]).cumsum()])

    def between(self, starts: Numbers, ends: Numbers) -> Numbers:
        """A string has the same hash wherever it stands. The empty one has 0."""
        return (self._sums[ends] - self._sums[starts]) * self._inverses[starts]

    def words(self) -> Numbers:
        ends = self._lengths.cumsum()
        return self.between(ends - self._lengths, ends)


def joined(first: Numbers, first_lengths: Numbers, second: Numbers) -> Numbers:
    """Returns the hashes of two strings in a row."""
    return first + second * _powers(BASE, first_lengths.max(initial=0) + 1)[first_lengths]


def mixed(*parts: Numbers | int) -> Numbers:
    total = np.zeros(1, np.int64)
    for part in parts:
        total = (total + part) * MIXER
    return total


def _powers(factor: int | np.int64, count: int) -> Numbers:
    factors = np.full(count, factor, np.int64)
    factors[0] = 1
    return factors.cumprod()

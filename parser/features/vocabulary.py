"""Numbers for strings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import TypeVar

import numpy as np

Key = TypeVar("Key")

NULL_ID, ROOT_ID, UNKNOWN_ID = 0, 1, 2
NUM_SPECIALS = 3
# Holds the place of an entry that a saved model does not show. No word has a tab.
WITHHELD = "\t"


class Vocabulary:
    """Numbers its entries after NULL_ID, ROOT_ID and UNKNOWN_ID."""

    def __init__(self, entries: Sequence[str]) -> None:
        self.entries = list(entries)
        self._ids = {entry: number for number, entry in enumerate(entries, NUM_SPECIALS)}

    @classmethod
    def count(cls, items: Iterable[str], min_count: int = 1) -> "Vocabulary":
        return cls(frequent(Counter(items), min_count))

    def __len__(self) -> int:
        return NUM_SPECIALS + len(self.entries)

    def __getitem__(self, entry: str) -> int:
        return self._ids.get(entry, UNKNOWN_ID)

    def ids(self, entries: Iterable[str]) -> Iterator[int]:
        return map(self._ids.get, entries, repeat(UNKNOWN_ID))

    def encode(self, entries: Iterable[str]) -> np.ndarray:
        return np.fromiter(self.ids(entries), np.int32)


def frequent(counts: Counter[str], min_count: int = 1) -> list[str]:
    """Returns the entries seen often enough, the most frequent first."""
    kept = (entry for entry, count in counts.items() if count >= min_count)
    return sorted(kept, key=lambda entry: (-counts[entry], entry))


def extend(old: Iterable[Key], new: Iterable[Key]) -> list[Key]:
    """Appends to `old` what it lacks of `new`, so that every old entry keeps its number."""
    entries = list(old)
    known = set(entries)
    return entries + [entry for entry in dict.fromkeys(new) if entry not in known]

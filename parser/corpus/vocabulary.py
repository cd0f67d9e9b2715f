"""Numbers for strings, and the form in which models see a word."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import TypeVar

import numpy as np

from parser.corpus.normalization import nfc

Key = TypeVar("Key")
Value = TypeVar("Value")

NULL, ROOT, UNKNOWN = 0, 1, 2
NUM_SPECIALS = 3
DIGIT = re.compile(r"\d")
STRAIGHT_QUOTES = str.maketrans("‘’‚“”„", "'''" + '"""')
MAX_FEATURE_CHARS = 64
CACHE_ENTRIES = 100_000
# Holds the place of an entry that a saved model does not show. No word has a tab.
WITHHELD = "\t"
# Of e-mail or the web, or just a host's name or number.
ADDRESS = re.compile(r"\S@\S|://\w|\w\w\.[^\W\d]{2}|\w\.\w{2,20}/|\d(?:\.\d{1,3}){3}")


class Vocabulary:
    """Numbers its entries after NULL, ROOT and UNKNOWN."""

    def __init__(self, entries: Sequence[str]) -> None:
        self.entries = list(entries)
        self._ids = {entry: number for number, entry in enumerate(entries, NUM_SPECIALS)}

    @classmethod
    def count(cls, items: Iterable[str], min_count: int = 1) -> "Vocabulary":
        return cls(frequent(Counter(items), min_count))

    def __len__(self) -> int:
        return NUM_SPECIALS + len(self.entries)

    def __getitem__(self, entry: str) -> int:
        return self._ids.get(entry, UNKNOWN)

    def ids(self, entries: Iterable[str]) -> Iterator[int]:
        return map(self._ids.get, entries, repeat(UNKNOWN))

    def encode(self, entries: Iterable[str]) -> np.ndarray:
        return np.fromiter(self.ids(entries), np.int32)


def frequent(counts: Counter[str], min_count: int = 1) -> list[str]:
    """The entries seen often enough, the most frequent first."""
    kept = (entry for entry, count in counts.items() if count >= min_count)
    return sorted(kept, key=lambda entry: (-counts[entry], entry))


def extend(old: Iterable[Key], new: Iterable[Key]) -> list[Key]:
    """`old` in its order, then what `new` adds: every old entry keeps its number."""
    entries = list(old)
    known = set(entries)
    return entries + [entry for entry in dict.fromkeys(new) if entry not in known]


def is_address(text: str) -> bool:
    return bool(ADDRESS.search(text))


def straighten_quotes(form: str) -> str:
    """Most treebanks have typewriter quotes, and most text has typographic ones."""
    return form if form.isascii() else form.translate(STRAIGHT_QUOTES)


def clip_word(form: str) -> str:
    """The word in NFC, less the middle of a very long one: no feature reads that far."""
    if len(form) > MAX_FEATURE_CHARS:
        form = form[: MAX_FEATURE_CHARS // 2] + form[-MAX_FEATURE_CHARS // 2 :]
    return form if form.isascii() else straighten_quotes(nfc(form))


def normalize_word(form: str) -> str:
    """Lower case, with straight quotes and every digit as 0."""
    return DIGIT.sub("0", clip_word(form).lower())


def vector_key(form: str) -> str:
    """The word under which a pretrained vector is filed. All kinds of space are alike in it."""
    return normalize_word(" ".join(form.split()))


class Memo(dict[Key, Value]):
    """Computes `function` once for each distinct key, in bounded memory.

    A hit is a plain dictionary look-up. When full, the memo starts again: frequent words are back
    within a few sentences, so tracking recency would cost more than it saves.
    """

    def __init__(self, function: Callable[[Key], Value]) -> None:
        super().__init__()
        self.function = function

    def __missing__(self, key: Key) -> Value:
        value = self.function(key)
        if len(self) >= CACHE_ENTRIES:
            self.clear()
        word = key[0] if isinstance(key, tuple) else key
        if len(word) <= MAX_FEATURE_CHARS:  # type: ignore[arg-type]
            self[key] = value
        return value

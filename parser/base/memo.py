"""A cache for what is computed from each word."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import TypeVar

from parser.base.limits import MAX_FEATURE_CHARS

Key = TypeVar("Key")
Value = TypeVar("Value")

CACHE_ENTRIES = 32_000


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

    def add(self, values: Mapping[Key, Value]) -> None:
        """Keeps what was computed elsewhere, for words that are not too long."""
        if len(self) + len(values) > CACHE_ENTRIES:
            self.clear()
        self.update(islice(values.items(), CACHE_ENTRIES))

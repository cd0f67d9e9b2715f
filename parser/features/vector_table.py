"""A model's pretrained word vectors, which training leaves unchanged."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from parser.base.memo import Memo
from parser.corpus.word_forms import vector_key
from parser.features.vocabulary import Vocabulary


class VectorTable:
    """All of a model's networks share one table. It is false when the model has no vectors.

    `values` is [ids, size], with zeros in the rows of the special ids.
    """

    def __init__(self, words: Sequence[str] = (), size: int = 0) -> None:
        self.words = Vocabulary(words)
        self.size = size
        self.values = np.zeros((0, 0), np.float16)
        self._ids = Memo[str, int](self.id_of)

    def __bool__(self) -> bool:
        return bool(self.size)

    def describe(self) -> dict[str, Any]:
        return {"words": self.words.entries, "size": self.size}

    def id_of(self, form: str) -> int:
        return self.words[vector_key(form)]

    def ids(self, forms: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self._ids.__getitem__, forms), np.int32, len(forms))

    def append_ids(self, columns: np.ndarray, forms: Sequence[str]) -> np.ndarray:
        """Adds a last column with each word's row in the table, if there are vectors."""
        return np.column_stack([columns, self.ids(forms)]) if self else columns

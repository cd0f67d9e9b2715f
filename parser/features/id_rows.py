"""Turns words into rows of ids, computing each distinct word's row once."""

import struct
from collections.abc import Callable, Iterable

import numpy as np
from jaxtyping import Int

from parser.base.memo import Memo


class IdRows:
    """`ids_of` must give every word equally many ids."""

    def __init__(self, ids_of: Callable[[str], list[int]]) -> None:
        self.width = len(ids_of("x"))
        pack = struct.Struct(f"{self.width}i").pack
        self._rows = Memo[str, bytes](lambda form: pack(*ids_of(form)))

    def __call__(self, forms: Iterable[str]) -> Int[np.ndarray, "words ids"]:
        rows = b"".join(map(self._rows.__getitem__, forms))
        return np.frombuffer(rows, np.int32).reshape(-1, self.width)

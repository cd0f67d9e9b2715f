"""Splits words as a pretrained encoder's tokenizer does."""

import functools
import json
from typing import Any

import numpy as np

from parser.base.extras import import_extra
from parser.corpus.word_forms import clip_word
from parser.features import batching, packing
from parser.features.batching import PADDING

NUM_MARKERS = 2  # the pieces before and after a sentence
MAX_PIECES = 8  # of a word; the middle of a longer one is left out
# For a word that the tokenizer erases, such as a lone zero-width space.
STAND_IN = "_"


class WordPieces:
    """`description` is the content of a `tokenizer.json`."""

    def __init__(self, description: dict[str, Any]) -> None:
        tokenizers = import_extra("tokenizers", "transformer")
        self.description = description
        plain = json.dumps(description | {"padding": None, "truncation": None})
        tokenizer = tokenizers.Tokenizer.from_str(plain)
        # A word such as `<s>` is text like any other. Versions 1 and 0 have their ways to say so.
        if hasattr(tokenizer, "compile"):
            tokenizer = tokenizer.compile()
            self._encode = functools.partial(tokenizer.encode, encode_special_tokens=True)
        else:
            tokenizer.encode_special_tokens, self._encode = True, tokenizer.encode
        self.size = tokenizer.get_vocab_size()

    def markers(self) -> list[int]:
        """Returns the ids that the tokenizer puts around a sentence."""
        return list(self._encode("").ids)

    def ids(self, form: str) -> list[int]:
        """Returns MAX_PIECES subword ids, padded with PADDING."""
        word = clip_word(form).encode(errors="replace").decode()  # a lone surrogate is refused
        ids = self._split(word) or self._split(STAND_IN)
        if len(ids) > MAX_PIECES:
            del ids[MAX_PIECES // 2 : -MAX_PIECES // 2]
        return ids + [PADDING] * (MAX_PIECES - len(ids))

    def _split(self, word: str) -> list[int]:
        # RoBERTa knows the start of a word by its space.
        return list(self._encode(" " + word, add_special_tokens=False).ids)


def room_for(pieces: np.ndarray, lengths: np.ndarray, window: int) -> np.ndarray:
    """Returns the places that each sentence takes. One longer than the window takes a whole row."""
    counts = np.add.reduceat((pieces != PADDING).sum(axis=1), batching.offsets_of(lengths))
    capacities = packing.capacities_for(counts + NUM_MARKERS)
    return np.where(capacities > window, capacities, counts + NUM_MARKERS)

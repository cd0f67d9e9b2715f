"""Gives a tagger's features of words as they are written, by compiled code where it can."""

from collections.abc import Callable, Sequence

import numpy as np
import regex
from jaxtyping import Int

from parser.base import compiled
from parser.corpus.word_forms import normalize_word
from parser.features.id_rows import IdRows
from parser.features.spelling import shape
from parser.features.tagger_vocabulary import TaggerVocabulary

MODULE = "word_ids"
# A character that NFC never joins to another or moves. The lower case of Σ depends on its place.
INDEPENDENT = regex.compile(r"(?!Σ)(?=\p{NFC_QC=Y})(?=\p{ccc=0})[!-\ud7ff\ue000-\uffff]")

Fold = Callable[[str], str]
Rows = Callable[[Sequence[str]], Int[np.ndarray, "words ids"]]


def word_rows(tagger: TaggerVocabulary, fold: Fold) -> Rows:
    if tagger.num_piece_columns or not compiled.has(MODULE):
        return IdRows(lambda form: tagger.ids(fold(form)))
    return _Compiled(tagger, fold)


class _Compiled:
    """A word is left to Python until the compiled code knows all its characters."""

    def __init__(self, tagger: TaggerVocabulary, fold: Fold) -> None:
        entries = tagger.spelling.vocabulary.entries, tagger.vectors.words.entries
        self._ids, self._met = compiled.module(MODULE).WordIds(*entries), set[str]()
        self._tagger, self._fold = tagger, fold
        self._in_python = IdRows(self._ids_of)
        self._describe("".join(map(chr, range(128))))

    def __call__(self, forms: Sequence[str]) -> Int[np.ndarray, "words ids"]:
        rows = np.empty((len(forms), self._in_python.width), np.int32)
        if left := self._ids.fill(forms if isinstance(forms, list) else list(forms), rows):
            rows[left] = self._in_python(map(forms.__getitem__, left))
        return rows

    def _ids_of(self, form: str) -> list[int]:
        self._describe(form)
        return self._tagger.ids(self._fold(form))

    def _describe(self, characters: str) -> None:
        """Passes on those that are read the same way wherever they stand in a word."""
        for character in filter(INDEPENDENT.match, set(characters) - self._met):
            self._met.add(character)
            normal, inside = normalize_word(character), f"a{character}a"
            is_kept = self._fold(character) == character and self._fold(inside) == inside
            if is_kept and len(normal) == 1 and not character.isspace():
                kind = shape(character)
                self._ids.describe(ord(character), ord(normal), ord(kind), character.isupper())

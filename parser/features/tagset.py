"""The tag columns that a treebank has, and their values."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from parser.corpus.guesses import are_unchecked
from parser.corpus.sentence import EMPTY, Sentence, column, lengths_of
from parser.features.vocabulary import NUM_SPECIALS, UNKNOWN_ID, Vocabulary, extend, frequent

TAG_COLUMNS = ("upos", "xpos", "feats")
NO_TAG = -1  # as a network's class: nothing is known, or nothing is to be learned


class Tagset:
    """Tags are held as an array [words, 3] of ids, UNKNOWN_ID where a word has no value."""

    def __init__(self, values: Mapping[str, Sequence[str]]) -> None:
        self.vocabularies = {name: Vocabulary(values[name]) for name in TAG_COLUMNS}
        found = sorted({EMPTY, *chain.from_iterable(b.split("|") for b in values["feats"])})
        self.attributes = extend(values.get("attributes", ()), found)

    @classmethod
    def count(cls, treebanks: Sequence[Sequence[Sentence]], most: int | None = None) -> "Tagset":
        """Keeps every UPOS, and the `most` commonest values of each other column."""
        counts: dict[str, Counter[str]] = {name: Counter() for name in TAG_COLUMNS}
        for sentences in treebanks:
            for name in TAG_COLUMNS:
                if has_column(sentences, name):
                    counts[name].update(column(sentences, name))
        del counts["upos"][EMPTY]
        values = {name: frequent(counts[name]) for name in TAG_COLUMNS}
        return cls({name: own if name == "upos" else own[:most] for name, own in values.items()})

    def describe(self) -> dict[str, list[str]]:
        values = {name: vocabulary.entries for name, vocabulary in self.vocabularies.items()}
        return values | {"attributes": self.attributes}

    def extended(self, other: "Tagset") -> "Tagset":
        added = other.describe()
        return Tagset({name: extend(old, added[name]) for name, old in self.describe().items()})

    @functools.cached_property
    def columns(self) -> list[str]:
        """The columns that have values. The tagger's chain runs over the first."""
        return [name for name in TAG_COLUMNS if self.vocabularies[name].entries]

    @functools.cached_property
    def feats_parts(self) -> np.ndarray:
        """Marks, for each FEATS id, the attribute-value pairs that its bundle is made of."""
        bundles = [bundle.split("|") for bundle in self.vocabularies["feats"].entries]
        parts = {part: number for number, part in enumerate(self.attributes)}
        matrix = np.zeros((NUM_SPECIALS + len(bundles), len(parts)), np.float32)
        for row, bundle in enumerate(bundles, NUM_SPECIALS):
            matrix[row, [parts[part] for part in bundle]] = 1
        return matrix

    def encode(self, sentences: Sequence[Sentence]) -> np.ndarray:
        ids = [self.vocabularies[name].encode(column(sentences, name)) for name in TAG_COLUMNS]
        return np.stack(ids, axis=1)

    def encode_gold(self, treebanks: Sequence[Sequence[Sentence]]) -> np.ndarray:
        """Like `encode`, but `_` is masked where UPOS is `_` too, or the whole column is."""
        parts = [self.encode(sentences) for sentences in treebanks]
        for tags, sentences in zip(parts, treebanks):
            tags[:, [not has_column(sentences, name) for name in TAG_COLUMNS]] = UNKNOWN_ID
            if has_column(sentences, "upos"):
                is_open = np.array(column(sentences, "upos")) == EMPTY
                for place, name in enumerate(TAG_COLUMNS):
                    is_empty = np.array(column(sentences, name)) == EMPTY
                    tags[is_open & is_empty | are_unchecked(sentences, name), place] = UNKNOWN_ID
        return np.concatenate(parts)

    def encode_silver(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Silver mixes files, so a column is masked in each sentence that has nothing in it."""
        tags = self.encode(sentences)
        lacks = [[not has_column([s], name) for name in TAG_COLUMNS] for s in sentences]
        return np.where(np.repeat(lacks, lengths_of(sentences), axis=0), np.int32(UNKNOWN_ID), tags)

    def decode(self, tags: np.ndarray, name: str) -> list[str]:
        return self._values[name].take(tags[:, TAG_COLUMNS.index(name)]).tolist()

    @functools.cached_property
    def _values(self) -> dict[str, np.ndarray]:
        blanks, vocabularies = [EMPTY] * NUM_SPECIALS, self.vocabularies.items()
        return {name: np.array(blanks + own.entries, object) for name, own in vocabularies}


def has_column(sentences: Sequence[Sentence], name: str) -> bool:
    return any(getattr(sentence, name).count(EMPTY) < len(sentence) for sentence in sentences)

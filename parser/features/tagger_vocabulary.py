"""What a tagger or an encoder reads of each word, and what the classes that it predicts mean."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from parser.config.transformer_shape import TransformerShape
from parser.features.id_rows import IdRows
from parser.features.spelling import Spelling, word_features
from parser.features.tagset import NO_TAG, TAG_COLUMNS, Tagset
from parser.features.vector_table import VectorTable
from parser.features.vocabulary import NUM_SPECIALS, UNKNOWN_ID
from parser.features.word_pieces import MAX_PIECES, WordPieces, room_for

NO_RULE = -1  # in place of the number of a lemma rule


class Analysis(NamedTuple):
    """What is predicted for words laid end to end. Only an encoder gives more than tags."""

    tags: np.ndarray  # [words, 3], as `Tagset` numbers them
    lemma_rules: np.ndarray | None = None
    vectors: Any = None  # [words, size], in whatever form the engine's search reads
    likely_tags: np.ndarray | None = None  # sets of UPOS tags, if the model has tree rules


class TaggerVocabulary:
    PART = "tagger"  # the name of its network's weights
    num_piece_columns = 0
    _pieces: WordPieces | None = None

    def __init__(self, tagset: Tagset, vectors: VectorTable, features: Sequence[str]) -> None:
        self.tagset, self.vectors = tagset, vectors
        self.spelling = Spelling(word_features, features)
        self.columns = [TAG_COLUMNS.index(name) for name in tagset.columns]

    @classmethod
    def build(
        cls,
        tagset: Tagset,
        vectors: VectorTable,
        features: Sequence[str],
        lemma_rules: Sequence[int],
        pretrained: dict[str, Any] | None,
    ) -> "TaggerVocabulary | None":
        """Makes one from what training has counted, or None if it would predict nothing."""
        return cls(tagset, vectors, features) if tagset.columns else None

    def describe(self) -> dict[str, Any]:
        """Returns the constructor's arguments after `vectors`, as JSON."""
        return {"features": self.spelling.vocabulary.entries}

    @functools.cached_property
    def features(self) -> IdRows:
        return IdRows(self.ids)

    def ids(self, word: str) -> list[int]:
        """Returns a folded word's features. With vectors, the last is a row of their table."""
        ids = self.spelling.ids(word)
        if self._pieces:
            ids[:0] = self._pieces.ids(word)
        if self.vectors.size:
            ids.append(self.vectors.id_of(word))
        return ids

    def room(self, features: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Returns how many places of a batch's row each sentence needs."""
        return lengths

    def classes(self, tags: np.ndarray) -> np.ndarray:
        """Turns tag ids into the network's classes."""
        return np.maximum(tags[:, self.columns] - NUM_SPECIALS, NO_TAG)

    def analysis(self, classes: np.ndarray, vectors: Any) -> Analysis:
        """Reads what the network has predicted."""
        return Analysis(self._tags(classes))

    def _tags(self, classes: np.ndarray) -> np.ndarray:
        own = classes[:, : len(self.columns)] + NUM_SPECIALS
        if len(self.columns) == len(TAG_COLUMNS):
            return own
        tags = np.full((len(classes), len(TAG_COLUMNS)), UNKNOWN_ID, np.int32)
        tags[:, self.columns] = own
        return tags


class EncoderVocabulary(TaggerVocabulary):
    """An encoder has one more column of classes: NO_RULE, or one of `lemma_rules`.

    `pretrained` describes a transformer: the fields of its shape, and its `tokenizer`. A word's
    features then begin with its subwords.
    """

    PART = "encoder"

    def __init__(
        self,
        tagset: Tagset,
        vectors: VectorTable,
        features: Sequence[str],
        lemma_rules: Sequence[int],
        pretrained: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(tagset, vectors, features)
        self.lemma_rules, self._pretrained = list(lemma_rules), pretrained
        self._rule_of_class = np.array([NO_RULE, *lemma_rules])
        self.transformer: TransformerShape | None = None
        if pretrained:
            sizes = dict(pretrained)
            self._pieces = WordPieces(sizes.pop("tokenizer"))
            self.transformer, self.num_piece_columns = TransformerShape(**sizes), MAX_PIECES

    @classmethod
    def build(
        cls,
        tagset: Tagset,
        vectors: VectorTable,
        features: Sequence[str],
        lemma_rules: Sequence[int],
        pretrained: dict[str, Any] | None,
    ) -> "EncoderVocabulary":
        return cls(tagset, vectors, features, lemma_rules, pretrained)

    def describe(self) -> dict[str, Any]:
        pretrained = {"pretrained": self._pretrained} if self._pretrained else {}
        return super().describe() | {"lemma_rules": self.lemma_rules} | pretrained

    def room(self, features: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        if not self.transformer:
            return lengths
        return room_for(features[:, :MAX_PIECES], lengths, self.transformer.window)

    def rule_classes(self, rules: Sequence[int]) -> np.ndarray:
        """Turns the numbers of gold lemma rules into classes. A rare rule has class 0."""
        classes = {NO_RULE: NO_TAG} | {rule: n for n, rule in enumerate(self.lemma_rules, 1)}
        return np.array([classes.get(rule, 0) for rule in rules], np.int32)

    def analysis(self, classes: np.ndarray, vectors: Any) -> Analysis:
        last = len(self.columns)
        rules = self._rule_of_class.take(classes[:, last])
        likely_tags = classes[:, last + 1] if classes.shape[1] > last + 1 else None
        return Analysis(self._tags(classes), rules, vectors, likely_tags)

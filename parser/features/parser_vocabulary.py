"""What each kind of parser reads of a word, and the labels and actions that it can predict."""

import abc
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from parser.base import limits
from parser.base.errors import ArcbeamError
from parser.base.memo import Memo
from parser.config.settings import MAX_BEAM_SIZE, Config
from parser.corpus import extra_roots, pseudo_projective
from parser.corpus.trees import Tree
from parser.corpus.word_forms import normalize_word
from parser.features.actions import (
    FALLBACK_LABELS,
    KIND_NAMES,
    RIGHT_ARC,
    ROOT_ARC,
    Action,
    Inventory,
)
from parser.features.batching import split_by
from parser.features.tagger_vocabulary import Analysis
from parser.features.vector_table import VectorTable
from parser.features.vocabulary import NUM_SPECIALS, Vocabulary, extend


class ParserVocabulary(abc.ABC):
    """A parser reads a row of ids for each word: the word's own, and those of its three tags."""

    max_words = limits.MAX_SENTENCE_WORDS
    labels: Vocabulary
    root_only_labels: set[str]
    beam_decoder: str | None = None  # of two decoders, the one that was better on dev

    def __init__(self, words: Sequence[str]) -> None:
        self.words = vocabulary = Vocabulary(words)
        self._word_ids = Memo[str, int](lambda form: vocabulary[normalize_word(form)])

    @classmethod
    @abc.abstractmethod
    def build(
        cls, words: Sequence[str], arcs: set[Action], kinds: Sequence[int], base: Any
    ) -> "ParserVocabulary":
        """Makes one for a treebank's words and arcs, and a transition system's kinds of action.

        `base` is the vocabulary of a continued model, whose numbers stay valid, or None.
        """

    @abc.abstractmethod
    def describe(self) -> dict[str, Any]:
        """Returns the constructor's arguments, as JSON."""

    def beam_size(self, wanted: int | None, default: int) -> int:
        """Returns the width to search with, or rejects the wanted one."""
        if wanted is not None and not 1 <= wanted <= MAX_BEAM_SIZE:
            raise ArcbeamError(f"beam_size must be between 1 and {MAX_BEAM_SIZE}, not {wanted}")
        return wanted or default

    @abc.abstractmethod
    def inventory_for(self, feature: str) -> Inventory:
        """Returns the actions, or raises an error that names the `feature` which needs them."""

    @staticmethod
    def builds_crossing_arcs(config: Config) -> bool:
        return False

    def inputs(self, forms: Sequence[str], analysis: Analysis, vectors: VectorTable) -> Any:
        """Returns what the search reads without an encoder: [words, columns]."""
        words = np.fromiter(map(self._word_ids.__getitem__, forms), np.int32, len(forms))
        return np.column_stack([words, analysis.tags])

    def trees(self, arcs: np.ndarray, lengths: np.ndarray) -> list[Tree]:
        """Turns heads and label ids [2, words] into a tree for each sentence."""
        heads, labels = arcs[0].tolist(), self.label_names.take(arcs[1]).tolist()
        sizes = lengths.tolist()
        return list(map(Tree, split_by(heads, sizes), split_by(labels, sizes)))

    @functools.cached_property
    def label_names(self) -> np.ndarray:
        return np.array([""] * NUM_SPECIALS + self.labels.entries, object)

    @functools.cached_property
    def has_extra_roots(self) -> bool:
        return extra_roots.MARK in "".join(self.label_names)

    @functools.cached_property
    def is_marked(self) -> np.ndarray:
        """For each label id, whether it marks a lifted arc or a folded root."""
        marks = {pseudo_projective.LIFTED, extra_roots.MARK}
        return np.array([not marks.isdisjoint(name) for name in self.label_names])


class TransitionVocabulary(ParserVocabulary):
    def __init__(
        self,
        words: Sequence[str],
        actions: Sequence[Sequence[str]],
        labels: Sequence[str] = (),
        beam_decoder: str | None = None,
    ) -> None:
        super().__init__(words)
        known = tuple(Action(KIND_NAMES.index(kind), label) for kind, label in actions)
        self.inventory = Inventory(known, tuple(labels))
        self.labels, self.beam_decoder = self.inventory.labels, beam_decoder
        on_words = {label for kind, label in known if kind != ROOT_ARC}
        self.root_only_labels = set(self.labels.entries) - on_words

    @classmethod
    def build(
        cls, words: Sequence[str], arcs: set[Action], kinds: Sequence[int], base: Any
    ) -> "TransitionVocabulary":
        inventory = Inventory.of(arcs, kinds)
        if base is None:
            return cls(words, inventory.describe())
        inventory = Inventory(tuple(extend(base.inventory.actions, inventory.actions)))
        return cls(extend(base.words.entries, words), inventory.describe(), base.labels.entries)

    def describe(self) -> dict[str, Any]:
        return {
            "words": self.words.entries,
            "actions": self.inventory.describe(),
            "labels": self.labels.entries,
            "beam_decoder": self.beam_decoder,
        }

    def inventory_for(self, feature: str) -> Inventory:
        return self.inventory


class WordNetworkVocabulary(TransitionVocabulary):
    """The paper's network also reads the row of each word's pretrained vector."""

    def inputs(self, forms: Sequence[str], analysis: Analysis, vectors: VectorTable) -> Any:
        return vectors.append_ids(super().inputs(forms, analysis, vectors), forms)


class VectorNetworkVocabulary(TransitionVocabulary):
    """A network over an encoder reads the encoder's vectors, and knows no words itself."""

    @classmethod
    def build(
        cls, words: Sequence[str], arcs: set[Action], kinds: Sequence[int], base: Any
    ) -> TransitionVocabulary:
        return super().build((), arcs, kinds, base)


class GraphVocabulary(ParserVocabulary):
    max_words = 640  # the search takes cubic time

    def __init__(
        self, words: Sequence[str], root_labels: Sequence[str], labels: Sequence[str]
    ) -> None:
        super().__init__(words)
        self.root_labels, self.word_labels = list(root_labels), list(labels)
        self.labels = Vocabulary(sorted({*root_labels, *labels}))
        self.root_only_labels = set(root_labels) - set(labels)

    @classmethod
    def build(
        cls, words: Sequence[str], arcs: set[Action], kinds: Sequence[int], base: Any
    ) -> "GraphVocabulary":
        root_labels = sorted(label for kind, label in arcs if kind == ROOT_ARC)
        labels = sorted({label for kind, label in arcs if kind != ROOT_ARC})
        return cls(words, root_labels, labels or [FALLBACK_LABELS[RIGHT_ARC]])

    def describe(self) -> dict[str, Any]:
        labels = {"root_labels": self.root_labels, "labels": self.word_labels}
        return {"words": self.words.entries, **labels}

    def beam_size(self, wanted: int | None, default: int) -> int:
        if wanted not in (None, 1):
            raise ArcbeamError("this model searches exactly and has no beam; drop --beam_size")
        return 1

    def inventory_for(self, feature: str) -> Inventory:
        raise ArcbeamError(f"{feature} needs a transition-based model, and this one is graph-based")

    @staticmethod
    def builds_crossing_arcs(config: Config) -> bool:
        return config.linear.decoder == "chu_liu_edmonds"

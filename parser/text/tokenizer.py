"""Decides, for each atom of a text, whether a token or a sentence ends after it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from parser.base.memo import Memo
from parser.config.settings import LabelerConfig
from parser.corpus.word_forms import normalize_word
from parser.features.spelling import Spelling, atom_features
from parser.text.atoms import Atomizer, Atoms, slices
from parser.text.multiword import Expander

# A boundary is the sum of some of these; 0 means that the token goes on.
ENDS_TOKEN, ENDS_SENTENCE, IS_MULTIWORD = 1, 2, 4
BOUNDARIES = np.array([0, 1, 3, 5, 7], np.int8)

# Features beside the spelling's: what follows an atom, and how often that pair was one token.
UNSPACED, SPACED, LAST = range(3)
NUM_GAP_KINDS = 3
NUM_PAIR_KINDS = 16


# The network: from feature ids [atoms, features] and segments [atoms] to [atoms, BOUNDARIES].
BoundaryLogits = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Text(NamedTuple):
    """A stretch of text as the network sees it. No feature reaches across a hard break."""

    atoms: Atoms
    strings: list[str]
    is_last: np.ndarray  # a hard break follows

    @property
    def gap_kinds(self) -> np.ndarray:
        return np.where(self.is_last, LAST, self.atoms.is_spaced)


class Tokenizer:
    def __init__(
        self,
        config: LabelerConfig,
        unspaced_scripts: Sequence[str],
        joins_spaces: bool,
        features: Sequence[str],
        pairs: Mapping[str, int],
        multiword: Mapping[str, Any],
    ) -> None:
        self.atomizer = Atomizer(unspaced_scripts)
        self.joins_spaces, self.pairs = joins_spaces, pairs
        self.spelling = Spelling(atom_features, features)
        self.expander = Expander(**multiword)
        # A decision depends on no atom further away than this; the pair feature adds one.
        self.reach = sum(config.dilations) + 1
        self.num_features = len(self.spelling.vocabulary) + NUM_GAP_KINDS * (1 + NUM_PAIR_KINDS)
        self._normalized = Memo(normalize_word)

    def describe(self) -> dict[str, Any]:
        return {
            "unspaced_scripts": self.atomizer.unspaced_scripts,
            "joins_spaces": self.joins_spaces,
            "features": self.spelling.vocabulary.entries,
            "pairs": self.pairs,
            "multiword": self.expander.describe(),
        }

    def read(self, text: str, *, lines_per_break: int = 2) -> Text:
        atoms = self.atomizer.split(text)
        is_last = atoms.line_breaks >= lines_per_break
        is_last[-1:] = True
        return Text(atoms, slices(text, atoms.starts, atoms.ends), is_last)

    def pair_names(self, text: Text) -> list[str]:
        """Names the pair of each atom and the next, or gives "" if they can never be one token."""
        words = list(map(self._normalized.__getitem__, text.strings))
        names = [""] * len(words)
        gaps = text.gap_kinds
        for place in np.flatnonzero(gaps <= (SPACED if self.joins_spaces else UNSPACED)).tolist():
            names[place] = words[place] + "\t "[gaps[place]] + words[place + 1]
        return names

    def features(self, text: Text, pair_kinds: np.ndarray | None = None) -> np.ndarray:
        if pair_kinds is None:
            pair_kinds = np.array([self.pairs.get(name, 0) for name in self.pair_names(text)])
        gaps = len(self.spelling.vocabulary) + text.gap_kinds
        pairs = gaps + NUM_GAP_KINDS * (1 + pair_kinds)
        return np.column_stack([self.spelling.encode(text.strings), gaps, pairs]).astype(np.int32)

    def boundaries(
        self, text: Text, network: BoundaryLogits, *, split_sentences: bool = True
    ) -> np.ndarray:
        """Returns the boundary after each atom."""
        if not text.strings:
            return BOUNDARIES[:0]
        segments = np.cumsum(text.is_last) - text.is_last
        logits = network(self.features(text), segments.astype(np.int32))
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))

        def is_likely(flag: int, among: np.ndarray) -> np.ndarray:
            return 2 * weights[:, BOUNDARIES & flag > 0].sum(axis=1) > among

        token_weight = weights[:, 1:].sum(axis=1)
        must_end = text.is_last if self.joins_spaces else text.atoms.is_spaced
        ends_token = is_likely(ENDS_TOKEN, weights.sum(axis=1)) | must_end
        ends_sentence = is_likely(ENDS_SENTENCE, token_weight) & split_sentences | text.is_last
        flags = ENDS_SENTENCE * ends_sentence + IS_MULTIWORD * is_likely(IS_MULTIWORD, token_weight)
        return ends_token * (ENDS_TOKEN + flags)

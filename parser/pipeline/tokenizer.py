"""Decides, for each atom of a text, whether a token or a sentence ends after it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from parser.corpus.atoms import Atomizer, Atoms, slices
from parser.corpus.batching import PADDING
from parser.corpus.packing import Packed, packed_batches
from parser.corpus.spelling import Spelling, atom_features
from parser.corpus.vocabulary import Memo, normalize_word
from parser.devices.backend import batch_scale
from parser.devices.mesh import Spread
from parser.models.config import LabelerConfig
from parser.models.labeler import BoundaryNetwork
from parser.pipeline.multiword import Expander

# A boundary is the sum of some of these; 0 means that the token goes on.
ENDS_TOKEN, ENDS_SENTENCE, IS_MULTIWORD = 1, 2, 4
BOUNDARIES = np.array([0, 1, 3, 5, 7], np.int8)

# Features beside the spelling's: what follows an atom, and how often that pair was one token.
UNSPACED, SPACED, LAST = range(3)
NUM_GAP_KINDS = 3
NUM_PAIR_KINDS = 16

ROW_ATOMS, BRIEF_ROW_ATOMS = 256, 64
BATCH_ROWS = 8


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
        num_features = len(self.spelling.vocabulary) + NUM_GAP_KINDS * (1 + NUM_PAIR_KINDS)
        self.network = network = BoundaryNetwork(config, num_features, len(BOUNDARIES))
        self.weights: Any = None
        self._normalized = Memo(normalize_word)
        self._logits = Spread(lambda weights, rows: network.apply({"params": weights}, *rows))

    def describe(self) -> dict[str, Any]:
        return {
            "unspaced_scripts": self.atomizer.unspaced_scripts,
            "joins_spaces": self.joins_spaces,
            "features": self.spelling.vocabulary.entries,
            "pairs": self.pairs,
            "multiword": self.expander.describe(),
        }

    def initial_weights(self, key: jax.Array) -> Any:
        row = np.zeros((1, ROW_ATOMS), np.int32)
        return self.network.init(key, row[..., None], row)["params"]

    def read(self, text: str, *, lines_per_break: int = 2) -> Text:
        atoms = self.atomizer.split(text)
        is_last = atoms.line_breaks >= lines_per_break
        is_last[-1:] = True
        return Text(atoms, slices(text, atoms.starts, atoms.ends), is_last)

    def pair_names(self, text: Text) -> list[str]:
        """Each atom with the next; empty where the two can never be one token."""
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

    def boundaries(self, text: Text, *, split_sentences: bool = True) -> np.ndarray:
        if not text.strings:
            return BOUNDARIES[:0]
        segments = np.cumsum(text.is_last) - text.is_last
        logits = self._run(self.features(text), segments.astype(np.int32))
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))

        def is_likely(flag: int, among: np.ndarray) -> np.ndarray:
            return 2 * weights[:, BOUNDARIES & flag > 0].sum(axis=1) > among

        token_weight = weights[:, 1:].sum(axis=1)
        must_end = text.is_last if self.joins_spaces else text.atoms.is_spaced
        ends_token = is_likely(ENDS_TOKEN, weights.sum(axis=1)) | must_end
        ends_sentence = is_likely(ENDS_SENTENCE, token_weight) & split_sentences | text.is_last
        flags = ENDS_SENTENCE * ends_sentence + IS_MULTIWORD * is_likely(IS_MULTIWORD, token_weight)
        return ends_token * (ENDS_TOKEN + flags)

    def _run(self, features: np.ndarray, segments: np.ndarray) -> np.ndarray:
        """Runs the network over rows that overlap by its reach, so that the cuts leave no trace."""
        is_brief = len(features) + 2 * self.reach <= BRIEF_ROW_ATOMS
        row_atoms = BRIEF_ROW_ATOMS if is_brief else max(ROW_ATOMS, 4 * self.reach)
        stride = row_atoms - 2 * self.reach
        places = np.arange(0, len(features), stride)[:, None] + np.arange(row_atoms) - self.reach
        places[(places < 0) | (places >= len(features))] = PADDING
        rows = Packed(places, np.append(segments, PADDING).astype(np.int32)[places])
        batches = packed_batches(rows, 1 if len(places) == 1 else BATCH_ROWS * batch_scale())
        inputs = ((features[words], segments) for words, segments in batches)
        logits = np.concatenate(self._logits(self.weights, inputs))[:, self.reach : -self.reach]
        return logits.reshape(-1, len(BOUNDARIES))[: len(features)]

"""Predicts UPOS, XPOS and FEATS."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from parser.corpus import batching
from parser.corpus.spelling import Spelling, word_features
from parser.corpus.tagset import TAG_COLUMNS, Tagset
from parser.corpus.vocabulary import NUM_SPECIALS, UNKNOWN
from parser.models.config import LabelerConfig
from parser.models.labeler import NO_TAG, TagColumn, TaggerNetwork

ROW_WORDS = 128
BATCH_WORDS = 1024


class Tagger:
    def __init__(self, config: LabelerConfig, tagset: Tagset, features: Sequence[str]) -> None:
        self.spelling = Spelling(word_features, features)
        self.columns = [TAG_COLUMNS.index(name) for name in tagset.columns]
        columns = tuple(
            TagColumn(
                len(tagset.vocabularies[name].entries),
                tagset.feats_parts[NUM_SPECIALS:] if name == "feats" else None,
            )
            for name in tagset.columns
        )
        self.network = TaggerNetwork(config, len(self.spelling.vocabulary), columns)
        self.weights: Any = None
        self._predict = jax.jit(self.network.apply)

    def describe(self) -> dict[str, Any]:
        return {"features": self.spelling.vocabulary.entries}

    def initial_weights(self, key: jax.Array) -> Any:
        row = np.zeros((1, ROW_WORDS), np.int32)
        return self.network.init(key, row[..., None], row, row)["params"]

    def classes(self, tags: np.ndarray) -> np.ndarray:
        """Tag ids as the network numbers them."""
        return np.maximum(tags[:, self.columns] - NUM_SPECIALS, NO_TAG)

    def tag(
        self, forms: Sequence[str], lengths: np.ndarray, given: np.ndarray | None = None
    ) -> np.ndarray:
        """Tag ids for the words of sentences laid end to end, in agreement with `given` UPOS."""
        features = self.spelling.encode(forms)
        fixed = (
            np.full(len(forms), NO_TAG, np.int32) if given is None else self.classes(given)[:, 0]
        )
        capacities = np.array([batching.capacity_for(n, ROW_WORDS, 4) for n in lengths.tolist()])
        offsets = batching.offsets_of(lengths)
        pending = []
        for capacity in np.unique(capacities).tolist():
            group = capacities == capacity
            packed = batching.pack(offsets[group], lengths[group], capacity)
            rows = 1 if len(packed.words) == 1 else max(1, BATCH_WORDS // capacity)
            for words, segments in batching.packed_batches(packed, rows):
                inputs = features[words], segments, fixed[words]
                pending.append((words, self._predict({"params": self.weights}, *inputs)))
        tags = np.full((len(forms), len(TAG_COLUMNS)), UNKNOWN, np.int32)
        for words, classes in pending:
            is_word = words != batching.PADDING
            tags[words[is_word][:, None], self.columns] = (
                np.asarray(classes)[is_word] + NUM_SPECIALS
            )
        return tags

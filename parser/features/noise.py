"""Hides rare words and features in training, so that a model learns to do without them."""

import numpy as np

from parser.features.vector_table import VectorTable
from parser.features.vocabulary import NUM_SPECIALS, UNKNOWN_ID


def drop_rare_features(
    features: np.ndarray, vectors: VectorTable, strength: float, rng: np.random.Generator
) -> np.ndarray:
    """Spares the column of pretrained vectors, which a word has however rare it is."""
    own, pretrained = np.split(features, [features.shape[1] - bool(vectors)], axis=1)
    return np.column_stack([drop_rare(own, strength, rng), pretrained])


def drop_rare(ids: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Makes an id that occurs c times unknown with probability strength / (strength + c)."""
    if not strength:
        return ids
    rates = (strength / (strength + np.bincount(ids.ravel()))).astype(np.float32)
    rates[:NUM_SPECIALS] = 0
    return np.where(rng.random(ids.shape, np.float32) < rates[ids], np.int32(UNKNOWN_ID), ids)

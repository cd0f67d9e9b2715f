"""Turns a file of word vectors into a model's table."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from parser.corpus.errors import ArcbeamError, plural
from parser.corpus.sentence import Sentence
from parser.corpus.source import PathLike
from parser.corpus.tagset import column
from parser.corpus.vector_files import read_vectors
from parser.corpus.vocabulary import NUM_SPECIALS, UNKNOWN, vector_key
from parser.devices import mesh
from parser.models.config import VectorsConfig
from parser.models.word_vectors import VectorTable

logger = logging.getLogger(__name__)


def load_table(
    path: PathLike, config: VectorsConfig, sentences: Sequence[Sentence]
) -> tuple[VectorTable, dict[str, Any]]:
    """The table for a treebank, and its provenance."""
    forms = column(sentences, "forms")
    wanted = set(map(vector_key, set(forms)))
    words, values, counts = read_vectors(path, wanted, config.max_new_words)
    if wanted.isdisjoint(words):
        raise ArcbeamError(f"{path}: has no word of the treebank; is it in another language?")
    # Rounded as the model's file will be, so that training sees what parsing does.
    values = standardize(values, config.max_size).astype(np.float16)
    table = VectorTable(words, values.shape[1])
    table.weights = mesh.replicate(np.pad(values.astype(np.float32), ((NUM_SPECIALS, 0), (0, 0))))
    coverage = round(100 * float((table.ids(forms) != UNKNOWN).mean()), 1)
    kept = plural(len(words), "vector")
    logger.info("%s: kept %s, which cover %.1f%% of the training words", path, kept, coverage)
    checksum = hashlib.sha256("\n".join(words).encode() + values.tobytes()).hexdigest()
    return table, {"file": Path(path).name, **counts, "coverage": coverage, "sha256": checksum}


def standardize(values: np.ndarray, max_size: int) -> np.ndarray:
    """Centred unit vectors of at most `max_size` principal components."""
    values = _unit(values.astype(np.float64))
    values -= values.mean(axis=0)
    if values.shape[1] > max_size:
        axes = np.linalg.eigh(values.T @ values).eigenvectors[:, ::-1][:, :max_size]
        values = values @ (axes * np.sign(axes.sum(axis=0)))
    return _unit(values)


def _unit(values: np.ndarray) -> np.ndarray:
    return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-12)

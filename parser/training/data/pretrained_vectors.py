"""Turns a file of word vectors into a model's table."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from parser.base.errors import ArcbeamError, plural
from parser.base.paths import PathLike
from parser.config.settings import VectorsConfig
from parser.corpus.sentence import Sentence, column
from parser.corpus.word_forms import vector_key
from parser.features.vector_table import VectorTable
from parser.features.vocabulary import NUM_SPECIALS, UNKNOWN_ID
from parser.formats.word_vectors import read_vectors

logger = logging.getLogger(__name__)


class PretrainedVectors(NamedTuple):
    table: VectorTable
    provenance: dict[str, Any]


def load_vectors(
    path: PathLike, config: VectorsConfig, sentences: Sequence[Sentence]
) -> PretrainedVectors:
    """Keeps the vectors of the sentences' words, and as many others as `config` allows."""
    forms = column(sentences, "forms")
    wanted = set(map(vector_key, set(forms)))
    words, values, counts = read_vectors(path, wanted, config.max_new_words)
    if wanted.isdisjoint(words):
        raise ArcbeamError(f"{path}: has no word of the treebank; is it in another language?")
    # Rounded as the model's file will be, so that training sees what parsing does.
    values = standardize(values, config.max_size).astype(np.float16)
    table = VectorTable(words, values.shape[1])
    table.values = np.pad(values, ((NUM_SPECIALS, 0), (0, 0)))
    coverage = round(100 * float((table.ids(forms) != UNKNOWN_ID).mean()), 1)
    kept = plural(len(words), "vector")
    logger.info("%s: kept %s, which cover %.1f%% of the training words", path, kept, coverage)
    checksum = hashlib.sha256("\n".join(words).encode() + values.tobytes()).hexdigest()
    provenance = {"file": Path(path).name, **counts, "coverage": coverage, "sha256": checksum}
    return PretrainedVectors(table, provenance)


def standardize(values: np.ndarray, max_size: int) -> np.ndarray:
    """Returns centred unit vectors of at most `max_size` principal components."""
    values = _unit(values.astype(np.float64))
    values -= values.mean(axis=0)
    if values.shape[1] > max_size:
        axes = np.linalg.eigh(values.T @ values).eigenvectors[:, ::-1][:, :max_size]
        values = values @ (axes * np.sign(axes.sum(axis=0)))
    return _unit(values)


def _unit(values: np.ndarray) -> np.ndarray:
    return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-12)

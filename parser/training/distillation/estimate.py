"""Guesses how long each step of `distill` takes, from this machine's rate of matrix products."""

import functools
import time
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from parser.config.settings import Config
from parser.devices import backend
from parser.models.layers.matmul import matmul

# Of the core on which the times of `config.sizes` were taken, in operations a second.
REFERENCE_RATE = 150e9
# A transformer runs at about this share of the rate of one large product.
EFFICIENCY = 0.55
PIECES_PER_WORD, WORD_CHARS = 1.4, 5.5
OTHER_WEIGHTS = 2_000_000  # of the layers above a transformer, or of a model without one
VECTOR_SECONDS_PER_WORD = 4e-5
STAGE_SECONDS = 40  # to compile, and to count the vocabularies


class Estimates:
    def __init__(self, precision: str) -> None:
        self._precision = precision

    @functools.cached_property
    def _rate(self) -> float:
        size, seconds = 768 * backend.device_scale(), []
        factor, product = jax.device_put(np.ones((size, size), np.float32)), jax.jit(matmul)
        with backend.matmul_precision(self._precision):
            for _ in range(8):
                start = time.perf_counter()
                product(factor, factor).block_until_ready()
                seconds.append(time.perf_counter() - start)
        return 2 * size**3 / min(seconds)

    def teacher(self, shape: Mapping[str, Any], config: Config, gold_words: int) -> float:
        """An update takes three times the products of a parse."""
        words = gold_words * config.pretraining.passes * config.pretraining.max_epochs
        return 2 * STAGE_SECONDS + 3 * self.labelling(shape, words)

    def vectors(self, text_chars: int) -> float:
        return VECTOR_SECONDS_PER_WORD * text_chars / WORD_CHARS

    def labelling(self, shape: Mapping[str, Any] | None, words: float) -> float:
        weights = OTHER_WEIGHTS
        if shape:
            layer = shape["size"] * (4 * shape["size"] + 2 * shape["inner_size"])
            weights += shape["num_layers"] * layer
        return 2 * weights * PIECES_PER_WORD * words / (EFFICIENCY * self._rate)

    def student(
        self, per_word: float, config: Config, gold_words: int, silver_words: float
    ) -> float:
        """Its products are small, and so gain less from a faster machine."""
        in_epoch = silver_words + max(gold_words, silver_words / config.silver.ratio)
        words = in_epoch * config.pretraining.passes * config.pretraining.max_epochs
        return 3 * STAGE_SECONDS + per_word * words * (REFERENCE_RATE / self._rate) ** 0.5


def in_words(seconds: float) -> str:
    minutes = max(round(seconds / 60), 1)
    return f"{minutes} min" if minutes < 100 else f"{minutes / 60:.1f} h"

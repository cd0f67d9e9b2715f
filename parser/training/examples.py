"""The training sentences as arrays, for the parser's stages."""

import dataclasses

import numpy as np

from parser.corpus.batching import Batch
from parser.training.backprop import drop_rare


@dataclasses.dataclass(frozen=True)
class Examples:
    tokens: np.ndarray  # [words, columns], with jackknifed tags
    lengths: np.ndarray
    # [words, 2]: a derivation takes two actions for each word, a tree a head and a label.
    targets: np.ndarray

    def gold(self, batch: Batch) -> np.ndarray:
        """[rows, 2 * capacity]. Past a sentence's end the values mean nothing."""
        return self.targets[batch.words].reshape(len(batch.words), -1)

    def noisy_tokens(self, word_dropout: float, rng: np.random.Generator) -> np.ndarray:
        return np.column_stack(
            [drop_rare(self.tokens[:, 0], word_dropout, rng), self.tokens[:, 1:]]
        )

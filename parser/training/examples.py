"""The training sentences as arrays, for the parser's stages."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from parser.corpus.batching import PADDING, Batch
from parser.corpus.sentence import Sentence
from parser.models.encoder import EncoderTargets
from parser.models.labeler import NO_TAG
from parser.pipeline.tagger import Encoder
from parser.training.backprop import drop_rare, drop_rare_features


@dataclasses.dataclass(frozen=True)
class Examples:
    tokens: np.ndarray  # [words, columns], with jackknifed tags
    lengths: np.ndarray
    # [words, 2]: a derivation takes two actions for each word, a tree a head and a label.
    targets: np.ndarray

    def room(self) -> np.ndarray:
        """The places of a row that each sentence takes."""
        return self.lengths

    def gold(self, batch: Batch) -> np.ndarray:
        """[rows, 2 * capacity]. Past a sentence's end the values mean nothing."""
        return self.targets[batch.words].reshape(len(batch.words), -1)

    def noisy_tokens(self, word_dropout: float, rng: np.random.Generator) -> np.ndarray:
        return np.column_stack(
            [drop_rare(self.tokens[:, 0], word_dropout, rng), self.tokens[:, 1:]]
        )


@dataclasses.dataclass(frozen=True)
class EncoderExamples(Examples):
    """`tokens` holds each word's spelling features, after its pieces if it has any."""

    encoder: Encoder
    classes: np.ndarray  # [words, columns]: the tags and the lemma's rule
    head_offsets: np.ndarray

    def room(self) -> np.ndarray:
        return self.encoder.room(self.tokens, self.lengths)

    def noisy_features(self, word_dropout: float, rng: np.random.Generator) -> np.ndarray:
        pieces, own = np.split(self.tokens, [self.encoder.num_piece_columns], axis=1)
        return np.hstack([pieces, drop_rare_features(own, self.encoder.vectors, word_dropout, rng)])

    def noisy_tokens(self, word_dropout: float, rng: np.random.Generator) -> np.ndarray:
        """The vectors of the encoder as it stands, with dropout: without, it knows the answers."""
        features = self.noisy_features(word_dropout, rng)
        return self.encoder.analyse_features(features, self.lengths, noise=rng).vectors[:]

    def encoder_inputs(
        self, features: np.ndarray, words: np.ndarray, segments: np.ndarray
    ) -> tuple:
        """The arguments of `vectors_and_loss`, for rows of words."""
        is_word = words != PADDING
        classes = np.where(is_word[..., None], self.classes[words], NO_TAG)
        heads = np.where(is_word, np.arange(words.shape[1]) + self.head_offsets[words], NO_TAG)
        return features[words], segments, EncoderTargets(classes, heads.astype(np.int32))  # type: ignore[arg-type]


def head_offsets(sentences: Sequence[Sentence]) -> np.ndarray:
    """How far to the right each word's head is; 0 for the root."""
    return np.array([(head or n) - n for s in sentences for n, head in enumerate(s.heads, 1)])

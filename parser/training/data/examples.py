"""The training sentences as arrays, for the parser's stages."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np

from parser.corpus.guesses import are_unchecked
from parser.corpus.sentence import Sentence, column, lengths_of
from parser.corpus.trees import Tree
from parser.features.batching import PADDING, SentenceBatch
from parser.features.noise import drop_rare, drop_rare_features
from parser.features.tagger_vocabulary import NO_RULE, Analysis
from parser.features.tagset import NO_TAG
from parser.jax_engine.encoder import Encoder
from parser.jax_engine.engine import JaxEngine
from parser.models.encoder import EncoderTargets
from parser.models.search_batch import SearchBatch
from parser.pipeline.model_folder import Weights
from parser.pipeline.tagging_step import parser_inputs
from parser.training.data.respelling import title_case
from parser.training.loop.trainer import LazyBatch


@dataclasses.dataclass(frozen=True)
class Examples:
    """For a parser that reads ids of words and tags."""

    engine: JaxEngine
    inputs: np.ndarray  # [words, columns]
    lengths: np.ndarray
    targets: np.ndarray  # [words, 2]: see `Parser.targets`
    is_guess: np.ndarray  # [words, 2]: of the head and of the label, in a completed tree

    @classmethod
    def of(
        cls,
        engine: JaxEngine,
        sentences: Sequence[Sentence],
        trees: Iterable[Tree],
        tags: np.ndarray,
    ) -> "Examples":
        """The parser will read `tags`, which should be predicted ones."""
        inputs = parser_inputs(engine, sentences, Analysis(tags))
        return cls(
            engine, inputs, lengths_of(sentences), engine.parser.targets(trees), _guesses(sentences)
        )

    def room(self) -> np.ndarray:
        """Returns how many places of a batch's row each sentence needs."""
        return self.lengths

    def gold(self, batch: SentenceBatch) -> np.ndarray:
        """Returns the targets as [rows, 2 * capacity]. Past a sentence's end they mean nothing."""
        return self.targets[batch.words].reshape(len(batch.words), -1)

    def noisy_inputs(self, word_dropout: float, rng: np.random.Generator) -> np.ndarray:
        """Returns the search's inputs, with rare words hidden at random."""
        words = drop_rare(self.inputs[:, 0], word_dropout, rng)
        return np.column_stack([words, self.inputs[:, 1:]])

    def whole_sentences(
        self, batches: list[SentenceBatch], word_dropout: float, rng: np.random.Generator
    ) -> list[tuple[SentenceBatch, LazyBatch]]:
        """Pairs each batch with a function that makes the arrays for `forward`."""
        inputs, batcher = self.noisy_inputs(word_dropout, rng), self.engine.parser.batcher
        fitting = batcher.split_to_fit(inputs, batches)
        return [(batch, functools.partial(batcher.batch, inputs, batch)) for batch in fitting]

    def forward(self, params: Weights, arrays: Any, rngs: Any) -> tuple[SearchBatch, Any]:
        """Runs all that lies under the parser's network, and returns its loss too, under `jit`."""
        return arrays, 0.0


@dataclasses.dataclass(frozen=True)
class EncoderExamples(Examples):
    """For a parser over an encoder. `inputs` holds the encoder's features."""

    encoder: Encoder
    classes: np.ndarray  # [words, columns]: the tags and the lemma's rule
    head_offsets: np.ndarray  # how far to the right each word's head is; 0 for the root
    forms: np.ndarray  # folded

    @classmethod
    def of(
        cls,
        engine: JaxEngine,
        sentences: Sequence[Sentence],
        trees: Iterable[Tree],
        tags: np.ndarray,
    ) -> "EncoderExamples":
        """The encoder will learn `tags`."""
        encoder, lemmatizer = cast(Encoder, engine.tagger), engine.components.lemmatizer
        vocabulary, forms = encoder.vocabulary, column(sentences, "forms")
        lemmas = column(sentences, "lemmas")
        rules = lemmatizer.rules_of(forms, lemmas) if lemmatizer else [NO_RULE] * len(forms)
        forms = engine.components.folding.words(forms)
        offsets = [(head or n) - n for s in sentences for n, head in enumerate(s.heads, 1)]
        return cls(
            engine,
            inputs=vocabulary.features(forms),
            lengths=lengths_of(sentences),
            targets=engine.parser.targets(trees),
            is_guess=_guesses(sentences),
            encoder=encoder,
            classes=np.column_stack([vocabulary.classes(tags), vocabulary.rule_classes(rules)]),
            head_offsets=np.array(offsets),
            forms=np.array(forms, object),
        )

    def room(self) -> np.ndarray:
        return self.encoder.vocabulary.room(self.inputs, self.lengths)

    def noisy_features(self, word_dropout: float, rng: np.random.Generator) -> np.ndarray:
        vocabulary = self.encoder.vocabulary
        pieces, own = np.split(self._recased_inputs(rng), [vocabulary.num_piece_columns], axis=1)
        return np.hstack([pieces, drop_rare_features(own, vocabulary.vectors, word_dropout, rng)])

    def _recased_inputs(self, rng: np.random.Generator) -> np.ndarray:
        """Puts a few sentences in capitals or in title case, under their usual tags.

        A transformer knows both already, and its subwords would need other room.
        """
        share, vocabulary = self.engine.components.config.text.recased, self.encoder.vocabulary
        if not share or vocabulary.num_piece_columns:
            return self.inputs
        inputs, casings = self.inputs.copy(), (str.upper, title_case)
        draws = (rng.random(len(self.lengths)) / share * len(casings)).astype(int)
        for number, recase in enumerate(casings):
            words = np.flatnonzero((draws == number).repeat(self.lengths))
            inputs[words] = vocabulary.features(list(map(recase, self.forms[words])))
        return inputs

    def noisy_inputs(self, word_dropout: float, rng: np.random.Generator) -> np.ndarray:
        """Runs the encoder with dropout. Without it, the vectors would give the answers away."""
        features = self.noisy_features(word_dropout, rng)
        free = np.full(len(features), NO_TAG, np.int32)
        return self.engine.tag(features, self.lengths, free, noise=rng)[1][:]

    def whole_sentences(
        self, batches: list[SentenceBatch], word_dropout: float, rng: np.random.Generator
    ) -> list[tuple[SentenceBatch, LazyBatch]]:
        features = self.noisy_features(word_dropout, rng)

        def arrays(batch: SentenceBatch) -> tuple:
            segments = np.minimum(batch.words, 0)
            return self.encoder_inputs(features, batch.words, segments), batch.lengths

        return [(batch, functools.partial(arrays, batch)) for batch in batches]

    def forward(self, params: Weights, arrays: Any, rngs: Any) -> tuple[SearchBatch, Any]:
        inputs, lengths = arrays
        vectors, loss = self.encode(params, inputs, rngs)
        return SearchBatch.of_rows(vectors, lengths), loss

    def encode(self, params: Weights, inputs: tuple, rngs: Any) -> Any:
        """Returns the vectors and the encoder's own loss for `encoder_inputs`, under `jit`."""
        variables = {"params": params["encoder"]}
        return self.encoder.network.apply(variables, *inputs, method="vectors_and_loss", rngs=rngs)

    def encoder_inputs(
        self, features: np.ndarray, words: np.ndarray, segments: np.ndarray
    ) -> tuple:
        """Returns the arguments of `vectors_and_loss` for rows of words."""
        is_word = words != PADDING
        classes = np.where(is_word[..., None], self.classes[words], NO_TAG)
        is_given = is_word & ~self.is_guess[words, 0]
        heads = np.where(is_given, np.arange(words.shape[1]) + self.head_offsets[words], NO_TAG)
        return features[words], segments, EncoderTargets(classes, heads.astype(np.int32))  # type: ignore[arg-type]


def _guesses(sentences: Sequence[Sentence]) -> np.ndarray:
    return np.column_stack([are_unchecked(sentences, name) for name in ("heads", "deprels")])

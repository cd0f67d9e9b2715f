"""What the transition-based and the graph-based parser have in common."""

import abc
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from parser.corpus import batching, limits, pseudo_projective
from parser.corpus.errors import ArcbeamError
from parser.corpus.tagset import Tagset
from parser.corpus.vocabulary import NUM_SPECIALS, Memo, Vocabulary, normalize_word
from parser.models.config import MAX_BEAM_SIZE, Config
from parser.models.tokens import TokenBatch, split_to_fit, token_batch

SOFTMAX, STRUCTURED = "softmax", "structured"


class Search(NamedTuple):
    decoder: str
    beam_size: int


class Tree(NamedTuple):
    heads: list[int]
    labels: list[str]


class Parser(abc.ABC):
    """`weights` has a `network`, a `perceptron` or both: one for each of its decoders."""

    max_words = limits.MAX_SENTENCE_WORDS
    labels: Vocabulary
    beam_decoder: str | None = None  # where there are two, the one that was better on dev

    def __init__(self, config: Config, tagset: Tagset, words: Sequence[str]) -> None:
        self.config, self.tagset = config, tagset
        self.words = vocabulary = Vocabulary(words)
        self.weights: dict[str, Any] = {}
        self._word_ids = Memo[str, int](lambda form: vocabulary[normalize_word(form)])
        self._decode = jax.jit(self.decode, static_argnames="search")

    @abc.abstractmethod
    def describe(self) -> dict[str, Any]:
        """The constructor's arguments after `tagset`, as JSON."""

    @abc.abstractmethod
    def initial_weights(self, key: jax.Array) -> dict[str, Any]: ...

    @abc.abstractmethod
    def shapes(self, beam_size: int) -> list[batching.Shape]:
        """The shapes of batches, by growing capacity."""

    @abc.abstractmethod
    def decode(
        self, weights: dict[str, Any], batch: TokenBatch, search: Search
    ) -> tuple[jax.Array, jax.Array]:
        """Heads and label ids, each [rows, capacity]. This runs under `jit`."""

    def choose_search(self, decoder: str | None = None, beam_size: int | None = None) -> Search:
        """Fills in the model's defaults, and refuses what it cannot do."""
        has_perceptron = "perceptron" in self.weights
        if decoder not in (None, SOFTMAX, STRUCTURED):
            raise ArcbeamError(f"decoder must be {SOFTMAX} or {STRUCTURED}, not {decoder!r}")
        if decoder == SOFTMAX and "network" not in self.weights:
            raise ArcbeamError("this model is linear and has no softmax; use --decoder=structured")
        if decoder == STRUCTURED and not has_perceptron:
            raise ArcbeamError("this model has no structured layer; use --decoder=softmax")
        if beam_size is None:
            beam_size = self.config.perceptron.beam_size
        elif not 1 <= beam_size <= MAX_BEAM_SIZE:
            raise ArcbeamError(f"beam_size must be between 1 and {MAX_BEAM_SIZE}, not {beam_size}")
        # The perceptron is trained for a beam: without one, the softmax is better and faster.
        is_greedy_network = beam_size == 1 and "network" in self.weights
        if is_greedy_network or not has_perceptron:
            return Search(decoder or SOFTMAX, beam_size)
        return Search(decoder or self.beam_decoder or STRUCTURED, beam_size)

    def encode(self, forms: Sequence[str], tags: np.ndarray) -> np.ndarray:
        """An array of tokens: each word's id, then its tags."""
        words = np.fromiter(map(self._word_ids.__getitem__, forms), np.int32, len(forms))
        return np.column_stack([words, tags])

    def parse(self, tokens: np.ndarray, lengths: np.ndarray, search: Search) -> list[Tree]:
        # All the batches are dispatched before any result is awaited, so the device never idles.
        batches = batching.sorted_batches(lengths, self.shapes(search.beam_size))
        pending = [
            (batch.words, self._decode(self.weights, token_batch(tokens, batch), search))
            for batch in split_to_fit(tokens, batches)
        ]
        arcs = np.zeros((2, len(tokens)), np.int32)
        for words, result in pending:
            is_word = words != batching.PADDING
            arcs[:, words[is_word]] = np.stack(jax.device_get(result))[:, is_word]
        heads, label_ids = arcs
        names = [""] * NUM_SPECIALS + self.labels.entries
        labels = np.array(names, object)[label_ids]
        columns = (batching.split_by(array.tolist(), lengths.tolist()) for array in (heads, labels))
        trees = list(map(Tree, *columns))
        is_lifted = np.array([pseudo_projective.LIFTED in name for name in names])[label_ids]
        for number in np.unique(np.repeat(np.arange(len(lengths)), lengths)[is_lifted]):
            trees[number] = Tree(*pseudo_projective.lower(*trees[number]))
        return trees

"""What the transition-based and the graph-based parser have in common."""

import abc
import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from parser.corpus import batching, extra_roots, limits, pseudo_projective
from parser.corpus.errors import ArcbeamError
from parser.corpus.partial_trees import PartialTree, impose
from parser.corpus.tagset import Tagset
from parser.corpus.vocabulary import NUM_SPECIALS, Memo, Vocabulary, normalize_word
from parser.devices.mesh import Spread
from parser.models.config import MAX_BEAM_SIZE, Config
from parser.models.tokens import TokenBatch, split_to_fit, token_batch
from parser.models.word_vectors import VectorTable
from parser.pipeline.constraints import GivenBatch, given_batch, given_table
from parser.pipeline.tagger import Analysis
from parser.transitions.system import FALLBACK_LABELS, RIGHT_ARC

SOFTMAX, STRUCTURED = "softmax", "structured"
# A hypothesis this far behind in log probability almost never catches up.
BEAM_MARGIN = 3.0


class Search(NamedTuple):
    decoder: str
    beam_size: int
    beam_margin: float | None = None  # only the search for one tree, with no arcs given, is pruned


class Tree(NamedTuple):
    heads: list[int]
    labels: list[str]


def spread(function: Callable[..., Any]) -> Spread:
    """For `Parser.run`, from a function with the arguments of `decode`."""
    return Spread(lambda weights, inputs, search: function(weights, inputs[0], search, inputs[1]))


def by_word(num_words: int, results: Iterable[tuple[batching.Batch, Any]]) -> np.ndarray:
    """The batches' heads and label ids, with the words end to end again."""
    arcs = np.zeros((2, num_words + 1), np.int32)
    for batch, result in results:
        arcs[:, batch.words] = result  # PADDING lands in the spare last column
    return arcs[:, :-1]


class Parser(abc.ABC):
    """`weights` has a `network`, a `structured` layer or both: one for each of its decoders."""

    max_words = limits.MAX_SENTENCE_WORDS
    labels: Vocabulary
    root_only_labels: set[str]
    beam_decoder: str | None = None  # where there are two, the one that was better on dev

    def __init__(self, config: Config, tagset: Tagset, words: Sequence[str]) -> None:
        self.config, self.tagset = config, tagset
        self.words = vocabulary = Vocabulary(words)
        self.weights: dict[str, Any] = {}
        self.vectors = VectorTable()  # only a network over words and tags reads any
        self._word_ids = Memo[str, int](lambda form: vocabulary[normalize_word(form)])
        self._decode = spread(self.decode)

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
        self, weights: dict[str, Any], batch: TokenBatch, search: Search, given: GivenBatch | None
    ) -> tuple[jax.Array, jax.Array]:
        """Heads and label ids, each [rows, capacity]. This runs under `jit`."""

    def choose_search(
        self,
        decoder: str | None = None,
        beam_size: int | None = None,
        beam_margin: float | None = None,
    ) -> Search:
        """Fills in the model's defaults, and refuses what it cannot do."""
        is_structured = "structured" in self.weights
        if decoder not in (None, SOFTMAX, STRUCTURED):
            raise ArcbeamError(f"decoder must be {SOFTMAX} or {STRUCTURED}, not {decoder!r}")
        if decoder == SOFTMAX and "network" not in self.weights:
            raise ArcbeamError("this model is linear and has no softmax; use --decoder=structured")
        if decoder == STRUCTURED and not is_structured:
            raise ArcbeamError("this model has no structured layer; use --decoder=softmax")
        if beam_size is None:
            beam_size = self.config.structured.beam_size
        elif not 1 <= beam_size <= MAX_BEAM_SIZE:
            raise ArcbeamError(f"beam_size must be between 1 and {MAX_BEAM_SIZE}, not {beam_size}")
        # The structured layer is trained for a beam: without one, the softmax is better and faster.
        is_greedy_network = beam_size == 1 and "network" in self.weights
        if is_greedy_network or not is_structured:
            decoder = decoder or SOFTMAX
        decoder = decoder or self.beam_decoder or STRUCTURED
        if beam_margin is None:
            # A perceptron's scores have no fixed scale.
            has_scale = decoder == SOFTMAX or self.config.structured.method == "global"
            beam_margin = BEAM_MARGIN if has_scale else math.inf
        elif not beam_margin >= 0:
            raise ArcbeamError(f"beam_margin must be 0 or more, or inf, not {beam_margin}")
        prunes = beam_size > 1 and beam_margin < math.inf
        return Search(decoder, beam_size, beam_margin if prunes else None)

    def encode(self, forms: Sequence[str], analysis: Analysis) -> np.ndarray:
        """An array of tokens: each word's vector from the encoder, or its id and its tags."""
        if analysis.vectors is not None:
            return analysis.vectors
        words = np.fromiter(map(self._word_ids.__getitem__, forms), np.int32, len(forms))
        return self.vectors.append_ids(np.column_stack([words, analysis.tags]), forms)

    @functools.cached_property
    def label_names(self) -> np.ndarray:
        return np.array([""] * NUM_SPECIALS + self.labels.entries, object)

    @functools.cached_property
    def has_extra_roots(self) -> bool:
        return extra_roots.MARK in "".join(self.label_names)

    @functools.cached_property
    def _needs_finishing(self) -> np.ndarray:
        marks = {pseudo_projective.LIFTED, extra_roots.MARK}
        return np.array([not marks.isdisjoint(name) for name in self.label_names])

    def parse(
        self,
        tokens: np.ndarray,
        lengths: np.ndarray,
        search: Search,
        given: Sequence[PartialTree] | None = None,
    ) -> list[Tree]:
        heads, label_ids = self.arcs(tokens, lengths, search, given)
        labels = self.label_names[label_ids]
        columns = (batching.split_by(array.tolist(), lengths.tolist()) for array in (heads, labels))
        trees = list(map(Tree, *columns))
        if given:
            return list(map(self.finish, trees, given))
        numbers = np.arange(len(lengths)).repeat(lengths)
        for number in set(numbers[self._needs_finishing[label_ids]]):
            trees[number] = self.finish(trees[number])
        return trees

    def arcs(
        self,
        tokens: np.ndarray,
        lengths: np.ndarray,
        search: Search,
        given: Sequence[PartialTree] | None,
    ) -> np.ndarray:
        """Heads and label ids, [2, words]."""
        results = self.run(self._decode, tokens, lengths, search, self.constraints(given))
        return by_word(len(tokens), results)

    def finish(self, tree: Tree, given: PartialTree | None = None) -> Tree:
        """Lowers lifted arcs, puts in the given ones that the search missed, and frees roots."""
        if pseudo_projective.LIFTED in "".join(tree.labels):
            tree = Tree(*pseudo_projective.lower(*tree))
        if given:
            tree = Tree(*impose(given, *tree, FALLBACK_LABELS[RIGHT_ARC]))
        return Tree(*extra_roots.unfold(*tree)) if self.has_extra_roots else tree

    def constraints(self, given: Sequence[PartialTree] | None) -> Callable[[batching.Batch], Any]:
        if given is None:
            return lambda batch: None
        return functools.partial(given_batch, given_table(given, self.labels))

    def run(
        self,
        function: Spread,
        tokens: np.ndarray,
        lengths: np.ndarray,
        search: Search,
        extra: Callable[[batching.Batch], Any],
    ) -> list[tuple[batching.Batch, Any]]:
        """Each batch, and what `function` makes of it."""
        batches = batching.sorted_batches(lengths, self.shapes(search.beam_size))
        batches = list(split_to_fit(tokens, batches))
        inputs = ((token_batch(tokens, batch), extra(batch)) for batch in batches)
        return list(zip(batches, function(self.vectors.attach(self.weights), inputs, search)))

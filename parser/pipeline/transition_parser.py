"""A transition system and a scorer, joined by the beam search."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from parser.corpus.batching import Shape
from parser.corpus.partial_trees import PartialTree
from parser.corpus.tagset import TAG_COLUMNS, Tagset
from parser.devices.backend import batch_scale
from parser.devices.mesh import Spread
from parser.models.config import Config
from parser.models.network import GivenVectors, ParserNetwork, WordAndTagEmbedding, arc_standard
from parser.models.scorers import LinearScorer, NetworkScorer, structured_scorer
from parser.models.tokens import TokenBatch, TokenIds
from parser.models.word_vectors import VectorTable
from parser.models.zhang_nivre import ZhangNivreScorer
from parser.pipeline.constraints import GivenBatch, transition_penalty
from parser.pipeline.packed_parsing import Rows, packed_arcs
from parser.pipeline.parsers import SOFTMAX, Parser, Search, spread
from parser.search.beam import Path, Scorer, Trellis, beam_search, follow, read_trees
from parser.transitions.arc_eager import ArcEager
from parser.transitions.arc_standard import ArcStandard
from parser.transitions.packed import PackedRows
from parser.transitions.system import (
    KIND_NAMES,
    LEFT_ARC,
    NO_LABEL,
    NO_TOKEN,
    ROOT_ARC,
    Action,
    Inventory,
    TransitionSystem,
)

# For each capacity: the most rows, and the most hypotheses in a step. Long sentences are rare, so
# large batches of them would stand mostly empty.
BATCH_LIMITS = {32: (96, 256), 128: (32, 128), 512: (4, 32), 2048: (4, 32), 10_000: (1, 1)}


class Steps(NamedTuple):
    """For each step of a derivation. A margin is infinite where the step had no rival."""

    score: Any
    kind_margin: Any  # over the best action of another kind
    label_margin: Any  # over the best one of its kind with another label
    first: Any  # the tokens of the system's `pair`
    second: Any
    dependent: Any  # NO_TOKEN if the step made no arc


def system_for(config: Config) -> TransitionSystem:
    return arc_standard(config.network) if config.is_neural else ArcEager()


class TransitionParser(Parser):
    scorer: LinearScorer

    def __init__(
        self,
        config: Config,
        tagset: Tagset,
        words: Sequence[str],
        actions: Sequence[Sequence[str]],
        labels: Sequence[str] = (),
        beam_decoder: str | None = None,
        vectors: VectorTable | None = None,
    ) -> None:
        super().__init__(config, tagset, words)
        self.beam_decoder = beam_decoder
        if vectors and config.parser == "network":
            self.vectors = vectors
        self.system = system_for(config)
        self.inventory = Inventory(
            tuple(Action(KIND_NAMES.index(kind), label) for kind, label in actions), tuple(labels)
        )
        self.labels = self.inventory.labels
        on_words = {label for kind, label in self.inventory.actions if kind != ROOT_ARC}
        self.root_only_labels = set(self.labels.entries) - on_words
        self._decode_rows = Spread(self.decode_rows)
        self.jitted_beam = spread(self._beam)
        self.jitted_steps = spread(self._steps)
        if config.is_neural:
            tokens = _token_vectors(config, tagset, len(self.words), self.vectors.size)
            network = ParserNetwork(config.network, tokens, len(self.labels), len(self.inventory))
            is_global = config.structured.method == "global"
            self.scorer = NetworkScorer(network, config.phi_parts(), is_global)
        else:
            self.scorer = ZhangNivreScorer(self.inventory, config.linear.hash_bits)

    def describe(self) -> dict[str, Any]:
        return {
            "words": self.words.entries,
            "actions": describe_actions(self.inventory),
            "labels": self.labels.entries,
            "beam_decoder": self.beam_decoder,
        }

    def initial_weights(self, key: jax.Array) -> dict[str, Any]:
        weights = {"structured": self.scorer.zeros()}
        if isinstance(self.scorer, NetworkScorer):
            network, system = self.scorer.network, arc_standard(self.config.network)
            tokens = np.tile(network.token_vectors.example(), (1, system.num_positions, 1))
            labels = np.zeros((1, system.num_label_positions), np.int32)
            legal = np.ones((1, len(self.inventory)), bool)
            weights["network"] = network.init(key, tokens, labels, legal)["params"]
        return weights

    def shapes(self, beam_size: int) -> list[Shape]:
        scale = batch_scale()
        return [
            Shape(max(1, min(rows * scale, hypotheses * scale // beam_size)), capacity)
            for capacity, (rows, hypotheses) in BATCH_LIMITS.items()
        ]

    def arcs(
        self,
        tokens: np.ndarray,
        lengths: np.ndarray,
        search: Search,
        given: Sequence[PartialTree] | None,
    ) -> np.ndarray:
        if given is not None or not self.config.is_neural:
            return super().arcs(tokens, lengths, search, given)
        return packed_arcs(
            self._decode_rows, self.vectors.attach(self.weights), tokens, lengths, search
        )

    def decode_rows(
        self, weights: dict[str, Any], rows: Rows, search: Search
    ) -> tuple[Array, Array]:
        """Like `decode`, for several sentences a row."""
        assert isinstance(self.system, ArcStandard) and isinstance(self.scorer, NetworkScorer)
        system: Any = PackedRows(self.system, rows.ends)
        batch = rows.token_batch()
        if search == Search(SOFTMAX, 1):
            scorer = self.scorer.logits(weights["network"], batch)
        else:
            scorer = self._scorer(weights, batch, search)
        trellis = beam_search(
            *(system, self.inventory, scorer, jnp.arange(len(rows.ends))),
            capacity=batch.capacity,
            beam_size=search.beam_size,
            margin=search.beam_margin,
            is_settled=system.is_between_sentences,
        )
        return read_trees(system, trellis, trellis.final[:, 0], batch.capacity)

    def decode(
        self, weights: dict[str, Any], batch: TokenBatch, search: Search, given: GivenBatch | None
    ) -> tuple[Array, Array]:
        trellis = self.trellis(weights, batch, search, given)
        return read_trees(self.system, trellis, trellis.final[:, 0], batch.capacity)

    def _beam(
        self, weights: dict[str, Any], batch: TokenBatch, search: Search, given: GivenBatch | None
    ) -> tuple[Array, ...]:
        """Heads and label ids, each [rows, beam, capacity], and scores."""
        trellis = self.trellis(weights, batch, search._replace(beam_margin=None), given)
        arcs = read_trees(self.system, trellis, trellis.final.ravel(), batch.capacity)
        return *(part.reshape(*trellis.final.shape, -1) for part in arcs), trellis.scores

    def _steps(
        self, weights: dict[str, Any], batch: TokenBatch, search: Search, actions: Array
    ) -> Steps:
        scorer, inventory = self._scorer(weights, batch, search), self.inventory
        path = follow(self.system, inventory, batch.lengths, actions)
        rows = jnp.arange(len(actions))

        def step(seen: tuple[Path, Array]) -> Steps:
            (features, legal_kinds, (first, second)), action = seen
            legal = inventory.mask(legal_kinds)
            scores = jnp.where(legal, jax.vmap(scorer)(rows, features, legal), -jnp.inf)
            kind, label = inventory.decode(action)
            score = scores[rows, action]
            is_like = inventory.kinds == kind[:, None]
            rivals = ~is_like, is_like & (np.arange(len(inventory)) != action[:, None])
            by_kind, by_label = (score - scores.max(1, where=r, initial=-jnp.inf) for r in rivals)
            dependent = jnp.where(kind == LEFT_ARC, first, second)
            dependent = jnp.where(label == NO_LABEL, NO_TOKEN, dependent)
            return Steps(score, by_kind, by_label, first, second, dependent)

        by_step = jax.tree.map(lambda array: array.swapaxes(0, 1), (path, actions))
        return jax.tree.map(jnp.transpose, jax.lax.map(step, by_step))

    def _scorer(self, weights: dict[str, Any], batch: TokenBatch, search: Search) -> Scorer:
        if search.decoder == SOFTMAX:
            assert isinstance(self.scorer, NetworkScorer)
            return self.scorer.softmax(weights["network"], batch)
        phi = self.scorer.phi(weights.get("network"), batch)
        return structured_scorer(self.scorer, weights["structured"], phi)

    def trellis(
        self, weights: dict[str, Any], batch: TokenBatch, search: Search, given: GivenBatch | None
    ) -> Trellis:
        system, inventory = self.system, self.inventory
        return beam_search(
            *(system, inventory, self._scorer(weights, batch, search), batch.lengths),
            capacity=batch.capacity,
            beam_size=search.beam_size,
            margin=search.beam_margin if given is None else None,
            penalty=None if given is None else transition_penalty(system, inventory, given),
        )


def describe_actions(inventory: Inventory) -> list[list[str]]:
    return [[KIND_NAMES[action.kind], action.label] for action in inventory.actions]


def _token_vectors(
    config: Config, tagset: Tagset, num_words: int, vector_size: int
) -> WordAndTagEmbedding | GivenVectors:
    if config.has_encoder:
        return GivenVectors(config.encoder.output_size)
    sizes = TokenIds(num_words, *(len(tagset.vocabularies[name]) for name in TAG_COLUMNS))
    return WordAndTagEmbedding(config.network, sizes, tagset.feats_parts, vector_size)

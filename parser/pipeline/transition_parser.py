"""A transition system and a scorer, joined by the beam search."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from parser.corpus.batching import Shape
from parser.corpus.tagset import TAG_COLUMNS, Tagset
from parser.models.config import Config
from parser.models.network import ParserNetwork, WordAndTagEmbedding
from parser.models.scorers import LinearScorer, NetworkScorer, structured_scorer
from parser.models.tokens import NUM_COLUMNS, TokenBatch, TokenIds
from parser.models.zhang_nivre import ZhangNivreScorer
from parser.pipeline.parsers import SOFTMAX, Parser, Search
from parser.search.beam import beam_search, read_trees
from parser.transitions.arc_eager import ArcEager
from parser.transitions.arc_standard import NUM_DESCENDANTS, ArcStandard
from parser.transitions.system import KIND_NAMES, Action, Inventory, TransitionSystem

# For each capacity: the most rows, and the most hypotheses in a step. Long sentences are rare, so
# large batches of them would stand mostly empty.
BATCH_LIMITS = {32: (96, 256), 128: (32, 128), 512: (4, 32), 2048: (4, 32), 10_000: (1, 1)}


def system_for(config: Config) -> TransitionSystem:
    return ArcStandard(config.network.window) if config.parser == "network" else ArcEager()


class TransitionParser(Parser):
    scorer: LinearScorer

    def __init__(
        self,
        config: Config,
        tagset: Tagset,
        words: Sequence[str],
        actions: Sequence[Sequence[str]],
        beam_decoder: str | None = None,
    ) -> None:
        super().__init__(config, tagset, words)
        self.beam_decoder = beam_decoder
        self.system = system_for(config)
        self.inventory = Inventory(
            tuple(Action(KIND_NAMES.index(kind), label) for kind, label in actions)
        )
        self.labels = self.inventory.labels
        if config.parser == "network":
            tag_sizes = (len(tagset.vocabularies[name]) for name in TAG_COLUMNS)
            sizes = TokenIds(len(self.words), *tag_sizes)
            embedding = WordAndTagEmbedding(config.network, sizes, tagset.feats_parts)
            network = ParserNetwork(
                config.network, embedding, len(self.labels), len(self.inventory)
            )
            self.scorer = NetworkScorer(network, config.phi_parts())
        else:
            self.scorer = ZhangNivreScorer(self.inventory, config.linear.hash_bits)

    def describe(self) -> dict[str, Any]:
        actions = describe_actions(self.inventory)
        return {"words": self.words.entries, "actions": actions, "beam_decoder": self.beam_decoder}

    def initial_weights(self, key: jax.Array) -> dict[str, Any]:
        weights = {"perceptron": self.scorer.zeros()}
        if isinstance(self.scorer, NetworkScorer):
            num_positions = ArcStandard(self.config.network.window).num_positions
            tokens = np.zeros((1, num_positions, NUM_COLUMNS), np.int32)
            labels = np.zeros((1, NUM_DESCENDANTS), np.int32)
            legal = np.ones((1, len(self.inventory)), bool)
            weights["network"] = self.scorer.network.init(key, tokens, labels, legal)["params"]
        return weights

    def shapes(self, beam_size: int) -> list[Shape]:
        return [
            Shape(max(1, min(rows, hypotheses // beam_size)), capacity)
            for capacity, (rows, hypotheses) in BATCH_LIMITS.items()
        ]

    def decode(
        self, weights: dict[str, Any], batch: TokenBatch, search: Search
    ) -> tuple[jax.Array, jax.Array]:
        if search.decoder == SOFTMAX:
            assert isinstance(self.scorer, NetworkScorer)
            scorer = self.scorer.softmax(weights["network"], batch)
        else:
            phi = self.scorer.phi(weights.get("network"), batch)
            scorer = structured_scorer(self.scorer, weights["perceptron"], phi)
        trellis = beam_search(
            *(self.system, self.inventory, scorer, batch.lengths),
            capacity=batch.capacity,
            beam_size=search.beam_size,
        )
        return read_trees(self.system, trellis, trellis.final[:, 0], batch.capacity)


def describe_actions(inventory: Inventory) -> list[list[str]]:
    return [[KIND_NAMES[action.kind], action.label] for action in inventory.actions]

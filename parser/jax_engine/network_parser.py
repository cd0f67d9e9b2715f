"""The neural parsers. They find the best trees in packed rows of several sentences."""

import itertools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from parser.base.arguments import check_choice
from parser.config.settings import Config
from parser.corpus.trees import ROOT
from parser.devices.backend import device_scale
from parser.devices.batch_runner import BatchRunner
from parser.features.batching import PADDING, SentenceBatch, offsets_of
from parser.features.packing import ROW_WORDS, parsing_batches, scatter_back
from parser.features.tagset import TAG_COLUMNS
from parser.jax_engine.transition_parser import TransitionParser
from parser.models.parser_network import GivenVectors, ParserNetwork, WordAndTagEmbedding
from parser.models.scorers import NetworkScorer
from parser.models.search_batch import SearchBatch, VectorBatcher, WordIds
from parser.pipeline.components import Components
from parser.pipeline.engine import Arcs, Lengths, Search
from parser.pipeline.model_folder import Weights
from parser.pipeline.options import SOFTMAX
from parser.search.beam import BeamSearch, Scorer
from parser.search.trellis import read_trees
from parser.transitions import SYSTEMS
from parser.transitions.network_features import NetworkSystem
from parser.transitions.packed_rows import PackedSystem

MAX_HYPOTHESES = 512  # in a step over packed rows


class NetworkParser(TransitionParser):
    """The paper's network, which embeds each word and its tags."""

    system: NetworkSystem
    scorer: NetworkScorer

    def __init__(self, components: Components, name: str | None) -> None:
        super().__init__(components, name)
        config = self.config
        self.network = ParserNetwork(
            config.network,
            self._token_vectors(components),
            num_labels=len(self.inventory.labels),
            num_actions=len(self.inventory),
            num_positions=self.system.num_positions,
            num_label_positions=self.system.num_label_positions,
        )
        is_global = config.structured.method == "global"
        self.scorer = NetworkScorer(self.network, config.phi_parts(), is_global)
        self._run_packed = BatchRunner(self._decode_packed, name and f"{name} packed rows")

    @staticmethod
    def system_for(config: Config) -> NetworkSystem:
        systems = {name: s for name, s in SYSTEMS.items() if issubclass(s, NetworkSystem)}
        check_choice("network.system", config.network.system, systems)
        return systems[config.network.system](
            config.network.stack_tokens,
            config.network.buffer_tokens,
            config.network.descendant_tokens,
            config.network.descendant_labels,
        )

    def _token_vectors(self, components: Components) -> WordAndTagEmbedding | GivenVectors:
        tagset = components.tagset
        num_tags = (len(tagset.vocabularies[name]) for name in TAG_COLUMNS)
        sizes = WordIds(len(self.vocabulary.words), *num_tags)
        vector_size = components.vectors.size
        return WordAndTagEmbedding(self.config.network, sizes, tagset.feats_parts, vector_size)

    def initial_weights(self, key: jax.Array) -> Weights:
        inputs = np.tile(self.network.token_vectors.example(), (1, self.system.num_positions, 1))
        labels = np.zeros((1, self.system.num_label_positions), np.int32)
        legal = np.ones((1, len(self.inventory)), bool)
        network = self.network.init(key, inputs, labels, legal)["params"]
        return super().initial_weights(key) | {"network": network}

    def best_arcs(
        self, weights: Weights, inputs: Any, lengths: Lengths, search: Search, given: Any
    ) -> Arcs:
        if given is not None:
            return super().best_arcs(weights, inputs, lengths, search, given)
        rows = max(1, min(self.batcher.MAX_PACKED_ROWS, MAX_HYPOTHESES // search.beam_size))
        full = [
            SentenceBatch((words != PADDING).sum(axis=1, dtype=np.int32), words)
            for words, _ in parsing_batches(lengths, rows * device_scale() * ROW_WORDS)
        ]
        # For each word: the words before it in its sentence, and where that starts in its row.
        before = np.arange(len(inputs)) - offsets_of(lengths).repeat(lengths)
        starts, own_lengths = np.zeros(len(inputs) + 1, np.int32), lengths.repeat(lengths)
        batches: list[SentenceBatch] = []

        def with_ends(batch: SentenceBatch, sent: Any) -> tuple[Any, np.ndarray]:
            batches.append(batch)
            words, capacity = batch.words, batch.words.shape[1]
            starts[words] = first = np.arange(capacity) - before[words]
            ends = np.zeros((len(words), capacity + 1), np.int32)
            ends[:, :-1] = np.where(words == PADDING, 0, first + own_lengths[words])
            return sent, ends

        arguments = itertools.starmap(with_ends, self.batcher.packed(inputs, full))
        results = self._run_packed(weights, arguments, search)
        heads, labels = (scatter_back(len(inputs), batches, part) for part in zip(*results))
        return np.stack([heads - starts[:-1] * (heads != ROOT), labels])

    def _decode_packed(
        self, weights: Weights, rows: tuple[Any, Array], search: Search
    ) -> tuple[Array, Array]:
        """Like `decode`, for several sentences a row. Heads count along the row."""
        sent, ends = rows
        system, batch = PackedSystem(self.system, ends), self.batcher.unpacked(sent, ends.max(1))
        if search == Search(SOFTMAX, 1):
            scorer = self.scorer.logits(weights["network"], batch)
        else:
            scorer = self._scorer(weights, batch, search)
        trellis = BeamSearch(
            system,
            self.inventory,
            scorer,
            jnp.arange(len(ends)),
            capacity=batch.capacity,
            beam_size=search.beam_size,
            margin=search.beam_margin,
            cost=self._rule_cost(system, batch),
            is_settled=system.is_between_sentences,
        ).run()
        return read_trees(system, trellis, trellis.final[:, 0], batch.capacity)

    def _scorer(self, weights: Weights, batch: SearchBatch, search: Search) -> Scorer:
        if search.decoder == SOFTMAX:
            return self.scorer.softmax(weights["network"], batch)
        return super()._scorer(weights, batch, search)


class EncoderParser(NetworkParser):
    """The same network over an encoder's vectors."""

    batcher = VectorBatcher()

    def _token_vectors(self, components: Components) -> GivenVectors:
        return GivenVectors(self.config.encoder.output_size)

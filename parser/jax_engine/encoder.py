"""Runs the contextual encoder, which gives each word its tags, its lemma rule and its vector."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from parser.config.settings import Config
from parser.devices import mesh
from parser.devices.rows import DeviceRows
from parser.features.packing import PackedBatch, scatter_back
from parser.features.tagger_vocabulary import EncoderVocabulary
from parser.jax_engine.tagger import Tagger
from parser.models.encoder import ContextualEncoder, EncoderNetwork, EncoderTargets
from parser.models.layers.piece_pooling import PiecePooling
from parser.models.sequence_labelers import TagColumn
from parser.pipeline.components import Components
from parser.pipeline.model_folder import Weights


class Encoder(Tagger):
    vocabulary: EncoderVocabulary
    network: EncoderNetwork

    def __init__(self, components: Components, name: str | None) -> None:
        super().__init__(components, name)
        self._passes_tags = components.has_likely_tags

    def _network(self, config: Config) -> EncoderNetwork:
        shape = self.vocabulary.transformer
        pooling = PiecePooling(shape, config.transformer.dropout) if shape else None
        encoder = ContextualEncoder(config.encoder, *self._input_sizes(), pooling)
        # Without tags in the treebank, the CRF runs over the lemma rules.
        rules = TagColumn(1 + len(self.vocabulary.lemma_rules))
        return EncoderNetwork(encoder, (*self._tag_columns(), rules), config.encoder)

    def initial_weights(self, key: jax.Array) -> Weights:
        row: Any = np.zeros((1, 2), np.int32)
        gold = EncoderTargets(row[..., None].repeat(len(self.network.columns), -1), row)
        features = row[..., None].repeat(self.vocabulary.num_piece_columns + 1, -1)
        variables = self.network.init(key, features, row, gold, method="vectors_and_loss")
        return {"encoder": variables["params"]}

    def predict(self, weights: Any, features: Any, segments: Any, fixed: Any, seed: Any) -> Any:
        rngs = None if seed is None else {"dropout": jax.random.key(seed)}
        rows = features, segments, fixed
        outputs: Any = self.network.apply({"params": weights}, *rows, method="analyse", rngs=rngs)
        classes, vectors, tag_sets = outputs
        if not self._passes_tags:
            return classes, vectors
        return tuple(jnp.dstack([part, tag_sets.astype(part.dtype)]) for part in (classes, vectors))

    def _gather_vectors(self, num_words: int, batches: list[PackedBatch], parts: Any) -> Any:
        if not mesh.is_one_accelerator():
            return scatter_back(num_words, batches, parts)
        # Copying the vectors to the host and back would take longer than the search.
        whole = DeviceRows(num_words, parts[0].shape[-1], parts[0].dtype)
        for batch, part in zip(batches, parts):
            whole.put(batch.words, part)
        return whole

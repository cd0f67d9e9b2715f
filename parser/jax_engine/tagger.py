"""Runs the tagger's network over packed rows of words."""

from typing import Any, cast

import jax
import numpy as np

from parser.config.settings import Config
from parser.devices import mesh
from parser.devices.backend import device_scale
from parser.devices.batch_runner import BatchRunner
from parser.features import packing
from parser.features.packing import PackedBatch, scatter_back
from parser.features.tagger_vocabulary import TaggerVocabulary
from parser.features.vocabulary import NUM_SPECIALS
from parser.models.sequence_labelers import ConvolutionalEncoder, TagColumn, TaggerNetwork
from parser.pipeline.components import Components
from parser.pipeline.model_folder import Weights

BATCH_WORDS = 2048


class Tagger:
    def __init__(self, components: Components, name: str | None) -> None:
        self.vocabulary = cast(TaggerVocabulary, components.tagger)
        self.network = self._network(components.config)
        self._run = BatchRunner(
            lambda weights, rows: self.predict(weights, *rows), name and f"{name} tags"
        )

    def _network(self, config: Config) -> TaggerNetwork:
        num_features, vector_size = self._input_sizes()
        encoder = ConvolutionalEncoder(config.tagger, num_features, vector_size)
        return TaggerNetwork(encoder, self._tag_columns())

    def _input_sizes(self) -> tuple[int, int]:
        return len(self.vocabulary.spelling.vocabulary), self.vocabulary.vectors.size

    def _tag_columns(self) -> tuple[TagColumn, ...]:
        tagset = self.vocabulary.tagset
        return tuple(
            TagColumn(
                len(tagset.vocabularies[name].entries),
                tagset.feats_parts[NUM_SPECIALS:] if name == "feats" else None,
            )
            for name in tagset.columns
        )

    def initial_weights(self, key: jax.Array) -> Weights:
        row = np.zeros((1, 2), np.int32)
        return {"tagger": self.network.init(key, row[..., None], row, row)["params"]}

    def predict(self, weights: Any, features: Any, segments: Any, fixed: Any, seed: Any) -> Any:
        """Returns the classes of packed rows, and an encoder's vectors or None, under `jit`."""
        return self.network.apply({"params": weights}, features, segments, fixed), None

    def tag(
        self,
        weights: Weights,
        features: np.ndarray,
        lengths: np.ndarray,
        fixed: np.ndarray,
        noise: np.random.Generator | None = None,
    ) -> tuple[np.ndarray, Any]:
        """Does what `Engine.tag` says. With `noise`, an encoder applies dropout."""
        room = self.vocabulary.room(features, lengths)
        batches = packing.parsing_batches(lengths, BATCH_WORDS * device_scale(), room)

        def inputs(batch: PackedBatch) -> tuple:
            seed = noise and np.int32(noise.integers(2**31))
            return features.take(batch.words, 0), batch.segments, fixed[batch.words], seed

        run = self._run.launch if mesh.is_one_accelerator() else self._run
        classes, vectors = zip(*run(weights[self.vocabulary.PART], map(inputs, batches)))
        whole = scatter_back(len(features), batches, jax.device_get(classes))
        return whole, self._gather_vectors(len(features), batches, vectors)

    def _gather_vectors(self, num_words: int, batches: list[PackedBatch], parts: Any) -> Any:
        return None

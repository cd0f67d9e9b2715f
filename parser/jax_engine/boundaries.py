"""Runs the tokenizer's network over a text of any length."""

import jax
import numpy as np

from parser.config.settings import LabelerConfig
from parser.devices.backend import device_scale
from parser.devices.batch_runner import BatchRunner
from parser.features.batching import PADDING
from parser.features.packing import PackedBatch, packed_batches
from parser.models.sequence_labelers import BoundaryNetwork
from parser.pipeline.model_folder import Weights
from parser.text.tokenizer import BOUNDARIES, Tokenizer

ROW_ATOMS, BRIEF_ROW_ATOMS = 256, 64
BATCH_ROWS = 8


class BoundaryLabeler:
    def __init__(self, config: LabelerConfig, tokenizer: Tokenizer, name: str | None) -> None:
        self.network = network = BoundaryNetwork(config, tokenizer.num_features, len(BOUNDARIES))
        self._reach = tokenizer.reach
        self._run = BatchRunner(
            lambda weights, rows: network.apply({"params": weights}, *rows),
            name and f"{name} boundaries",
        )

    def initial_weights(self, key: jax.Array) -> Weights:
        row = np.zeros((1, ROW_ATOMS), np.int32)
        return {"tokenizer": self.network.init(key, row[..., None], row)["params"]}

    def logits(self, weights: Weights, features: np.ndarray, segments: np.ndarray) -> np.ndarray:
        """Rows overlap by the network's reach, so the result does not depend on where they fall."""
        reach = self._reach
        is_brief = len(features) + 2 * reach <= BRIEF_ROW_ATOMS
        row_atoms = BRIEF_ROW_ATOMS if is_brief else max(ROW_ATOMS, 4 * reach)
        starts = np.arange(0, len(features), row_atoms - 2 * reach) - reach
        places = starts[:, None] + np.arange(row_atoms)
        places[(places < 0) | (places >= len(features))] = PADDING
        rows = PackedBatch(places, np.append(segments, PADDING).astype(np.int32)[places])
        batches = packed_batches(rows, 1 if len(places) == 1 else BATCH_ROWS * device_scale())
        inputs = ((features[words], segments) for words, segments in batches)
        logits = np.concatenate(self._run(weights["tokenizer"], inputs))[:, reach:-reach]
        return logits.reshape(-1, len(BOUNDARIES))[: len(features)]

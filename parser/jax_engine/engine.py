"""Assembles a model's networks into an `Engine`."""

import functools
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, cast

import jax
import numpy as np

from parser.base import threads
from parser.devices import backend, mesh
from parser.features.parser_vocabulary import (
    GraphVocabulary,
    TransitionVocabulary,
    VectorNetworkVocabulary,
    WordNetworkVocabulary,
)
from parser.features.tagger_vocabulary import EncoderVocabulary, TaggerVocabulary
from parser.jax_engine.boundaries import BoundaryLabeler
from parser.jax_engine.encoder import Encoder
from parser.jax_engine.graph_parser import GraphParser
from parser.jax_engine.network_parser import EncoderParser, NetworkParser
from parser.jax_engine.parser_base import Parser
from parser.jax_engine.tagger import Tagger
from parser.jax_engine.transition_parser import LinearParser, TransitionParser
from parser.models.layers.word_vectors import attach
from parser.pipeline.components import Components
from parser.pipeline.engine import JAX, Arcs, Beams, Engine, Lengths, Search, Steps
from parser.pipeline.model_folder import (
    PREFIXES,
    VECTORS,
    SavedModel,
    Weights,
    named_arrays,
    reporting_damage,
    shape_mismatch,
)

# What runs each vocabulary type that `pipeline.kinds` names.
RUNNERS: dict[type, Any] = {
    TaggerVocabulary: Tagger,
    EncoderVocabulary: Encoder,
    WordNetworkVocabulary: NetworkParser,
    VectorNetworkVocabulary: EncoderParser,
    TransitionVocabulary: LinearParser,
    GraphVocabulary: GraphParser,
}
PARSER_PARTS = ("network", "structured")
# Enough that one is in XLA while the others are in Python.
WINDOWS_AT_ONCE = 3


class JaxEngine(Engine):
    """Training starts with no `weights`, and adds each part once it is learned.

    With a `name`, compiled programs are kept on disk. It must identify `components`.
    """

    name = JAX
    tagger: Tagger | None
    parser: Parser

    def __init__(self, components: Components, weights: Weights, name: str | None = None) -> None:
        config, tokenizer, tagger = components.config, components.tokenizer, components.tagger
        self.components, self.weights = components, on_devices(weights)
        self.table = on_devices(components.vectors.values) if components.vectors else None
        self.tokenizer = BoundaryLabeler(config.tokenizer, tokenizer, name) if tokenizer else None
        self.tagger = runner_for(type(tagger))(components, name) if tagger else None
        self.parser = runner_for(type(components.parser))(components, name)

    @classmethod
    def open(cls, model: SavedModel) -> "JaxEngine":
        backend.start()
        with reporting_damage(model.path):
            engine = cls(model.components, model.weights, model.checksum)
            # Tracing the networks would add most of a second to every start.
            if not model.is_unedited:
                engine._check_shapes()
        return engine

    def initial_weights(self, parts: Iterable[str], key: jax.Array) -> Weights:
        """Returns random weights for those of `parts` that the model has."""
        labelers = {"tokenizer": self.tokenizer, "tagger": self.tagger, "encoder": self.tagger}
        weights: Weights = {}
        for owner in dict.fromkeys(labelers.get(part, self.parser) for part in parts):
            weights |= owner.initial_weights(key) if owner else {}
        return {part: weights[part] for part in parts if part in weights}

    def shapes(self, parts: Iterable[str]) -> Weights:
        return jax.eval_shape(functools.partial(self.initial_weights, parts), jax.random.key(0))

    def attached(self, *parts: str) -> Weights:
        """Returns the parts' weights as their networks take them: with the table of vectors."""
        weights = {part: self.weights[part] for part in parts if part in self.weights}
        return weights if self.table is None else attach(weights, self.table)

    def window_scale(self) -> int:
        return mesh.size() * backend.device_scale()

    def windows_at_once(self) -> int:
        """Several devices must all get their work in the same order."""
        return WINDOWS_AT_ONCE if mesh.size() == 1 and threads.count() > 1 else 1

    def precision(self, name: str) -> AbstractContextManager:
        return backend.matmul_precision(name)

    def boundary_logits(self, features: np.ndarray, segments: np.ndarray) -> np.ndarray:
        assert self.tokenizer is not None
        return self.tokenizer.logits(self.weights, features, segments)

    def tag(
        self,
        features: np.ndarray,
        lengths: Lengths,
        fixed: np.ndarray,
        noise: np.random.Generator | None = None,
    ) -> tuple[np.ndarray, Any]:
        """With `noise`, an encoder applies dropout."""
        assert self.tagger is not None
        weights = self.attached(self.tagger.vocabulary.PART)
        return self.tagger.tag(weights, features, lengths, fixed, noise)

    def best_arcs(
        self, inputs: Any, lengths: Lengths, search: Search, given: np.ndarray | None
    ) -> Arcs:
        return self.parser.best_arcs(self.attached(*PARSER_PARTS), inputs, lengths, search, given)

    def beams(
        self, inputs: Any, lengths: Lengths, search: Search, given: np.ndarray | None
    ) -> Beams:
        parser = cast(TransitionParser, self.parser)
        return parser.beams(self.attached(*PARSER_PARTS), inputs, lengths, search, given)

    def steps(self, inputs: Any, lengths: Lengths, search: Search, arcs: Arcs) -> Steps:
        parser = cast(TransitionParser, self.parser)
        return parser.steps(self.attached(*PARSER_PARTS), inputs, lengths, search, arcs)

    def _check_shapes(self) -> None:
        shapes, vectors = self.shapes(PREFIXES), self.components.vectors
        if "network" in shapes and "structured" not in self.weights:
            del shapes["structured"]  # a network can do without it
        wanted, found = (
            {name: array.shape for name, array in named_arrays(self.components, weights).items()}
            for weights in (shapes, self.weights)
        )
        if vectors:
            wanted[VECTORS] = len(vectors.words), vectors.size
        for name in sorted({*wanted, *found}):
            if wanted.get(name) != found.get(name):
                raise shape_mismatch(name, wanted.get(name), found.get(name))


def runner_for(vocabulary_type: type) -> Any:
    return RUNNERS[vocabulary_type]


def on_devices(arrays: Any) -> Any:
    """Copies arrays of any precision to every device, in float32."""
    return mesh.replicate(jax.tree.map(lambda array: np.asarray(array, np.float32), arrays))

"""Puts the compiled networks behind the `Engine` protocol."""

import contextlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from parser.base import compiled, threads
from parser.base.errors import ArcbeamError
from parser.config.settings import Config
from parser.native import kernels
from parser.native.networks import Builder
from parser.pipeline.engine import NATIVE, Arcs, Beams, Engine, Lengths, Search, Steps
from parser.pipeline.model_folder import SavedModel, reporting_damage
from parser.pipeline.options import SOFTMAX

# It has no batches to fill, so it is as fast on small windows, which take less memory.
WINDOW_SCALE = 0.1
NOTHING_GIVEN = np.zeros((0, 0), np.int32)
SUPPORTED = {
    "parser": "encoder",
    "encoder.convolutions": 0,
    "network.system": "arc_standard",
    "network.activation": "relu",
}


def obstacle(config: Config) -> str | None:
    """Returns why this engine cannot run a model, or None if it can."""
    settings = config.settings()
    for name, value in SUPPORTED.items():
        if settings[name] != value:
            return f"it needs the setting {name}={value}, and this model has {settings[name]}"
    if "p" in config.phi_parts():
        return "it needs a structured.phi of hidden layers only"
    if not compiled.has(kernels.PLAIN):
        return "it was not built; install arcbeam again where there is a C++ compiler"
    return None


class NativeEngine(Engine):
    name = NATIVE

    def __init__(self, model: SavedModel, kernel: str) -> None:
        self.components, self.weights, self.kernel = model.components, model.weights, kernel
        self._module = compiled.module(kernel)
        with reporting_damage(model.path):
            builder = Builder(self._module, model)
            self._tokenizer, self._encoder = builder.tokenizer(), builder.encoder()
            self._parser = builder.parser()
            builder.check_all_taken()

    @classmethod
    def open(cls, model: SavedModel) -> "NativeEngine":
        return cls(model, kernels.chosen())

    def window_scale(self) -> float:
        return WINDOW_SCALE

    def windows_at_once(self) -> int:
        """It has no threads of its own. One caller more than the cores waits for Python."""
        return cores + 1 if (cores := threads.count()) > 1 else 1

    def precision(self, name: str) -> contextlib.AbstractContextManager:
        return contextlib.nullcontext()

    def boundary_logits(self, features: np.ndarray, segments: np.ndarray) -> np.ndarray:
        return _call(self._tokenizer, features, segments)

    def tag(
        self, features: np.ndarray, lengths: Lengths, fixed: np.ndarray
    ) -> tuple[np.ndarray, Any]:
        classes, vectors = _call(self._encoder, features, _ints(lengths), fixed)
        return classes if self.components.has_likely_tags else classes[:, :-1], vectors

    def best_arcs(
        self, inputs: Any, lengths: Lengths, search: Search, given: np.ndarray | None
    ) -> Arcs:
        decoder, margin = self._decoder(search), search.beam_margin
        if search.beam_size == 1 and search.decoder == SOFTMAX:
            decoder = self._module.Decoder.LOGITS
        margin = math.inf if margin is None or given is not None else margin
        heads, labels, _ = self._search(
            inputs, lengths, decoder, search.beam_size, margin, given, 1
        )
        return np.concatenate([heads.T, labels.T])

    def beams(
        self, inputs: Any, lengths: Lengths, search: Search, given: np.ndarray | None
    ) -> Beams:
        decoder, size = self._decoder(search), search.beam_size
        heads, labels, scores = self._search(inputs, lengths, decoder, size, math.inf, given, size)
        return Beams(np.stack([heads, labels]), scores)

    def steps(self, inputs: Any, lengths: Lengths, search: Search, arcs: Arcs) -> Steps:
        decoder = self._decoder(search)
        scores, words = _call(self._parser.steps, inputs, _ints(lengths), decoder, arcs)
        return Steps(*scores, *words)

    def _decoder(self, search: Search) -> Any:
        is_softmax, method = search.decoder == SOFTMAX, self.components.config.structured.method
        return self._module.Decoder[SOFTMAX.upper() if is_softmax else method.upper()]

    def _search(
        self,
        inputs: Any,
        lengths: Lengths,
        decoder: Any,
        beam_size: int,
        margin: float,
        given: np.ndarray | None,
        num_trees: int,
    ) -> tuple[np.ndarray, ...]:
        table = NOTHING_GIVEN if given is None else given[:-1]
        search = self._parser.search
        return _call(search, inputs, _ints(lengths), decoder, beam_size, margin, table, num_trees)


def _ints(array: np.ndarray) -> np.ndarray:
    """nanobind would convert it too, but more slowly."""
    return np.asarray(array, np.int32)


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except ValueError as error:
        raise ArcbeamError(f"the native engine cannot go on: {error}") from None

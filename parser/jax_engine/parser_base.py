"""What the transition-based and the graph-based parsers have in common."""

import abc
import functools
from collections.abc import Callable, Iterable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from parser.config.settings import Config
from parser.corpus.trees import Tree
from parser.devices.arrays import take
from parser.devices.batch_runner import BatchRunner
from parser.features.batching import SentenceBatch, Shape, sorted_batches
from parser.features.packing import scatter_back
from parser.jax_engine.kept_arcs import GivenBatch, given_batch
from parser.jax_engine.rule_costs import Tags
from parser.models.search_batch import IdBatcher, SearchBatch
from parser.pipeline.components import Components
from parser.pipeline.engine import Arcs, Lengths, Search
from parser.pipeline.model_folder import Weights


class Parser(abc.ABC):
    """Its weights are a `network`, a `structured` layer or both: one for each of its decoders."""

    batcher = IdBatcher()

    def __init__(self, components: Components, name: str | None) -> None:
        self.config, self._name = components.config, name
        self.rules, self._has_tags = components.rule_tables, "upos" in components.tagset.columns
        self._run_decode = self._runner(self.decode)

    @classmethod
    def action_kinds(cls, config: Config) -> tuple[int, ...]:
        """Returns the kinds of action that its vocabulary must hold."""
        return ()

    @abc.abstractmethod
    def initial_weights(self, key: jax.Array) -> Weights: ...

    @abc.abstractmethod
    def shapes(self, beam_size: int) -> list[Shape]:
        """Returns the shapes of its batches, by growing capacity."""

    @abc.abstractmethod
    def targets(self, trees: Iterable[Tree]) -> Int[np.ndarray, "words 2"]:
        """Returns what training predicts: two actions for each word, or its head and label."""

    @abc.abstractmethod
    def decode(
        self, weights: Weights, batch: SearchBatch, search: Search, given: GivenBatch | None
    ) -> tuple[Array, Array]:
        """Returns heads and label ids, each [rows, capacity]. This runs under `jit`."""

    def exported(self, weights: Weights, batch: SearchBatch, search: Search) -> dict[str, Array]:
        """Returns the results of the StableHLO export's search."""
        return dict(zip(("heads", "labels"), self.decode(weights, batch, search, None)))

    def best_arcs(
        self, weights: Weights, inputs: Any, lengths: Lengths, search: Search, given: Any
    ) -> Arcs:
        extra = functools.partial(given_batch, given)
        batches, results = self._run(self._run_decode, weights, inputs, lengths, search, extra)
        return np.stack([scatter_back(len(inputs), batches, part) for part in zip(*results)])

    def tags(self, batch: SearchBatch) -> Tags:
        """The tags are a column of what the search reads. ROOT may have any."""
        tags = take(self.batcher.tag_sets(batch.types), batch.type_ids)
        return jnp.where(self._has_tags & (np.arange(tags.shape[1]) > 1), tags, -1)

    def _runner(self, function: Callable[..., Any]) -> BatchRunner:
        """Wraps a method that takes the same arguments as `decode`."""
        return BatchRunner(
            lambda weights, batch, search: function(weights, batch[0], search, batch[1]),
            self._name and f"{self._name} {function.__name__}",
        )

    def _run(
        self,
        runner: BatchRunner,
        weights: Weights,
        inputs: Any,
        lengths: Lengths,
        search: Search,
        extra: Callable[[SentenceBatch], Any],
    ) -> tuple[list[SentenceBatch], list[Any]]:
        """Returns batches of one sentence a row, and their results. `extra` gives `given`."""
        batches = sorted_batches(lengths, self.shapes(search.beam_size))
        batches = list(self.batcher.split_to_fit(inputs, batches))
        arguments = ((self.batcher.batch(inputs, batch), extra(batch)) for batch in batches)
        return batches, runner(weights, arguments, search)

"""A transition system and a scorer, joined by the beam search."""

import abc
import dataclasses
import functools
from collections.abc import Iterable
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from parser.config.settings import Config
from parser.corpus.trees import Tree
from parser.devices.backend import device_scale
from parser.features.actions import LEFT_ARC, NO_LABEL, NO_WORD
from parser.features.batching import SentenceBatch, Shape, offsets_of
from parser.features.packing import scatter_back
from parser.features.parser_vocabulary import TransitionVocabulary
from parser.jax_engine.kept_arcs import GivenBatch, given_batch, transition_cost
from parser.jax_engine.parser_base import Parser
from parser.jax_engine.rule_costs import breaking_actions
from parser.models.scorers import LinearScorer, structured_scorer
from parser.models.search_batch import SearchBatch
from parser.models.zhang_nivre import ZhangNivreScorer
from parser.pipeline.components import Components
from parser.pipeline.engine import Arcs, Beams, Lengths, Search, Steps
from parser.pipeline.model_folder import Weights
from parser.search.beam import Cost, Scorer, beam_search
from parser.search.trellis import Path, Trellis, follow, read_actions, read_trees
from parser.transitions.arc_eager import ArcEager
from parser.transitions.packed_rows import PackedSystem
from parser.transitions.system import TransitionSystem, kind_and_label

# For each capacity: the most rows, and the most hypotheses in a step. Long sentences are rare, so
# large batches of them would stand mostly empty.
BATCH_LIMITS = {32: (96, 256), 128: (32, 128), 512: (4, 32), 2048: (4, 32), 10_000: (1, 1)}


class TransitionParser(Parser):
    scorer: LinearScorer

    def __init__(self, components: Components, name: str | None) -> None:
        super().__init__(components, name)
        self.vocabulary = cast(TransitionVocabulary, components.parser)
        self.system, self.inventory = self.system_for(self.config), self.vocabulary.inventory
        if self.rules:
            marks = tuple(self.rules.marks.tolist())
            self.system = dataclasses.replace(self.system, label_marks=marks)  # type: ignore[type-var]
        self._run_beam, self._run_steps = self._runner(self._beam), self._runner(self._steps)

    @staticmethod
    @abc.abstractmethod
    def system_for(config: Config) -> TransitionSystem: ...

    @classmethod
    def action_kinds(cls, config: Config) -> tuple[int, ...]:
        return cls.system_for(config).KINDS

    def initial_weights(self, key: jax.Array) -> Weights:
        return {"structured": self.scorer.zeros()}

    def shapes(self, beam_size: int) -> list[Shape]:
        scale = device_scale()
        return [
            Shape(max(1, min(rows * scale, hypotheses * scale // beam_size)), capacity)
            for capacity, (rows, hypotheses) in BATCH_LIMITS.items()
        ]

    def targets(self, trees: Iterable[Tree]) -> Int[np.ndarray, "words 2"]:
        numbers = self.inventory.numbers
        actions = (numbers[action] for tree in trees for action in self.system.oracle(*tree))
        return np.fromiter(actions, np.int32).reshape(-1, 2)

    def beams(
        self, weights: Weights, inputs: Any, lengths: Lengths, search: Search, given: Any
    ) -> Beams:
        extra = functools.partial(given_batch, given)
        batches, results = self._run(self._run_beam, weights, inputs, lengths, search, extra)
        *arcs, scores = (scatter_back(len(inputs), batches, part) for part in zip(*results))
        return Beams(np.stack(arcs), scores[offsets_of(lengths)])

    def steps(
        self, weights: Weights, inputs: Any, lengths: Lengths, search: Search, arcs: Arcs
    ) -> Steps:
        by_word = self.targets(self.vocabulary.trees(arcs, lengths))

        def actions_in(batch: SentenceBatch) -> np.ndarray:
            return by_word[batch.words].reshape(len(batch.words), -1)

        batches, results = self._run(self._run_steps, weights, inputs, lengths, search, actions_in)
        return Steps(*(scatter_back(len(inputs), batches, part).ravel() for part in zip(*results)))

    def decode(
        self, weights: Weights, batch: SearchBatch, search: Search, given: GivenBatch | None
    ) -> tuple[Array, Array]:
        trellis = self._search(weights, batch, search, given)
        return read_trees(self.system, trellis, trellis.final[:, 0], batch.capacity)

    def exported(self, weights: Weights, batch: SearchBatch, search: Search) -> dict[str, Array]:
        trellis = self._search(weights, batch, search, None)
        heads, labels = read_trees(self.system, trellis, trellis.final[:, 0], batch.capacity)
        actions = read_actions(trellis, self.system.max_steps(batch.capacity))
        return {"actions": actions, "heads": heads, "labels": labels}

    def _beam(
        self, weights: Weights, batch: SearchBatch, search: Search, given: GivenBatch | None
    ) -> tuple[Array, ...]:
        """Returns heads, label ids and the trees' scores, each [rows, capacity, beam]."""
        trellis = self._search(weights, batch, search._replace(beam_margin=None), given)
        arcs = read_trees(self.system, trellis, trellis.final.ravel(), batch.capacity)
        heads, labels = (part.reshape(*trellis.final.shape, -1).swapaxes(1, 2) for part in arcs)
        return heads, labels, jnp.broadcast_to(trellis.scores[:, None], heads.shape)

    def _steps(self, weights: Weights, batch: SearchBatch, search: Search, actions: Array) -> Steps:
        """Returns arrays [rows, capacity, 2]: two steps for each word."""
        scorer, inventory = self._scorer(weights, batch, search), self.inventory
        path = follow(self.system, inventory, batch.lengths, actions)
        rows = jnp.arange(len(actions))

        def step(seen: tuple[Path, Array]) -> Steps:
            (features, legal_kinds, (left, right)), action = seen
            legal = inventory.mask(legal_kinds)
            scores = jnp.where(legal, jax.vmap(scorer)(rows, features, legal), -jnp.inf)
            kind, label = kind_and_label(inventory, action)
            score = scores[rows, action]
            is_like = inventory.kinds == kind[:, None]
            rivals = ~is_like, is_like & (np.arange(len(inventory)) != action[:, None])
            by_kind, by_label = (score - scores.max(1, where=r, initial=-jnp.inf) for r in rivals)
            dependent = jnp.where(kind == LEFT_ARC, left, right)
            dependent = jnp.where(label == NO_LABEL, NO_WORD, dependent)
            return Steps(score, by_kind, by_label, left, right, dependent)

        by_step = jax.tree.map(lambda array: array.swapaxes(0, 1), (path, actions))
        return jax.tree.map(lambda a: a.T.reshape(len(rows), -1, 2), jax.lax.map(step, by_step))

    def _scorer(self, weights: Weights, batch: SearchBatch, search: Search) -> Scorer:
        phi = self.scorer.phi(weights.get("network"), batch)
        return structured_scorer(self.scorer, weights["structured"], phi)

    def _search(
        self, weights: Weights, batch: SearchBatch, search: Search, given: GivenBatch | None
    ) -> Trellis:
        cost = self._rule_cost(self.system, batch)
        if given is not None:
            cost = transition_cost(self.system, self.inventory, given, cost)
        return beam_search(
            self.system,
            self.inventory,
            self._scorer(weights, batch, search),
            batch.lengths,
            capacity=batch.capacity,
            beam_size=search.beam_size,
            margin=search.beam_margin if given is None else None,
            cost=cost,
        )

    def _rule_cost(
        self, system: TransitionSystem | PackedSystem, batch: SearchBatch
    ) -> Cost | None:
        if self.rules is None:
            return None
        return breaking_actions(system, self.inventory, self.rules, self.tags(batch))


class LinearParser(TransitionParser):
    """Arc-eager, scored by the hashed features of Zhang and Nivre."""

    def __init__(self, components: Components, name: str | None) -> None:
        super().__init__(components, name)
        self.scorer = ZhangNivreScorer(self.inventory, self.config.linear.hash_bits)

    @staticmethod
    def system_for(config: Config) -> TransitionSystem:
        return ArcEager()

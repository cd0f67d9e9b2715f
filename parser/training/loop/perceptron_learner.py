"""The averaged structured perceptron. The host walks the batches; a rule finds each update."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from parser.devices import mesh
from parser.models.search_batch import SearchBatch


class AveragedWeights(NamedTuple):
    """Weights whose mean over all steps costs nothing for those that a step leaves alone.

    An update d made after t steps is missing from t of the T vectors, so their mean is
    current - sum(t * d) / T.
    """

    current: Any
    missed: Any  # sum(t * d)
    steps: Float[Array, ""]

    @classmethod
    def start(cls, weights: Any) -> "AveragedWeights":
        return cls(weights, jax.tree.map(jnp.zeros_like, weights), jnp.zeros(()))

    def add(self, update: Callable[[Any, Array], Any]) -> "AveragedWeights":
        """`update(weights, scale)` must add `scale` times the same vector on both calls."""
        current, missed = update(self.current, jnp.float32(1)), update(self.missed, self.steps)
        return self._replace(current=current, missed=missed)

    def tick(self) -> "AveragedWeights":
        return self._replace(steps=self.steps + 1)

    def mean(self) -> Any:
        return jax.tree.map(lambda w, m: w - m / self.steps, self.current, self.missed)


# Decodes a batch with the current weights and adds gold's features less the prediction's. It gets
# the frozen network, if any, and gold as `Examples.gold` gives it; it also returns an error rate.
UpdateRule = Callable[[AveragedWeights, Any, SearchBatch, Array], tuple[AveragedWeights, Array]]


class PerceptronLearner:
    LOSS = "error rate"

    def __init__(self, rule: UpdateRule, frozen: Any) -> None:
        def step(state: AveragedWeights, *arguments: Any) -> tuple[AveragedWeights, Array]:
            state, error_rate = rule(state, *arguments)
            return state.tick(), error_rate

        self._frozen = frozen
        self._step = mesh.jit(step, donate_argnums=0)

    def init(self, weights: Any) -> AveragedWeights:
        return AveragedWeights.start(weights["structured"])

    def step(self, state: AveragedWeights, batch: Any) -> tuple[AveragedWeights, Array]:
        return self._step(state, self._frozen, *batch)

    def weights(self, state: AveragedWeights) -> Any:
        return {"structured": state.mean()}

"""The averaged structured perceptron. The host walks the batches; a rule finds each update."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from parser.corpus import batching
from parser.devices import mesh
from parser.models.tokens import TokenBatch, split_to_fit, token_batch
from parser.pipeline.parsers import Parser
from parser.training.examples import Examples
from parser.training.loop import LazyBatch, Stage
from parser.training.silver import Mixture

STAGE = "perceptron"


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
UpdateRule = Callable[[AveragedWeights, Any, TokenBatch, Array], tuple[AveragedWeights, Array]]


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


def perceptron_stage(
    parser: Parser, rule: UpdateRule, data: Mixture[Examples], score: Callable[[Any], float]
) -> Stage:
    config = parser.config.structured
    shapes = [
        batching.Shape(min(config.batch_size, rows), capacity)
        for rows, capacity in parser.shapes(beam_size=1)
    ]

    def one_pass(examples: Examples, rng: np.random.Generator) -> list[LazyBatch]:
        tokens = examples.noisy_tokens(config.word_dropout, rng)

        def inputs(batch: batching.Batch) -> tuple:
            return token_batch(tokens, batch), examples.gold(batch)

        shuffled = batching.sorted_batches(examples.lengths, shapes, rng)
        return [functools.partial(inputs, batch) for batch in split_to_fit(tokens, shuffled)]

    return Stage(
        name=STAGE,
        learner=PerceptronLearner(rule, parser.vectors.attach(parser.weights.get("network"))),
        initial_weights=lambda key: {"structured": parser.initial_weights(key)["structured"]},
        batches=data.batches(one_pass),
        updates=round(len(batching.sorted_batches(data.gold.lengths, shapes)) * data.growth),
        score=score,
        metric="LAS",
        max_epochs=config.max_epochs,
        patience=config.patience,
    )

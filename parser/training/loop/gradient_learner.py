"""Learning by gradients, for the tokenizer, the tagger and the parser's network."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
import optax

from parser.devices import mesh
from parser.models.layers.word_vectors import attach
from parser.training.loop.optimizers import averaged_parameters

# From the variables, the random keys and the arrays of a batch.
Loss = Callable[..., jax.Array]


class GradientState(NamedTuple):
    params: Any
    optimizer: Any


class GradientLearner:
    """A batch is a seed for dropout, then the loss's arrays. The optimiser must be `averaged`.

    `table` holds the model's pretrained vectors, or is None.
    """

    LOSS = "loss"

    def __init__(self, loss: Loss, optimizer: optax.GradientTransformation, table: Any) -> None:
        self._loss, self._optimizer, self._table = loss, optimizer, table
        self._step = mesh.jit(self._update, donate_argnums=0)

    def init(self, weights: Any) -> GradientState:
        return GradientState(weights, self._optimizer.init(weights))

    def step(self, state: GradientState, batch: Any) -> tuple[GradientState, jax.Array]:
        return self._step(state, self._table, *batch)

    def weights(self, state: GradientState) -> Any:
        return averaged_parameters(state.optimizer)

    def _update(
        self, state: GradientState, table: Any, seed: Any, *arrays: Any
    ) -> tuple[GradientState, Any]:
        def loss_of(params: Any) -> jax.Array:
            variables = {"params": attach(params, table)}
            return self._loss(
                variables, *mesh.split_rows(arrays), rngs={"dropout": jax.random.key(seed)}
            )

        loss, gradients = jax.value_and_grad(loss_of)(state.params)
        updates, optimizer = self._optimizer.update(gradients, state.optimizer, state.params)
        return GradientState(optax.apply_updates(state.params, updates), optimizer), loss


def dropout_seed(rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2**31, dtype=np.int32)  # type: ignore[return-value]

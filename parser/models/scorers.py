"""Linear scores v(y) . phi(x, c) for the actions of a transition system (section 3.2)."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Protocol

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from parser.devices.arrays import Scalar
from parser.models.parser_network import Activations, ParserNetwork, precompute
from parser.models.search_batch import SearchBatch
from parser.search.beam import Scorer

Phi = Any
Weights = Any
PhiFunction = Callable[[Scalar, Any, Bool[Array, " actions"]], Phi]


class LinearScorer(Protocol):
    """All that the beam search and the perceptron need to know about a model."""

    def zeros(self) -> Weights: ...

    def phi(self, frozen: Any, batch: SearchBatch) -> PhiFunction:
        """Maps a hypothesis to its phi. `frozen` holds the parameters that phi depends on."""

    def scores(self, weights: Weights, phi: Phi) -> Float[Array, " actions"]: ...

    def add(
        self, weights: Weights, phis: Phi, actions: Int[Array, " n"], amounts: Float[Array, " n"]
    ) -> Weights:
        """Adds amount * phi to v(action), for each of n decisions."""


def structured_scorer(scorer: LinearScorer, weights: Weights, phi: PhiFunction) -> Scorer:
    return lambda row, features, legal: scorer.scores(weights, phi(row, features, legal))


@dataclasses.dataclass(frozen=True)
class NetworkScorer:
    """phi is some of a frozen network's activations: `parts` of h1, h2 ... and p, for P(y).

    With `is_global`, v . phi is added to log P(y), so zero weights give the softmax's beam.
    """

    network: ParserNetwork
    parts: tuple[str, ...]
    is_global: bool = False

    def zeros(self) -> dict[str, Array]:
        num_actions = self.network.num_actions
        sizes = self._by_part(self.network.config.hidden_sizes, num_actions)
        return {part: jnp.zeros((size, num_actions)) for part, size in sizes.items()}

    def phi(self, frozen: dict, batch: SearchBatch, key: Array | None = None) -> PhiFunction:
        activations = precompute(self.network, frozen, batch, key)
        return lambda *hypothesis: self.phi_of(activations(*hypothesis))

    def phi_of(self, activations: Activations) -> dict[str, Array]:
        phi = self._by_part(activations.hidden, jax.nn.softmax(activations.logits))
        return phi | {"log p": jax.nn.log_softmax(activations.logits)} if self.is_global else phi

    def scores(self, weights: dict[str, Array], phi: dict[str, Array]) -> Array:
        # A product for each part is three times as fast as one product after `concatenate`.
        return sum((phi[part] @ weights[part] for part in self.parts), phi.get("log p", 0))  # type: ignore[return-value]

    def add(
        self, weights: dict[str, Array], phis: dict[str, Array], actions: Array, amounts: Array
    ) -> dict[str, Array]:
        signs = jax.nn.one_hot(actions, self.network.num_actions) * amounts[:, None]
        # An unused slot may hold a finished state, whose P(y) is NaN: no action is legal there.
        used = amounts[:, None] != 0
        # The amounts count steps, which a product in bfloat16 would round.
        product = functools.partial(jnp.matmul, precision="highest")
        return {p: weights[p] + product(jnp.where(used, phis[p], 0.0).T, signs) for p in self.parts}

    def softmax(self, frozen: dict, batch: SearchBatch) -> Scorer:
        """Returns a scorer of log P(y), equation 3, which needs no perceptron."""
        activations = precompute(self.network, frozen, batch)
        return lambda *hypothesis: jax.nn.log_softmax(activations(*hypothesis).logits)

    def logits(self, frozen: dict, batch: SearchBatch) -> Scorer:
        """Returns a scorer of logits, which are enough for greedy search."""
        activations = precompute(self.network, frozen, batch)
        return lambda *hypothesis: activations(*hypothesis).logits

    def _by_part(self, hidden: tuple, probabilities: Any) -> dict[str, Any]:
        named = {f"h{depth}": layer for depth, layer in enumerate(hidden, 1)} | {"p": probabilities}
        return {part: named[part] for part in self.parts}

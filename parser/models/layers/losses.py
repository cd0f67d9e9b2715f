"""The losses of the networks."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int


def cross_entropy(logits: Float[Array, "*shape classes"], gold: Int[Array, "*shape"]) -> Array:
    """Sums the loss over the positions whose gold class is not NO_TAG. Logits may be -inf."""
    is_gold = gold[..., None] == np.arange(logits.shape[-1])
    return -jnp.where(is_gold, jax.nn.log_softmax(logits), 0).sum()


def decision_loss(
    logits: Float[Array, "steps actions"],
    kinds: Int[np.ndarray, " actions"],
    gold: Int[Array, " steps"],
    weights: Float[Array, " steps"],
    has_open_label: Bool[Array, " steps"],
) -> Array:
    """A weighted `cross_entropy`. Where the label is open, all actions of gold's kind are right."""
    is_gold = gold[:, None] == np.arange(len(kinds))
    is_right = jnp.where(has_open_label[:, None], jnp.asarray(kinds)[gold, None] == kinds, is_gold)
    is_right |= gold[:, None] < 0
    losses = jax.nn.logsumexp(logits, -1) - jax.nn.logsumexp(logits, -1, where=is_right)
    return (weights * losses).sum()

"""The loss that every network uses."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int


def cross_entropy(logits: Float[Array, "*shape classes"], gold: Int[Array, "*shape"]) -> Array:
    """Sums the loss over the positions whose gold class is not NO_TAG. Logits may be -inf."""
    is_gold = gold[..., None] == np.arange(logits.shape[-1])
    return -jnp.where(is_gold, jax.nn.log_softmax(logits), 0).sum()

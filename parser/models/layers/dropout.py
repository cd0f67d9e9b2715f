"""Dropout that draws one random byte for each unit.

On a CPU, the 32 bits that `nn.Dropout` draws for each unit cost as much as the layer's product.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float


def dropout(
    module: nn.Module, values: Float[Array, "*shape"], rate: float
) -> Float[Array, "*shape"]:
    """Active only when the module is applied with a `dropout` key, as it is in training."""
    threshold = round(rate * 256)
    if not threshold or not module.has_rng("dropout"):
        return values
    words = jax.random.bits(module.make_rng("dropout"), (-(-values.size // 4),), jnp.uint32)
    draws = jax.lax.bitcast_convert_type(words, jnp.uint8).ravel()[: values.size]
    return jnp.where(
        draws.reshape(values.shape) >= threshold, values * (256 / (256 - threshold)), 0
    )

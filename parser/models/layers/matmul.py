"""The large matrix products, whose factors are rounded to bfloat16 under that precision.

Accelerators do this when JAX's setting asks. XLA's CPU back end ignores the setting, but doubles
its speed on bfloat16 arrays with a float32 result, where the processor has instructions for them.
"""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from parser.devices.backend import is_bfloat16


def matmul(
    inputs: Float[Array, "*batch inputs"], kernel: Float[Array, "inputs outputs"]
) -> Float[Array, "*batch outputs"]:
    if not is_bfloat16():
        return inputs @ kernel
    # One vector means that we are under `vmap`, where our own rule would make a gradient for each.
    return _rounded(inputs, kernel) if inputs.ndim == 1 else _rounded_both_ways(inputs, kernel)


def factor(array: Array) -> Array:
    """Rounds an array as `matmul` will, so that a loop need not do so at every step."""
    return array.astype(jnp.bfloat16) if is_bfloat16() else array


def _dot_general(inputs: Array, kernel: Array, *_: Any, **__: Any) -> Array:
    return matmul(inputs, kernel)


Dense = functools.partial(nn.Dense, dot_general=_dot_general)


def _rounded(left: Array, right: Array) -> Array:
    factors = left.astype(jnp.bfloat16), right.astype(jnp.bfloat16)
    return jnp.matmul(*factors, precision="default", preferred_element_type=jnp.float32)


def _backward(saved: tuple[Array, Array], d_outputs: Array) -> tuple[Array, Array]:
    """Autodiff would multiply by the float32 gradient, at the speed of float32."""
    inputs, kernel = saved
    rows, d_rows = (array.reshape(-1, array.shape[-1]) for array in (inputs, d_outputs))
    return _rounded(d_outputs, kernel.T), _rounded(rows.T, d_rows)


_rounded_both_ways = jax.custom_vjp(_rounded)
_rounded_both_ways.defvjp(lambda *factors: (_rounded(*factors), factors), _backward)

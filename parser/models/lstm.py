"""A bidirectional LSTM over rows of packed sentences.

A step is one product and one tanh for all four gates, since sigmoid(x) = (1 + tanh(x / 2)) / 2.
XLA's CPU back end vectorises that, but not a cell with a function for each gate.
"""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from parser.models.products import factor, matmul

# In the order write, forget, read, candidate. The forget gate has a built-in bias of 1.
GATE_SCALES, GATE_BIASES = (0.5, 0.5, 0.5, 1.0), (0.0, 1.0, 0.0, 0.0)


class _InputWeights(nn.Module):
    @nn.compact
    def __call__(self, inputs: int, gates: int) -> tuple[Array, Array]:
        kernel = self.param("kernel", nn.initializers.lecun_normal(), (inputs, gates))
        return kernel, self.param("bias", nn.initializers.zeros, (gates,))


class BiLSTM(nn.Module):
    """The state starts afresh wherever the segment changes. The output is 2 * `size` wide."""

    size: int

    @nn.compact
    def __call__(
        self, inputs: Float[Array, "words rows inputs"], segments: Int[Array, "words rows"]
    ) -> Float[Array, "words rows outputs"]:
        continues = (segments[1:] == segments[:-1])[..., None].astype(inputs.dtype)
        edge = jnp.zeros((1, *continues.shape[1:]), inputs.dtype)
        scales, biases = np.repeat(np.float32([GATE_SCALES, GATE_BIASES]), self.size, axis=1)
        outputs = []
        for name, parts in {"forward": [edge, continues], "backward": [continues, edge]}.items():
            on_inputs, bias = _InputWeights(name=f"{name}_inputs")(inputs.shape[-1], len(scales))
            shape = (self.size, len(scales))
            on_state = self.param(f"{name}_kernel", nn.initializers.lecun_normal(), shape)
            weights = scales * jnp.concatenate([on_inputs, on_state]), scales * (bias + biases)
            outputs.append(recur(name == "backward", *weights, inputs, jnp.concatenate(parts)))
        return jnp.concatenate(outputs, axis=-1)


def cell(squashed: Array, memory: Array) -> tuple[Array, Array]:
    """The next output and memory, from the tanh of the scaled gates."""
    *gates, candidate = jnp.split(squashed, 4, axis=-1)
    write, forget, read = (0.5 + 0.5 * gate for gate in gates)
    memory = forget * memory + write * candidate
    return read * jnp.tanh(memory), memory


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def recur(
    reverse: bool,
    kernel: Float[Array, "inputs_and_size gates"],
    bias: Float[Array, " gates"],
    inputs: Float[Array, "words rows inputs"],
    keep: Float[Array, "words rows 1"],
) -> Float[Array, "words rows size"]:
    """One direction. `keep` is 0 where a word must not see the state before it.

    Autodiff would add a thin product to the kernel's gradient at every word. The rule below takes
    one product for all the words, after the loop.
    """
    return _forward(reverse, kernel, bias, inputs, keep)[0]


def _forward(
    reverse: bool, kernel: Array, bias: Array, inputs: Array, keep: Array
) -> tuple[Array, tuple]:
    rounded = factor(kernel)

    def step(state: tuple[Array, Array], word: tuple[Array, Array]) -> tuple[tuple, tuple]:
        vector, kept = word
        output, memory = (kept * part for part in state)
        squashed = jnp.tanh(matmul(jnp.concatenate([vector, output], axis=1), rounded) + bias)
        state = cell(squashed, memory)
        return state, (state[0], squashed, memory)

    zeros = jnp.zeros((inputs.shape[1], len(bias) // 4), inputs.dtype)
    _, (outputs, squashed, memories) = jax.lax.scan(
        step, (zeros, zeros), (inputs, keep), reverse=reverse
    )
    return outputs, (kernel, inputs, keep, outputs, squashed, memories)


def _backward(reverse: bool, saved: tuple, d_outputs: Array) -> tuple[Array, ...]:
    kernel, inputs, keep, outputs, squashed, memories = saved
    to_inputs, to_state = jnp.split(kernel.T, [inputs.shape[-1]], axis=1)

    def step(d_state: tuple[Array, Array], word: tuple) -> tuple[tuple, Array]:
        d_output, squashed, memory, kept = word
        backward = jax.vjp(cell, squashed, memory)[1]
        d_squashed, d_memory = backward((d_state[0] + d_output, d_state[1]))
        d_gates = d_squashed * (1 - squashed**2)
        return (kept * (d_gates @ to_state), kept * d_memory), d_gates

    zeros = jnp.zeros_like(outputs[0])
    words = d_outputs, squashed, memories, keep
    _, d_gates = jax.lax.scan(step, (zeros, zeros), words, reverse=not reverse)
    previous = keep * jnp.roll(outputs, -1 if reverse else 1, axis=0)
    seen, d_rows = (
        jax.lax.collapse(array, 0, 2) for array in (jnp.dstack([inputs, previous]), d_gates)
    )
    d_inputs = matmul(d_gates, to_inputs)
    return matmul(seen.T, d_rows), d_rows.sum(axis=0), d_inputs, jnp.zeros_like(keep)


recur.defvjp(_forward, _backward)

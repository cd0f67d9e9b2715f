"""A bidirectional LSTM over rows of packed sentences."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from parser.models.products import Dense


class BiLSTM(nn.Module):
    """The state starts afresh wherever the segment changes. The output is 2 * `size` wide."""

    size: int

    @nn.compact
    def __call__(
        self, inputs: Float[Array, "words rows inputs"], segments: Int[Array, "words rows"]
    ) -> Float[Array, "words rows outputs"]:
        continues = (segments[1:] == segments[:-1])[..., None].astype(inputs.dtype)
        edge = jnp.zeros((1, *continues.shape[1:]), inputs.dtype)
        outputs = []
        for name, parts in {"forward": [edge, continues], "backward": [continues, edge]}.items():
            gates = Dense(4 * self.size, name=f"{name}_inputs")(inputs)
            shape = (self.size, 4 * self.size)
            kernel = self.param(f"{name}_kernel", nn.initializers.lecun_normal(), shape)
            outputs.append(recur(name == "backward", kernel, gates, jnp.concatenate(parts)))
        return jnp.concatenate(outputs, axis=-1)


def cell(gates: Array, memory: Array) -> tuple[Array, Array]:
    """The next output and memory. The forget gate has a built-in bias of 1."""
    write, forget, read, candidate = jnp.split(gates, 4, axis=-1)
    memory = _sigmoid(forget + 1) * memory + _sigmoid(write) * jnp.tanh(candidate)
    return _sigmoid(read) * jnp.tanh(memory), memory


def _sigmoid(values: Array) -> Array:
    # XLA's tanh is a short polynomial, where its logistic takes an exponential and a division.
    return 0.5 + 0.5 * jnp.tanh(0.5 * values)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def recur(
    reverse: bool,
    kernel: Float[Array, "size gates"],
    inputs: Float[Array, "words rows gates"],
    keep: Float[Array, "words rows 1"],
) -> Float[Array, "words rows size"]:
    """One direction. `keep` is 0 where a word must not see the state before it.

    Autodiff would add a thin product to the kernel's gradient at every word. The rule below takes
    one product for all the words, after the loop.
    """
    return _forward(reverse, kernel, inputs, keep)[0]


def _forward(reverse: bool, kernel: Array, inputs: Array, keep: Array) -> tuple[Array, tuple]:
    def step(state: tuple[Array, Array], word: tuple[Array, Array]) -> tuple[tuple, tuple]:
        gates, kept = word
        output, memory = (kept * part for part in state)
        gates += output @ kernel
        state = cell(gates, memory)
        return state, (state[0], gates, memory)

    zeros = jnp.zeros((inputs.shape[1], len(kernel)), inputs.dtype)
    _, (outputs, gates, memories) = jax.lax.scan(
        step, (zeros, zeros), (inputs, keep), reverse=reverse
    )
    return outputs, (kernel, keep, outputs, gates, memories)


def _backward(reverse: bool, saved: tuple, d_outputs: Array) -> tuple[Array, Array, Array]:
    kernel, keep, outputs, gates, memories = saved
    transposed = kernel.T

    def step(d_state: tuple[Array, Array], word: tuple) -> tuple[tuple, Array]:
        d_output, gates, memory, kept = word
        d_gates, d_memory = jax.vjp(cell, gates, memory)[1]((d_state[0] + d_output, d_state[1]))
        return (kept * (d_gates @ transposed), kept * d_memory), d_gates

    zeros = jnp.zeros_like(outputs[0])
    words = d_outputs, gates, memories, keep
    _, d_gates = jax.lax.scan(step, (zeros, zeros), words, reverse=not reverse)
    previous = keep * jnp.roll(outputs, -1 if reverse else 1, axis=0)
    return jnp.tensordot(previous, d_gates, ((0, 1), (0, 1))), d_gates, jnp.zeros_like(keep)


recur.defvjp(_forward, _backward)

"""A bidirectional LSTM over rows of packed sentences.

A step is one product and one tanh for all four gates, since sigmoid(x) = (1 + tanh(x / 2)) / 2.
XLA's CPU back end vectorises that, but not a cell with a function for each gate.
"""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from parser.config.network_constants import GATE_BIASES, GATE_SCALES
from parser.devices.backend import is_accelerator, scan_unroll
from parser.models.layers.matmul import factor, matmul

FEW_ROWS = 8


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
        biases = GATE_BIASES.repeat(self.size)
        directions = []
        for name, parts in {"forward": [edge, continues], "backward": [continues, edge]}.items():
            on_inputs, bias = _InputWeights(name=f"{name}_inputs")(inputs.shape[-1], len(biases))
            shape = (self.size, len(biases))
            on_state = self.param(f"{name}_kernel", nn.initializers.lecun_normal(), shape)
            directions.append((on_inputs, on_state, bias + biases, inputs, jnp.concatenate(parts)))
        run = _in_one_loop if is_accelerator() else _in_turn
        return jnp.concatenate(run(*directions), axis=-1)


def _in_turn(forward: tuple, backward: tuple) -> list[Array]:
    return [recur(False, *forward), recur(True, *backward)]


def _in_one_loop(forward: tuple, backward: tuple) -> list[Array]:
    """Runs both directions at once. An accelerator pays for a loop's steps, not for its width."""
    *weights, inputs, keep = backward
    stacked = map(jnp.stack, zip(forward, (*weights, inputs[::-1], keep[::-1])))
    outputs = jax.vmap(functools.partial(recur, False))(*stacked)
    return [outputs[0], outputs[1, ::-1]]


def cell(squashed: Array, memory: Array) -> tuple[Array, Array]:
    """Returns the next output and memory, from the tanh of the scaled gates."""
    *gates, candidate = jnp.split(squashed, 4, axis=-1)
    write, forget, read = (0.5 + 0.5 * gate for gate in gates)
    memory = forget * memory + write * candidate
    return read * jnp.tanh(memory), memory


def _scaled(gates: Array) -> Array:
    return gates * GATE_SCALES.repeat(gates.shape[-1] // len(GATE_SCALES))


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def recur(
    reverse: bool,
    on_inputs: Float[Array, "inputs gates"],
    on_state: Float[Array, "size gates"],
    bias: Float[Array, " gates"],
    inputs: Float[Array, "words rows inputs"],
    keep: Float[Array, "words rows 1"],
) -> Float[Array, "words rows size"]:
    """Runs one direction. `keep` is 0 where a word must not see the state before it.

    Autodiff would add a thin product to the kernel's gradient at every word. The rule below takes
    one product for all the words, after the loop.
    """
    return _forward(reverse, on_inputs, on_state, bias, inputs, keep)[0]


def _forward(
    reverse: bool, on_inputs: Array, on_state: Array, bias: Array, inputs: Array, keep: Array
) -> tuple[Array, tuple]:
    # Multiplied ahead of the loop, the inputs of many rows would overflow a CPU's caches.
    is_ahead = inputs.shape[1] <= FEW_ROWS or is_accelerator()
    kernel = factor(on_state if is_ahead else jnp.concatenate([on_inputs, on_state]))
    vectors = matmul(inputs, on_inputs) if is_ahead else inputs

    def step(state: tuple[Array, Array], word: tuple[Array, Array]) -> tuple[tuple, tuple]:
        vector, kept = word
        output, memory = (kept * part for part in state)
        if is_ahead:
            gates = vector + matmul(output, kernel)
        else:
            gates = matmul(jnp.concatenate([vector, output], axis=1), kernel)
        squashed = jnp.tanh(_scaled(gates + bias))
        state = cell(squashed, memory)
        return state, (state[0], squashed, memory)

    zeros = jnp.zeros((inputs.shape[1], len(bias) // 4), inputs.dtype)
    _, (outputs, squashed, memories) = jax.lax.scan(
        step, (zeros, zeros), (vectors, keep), reverse=reverse, unroll=scan_unroll()
    )
    return outputs, (on_inputs, on_state, inputs, keep, outputs, squashed, memories)


def _backward(reverse: bool, saved: tuple, d_outputs: Array) -> tuple[Array, ...]:
    on_inputs, on_state, inputs, keep, outputs, squashed, memories = saved
    to_state = on_state.T

    def step(d_state: tuple[Array, Array], word: tuple) -> tuple[tuple, Array]:
        d_output, squashed, memory, kept = word
        backward = jax.vjp(cell, squashed, memory)[1]
        d_squashed, d_memory = backward((d_state[0] + d_output, d_state[1]))
        d_gates = _scaled(d_squashed * (1 - squashed**2))
        return (kept * (d_gates @ to_state), kept * d_memory), d_gates

    zeros = jnp.zeros_like(outputs[0])
    words = d_outputs, squashed, memories, keep
    _, d_gates = jax.lax.scan(
        step, (zeros, zeros), words, reverse=not reverse, unroll=scan_unroll()
    )
    previous = keep * jnp.roll(outputs, -1 if reverse else 1, axis=0)
    *seen, d_rows = (jax.lax.collapse(array, 0, 2) for array in (inputs, previous, d_gates))
    d_kernels = (matmul(part.T, d_rows) for part in seen)
    return *d_kernels, d_rows.sum(axis=0), matmul(d_gates, on_inputs.T), jnp.zeros_like(keep)


recur.defvjp(_forward, _backward)

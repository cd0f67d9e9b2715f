import jax
import jax.numpy as jnp
import numpy as np
import pytest

from parser.config.settings import EncoderConfig
from parser.models.encoder import ContextualEncoder
from parser.models.layers.lstm import BiLSTM

SEGMENTS = np.array([[0, 0, 0, 1, 2, 2, -1], [3, 3, 3, 3, 3, 4, 4]])


def twin_lstm(params, name, words):
    output = memory = jnp.zeros(len(params[f"{name}_kernel"]))
    dense = params[f"{name}_inputs"]
    for word in words:
        gates = word @ dense["kernel"] + dense["bias"] + output @ params[f"{name}_kernel"]
        write, forget, read, candidate = jnp.split(gates, 4)
        memory = jax.nn.sigmoid(forget + 1) * memory + jax.nn.sigmoid(write) * jnp.tanh(candidate)
        output = jax.nn.sigmoid(read) * jnp.tanh(memory)
        yield output


def twin_bilstm(variables, inputs):
    """One sentence at a time, under plain autodiff."""
    outputs = []
    for words, segments in zip(inputs, SEGMENTS):
        for segment in dict.fromkeys(segments):
            sentence = words[segments == segment]
            forward = list(twin_lstm(variables["params"], "forward", sentence))
            backward = list(twin_lstm(variables["params"], "backward", sentence[::-1]))
            outputs += map(jnp.append, forward, backward[::-1])
    return jnp.stack(outputs).reshape(*SEGMENTS.shape, -1)


@pytest.mark.parametrize(("few_rows", "backend"), [(0, "cpu"), (8, "cpu"), (0, "gpu")])
def test_the_packed_lstm_and_its_gradients_equal_the_twins(monkeypatch, few_rows, backend):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    monkeypatch.setattr("parser.models.layers.lstm.FEW_ROWS", few_rows)
    rng, lstm = np.random.default_rng(0), BiLSTM(3)
    inputs, weights = rng.standard_normal((2, *SEGMENTS.shape, 6), np.float32)
    variables = jax.jit(lstm.init)(jax.random.key(0), inputs.swapaxes(0, 1), SEGMENTS.T)

    def packed(variables, inputs):
        return lstm.apply(variables, inputs.swapaxes(0, 1), SEGMENTS.T).swapaxes(0, 1)

    def outputs_and_gradients(function):
        outputs, backward = jax.vjp(function, variables, inputs)
        return jax.tree.leaves((outputs, backward(weights)))

    found = jax.jit(lambda: outputs_and_gradients(packed))()
    for ours, expected in zip(found, outputs_and_gradients(twin_bilstm), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-4)


@pytest.mark.parametrize(("convolutions", "recurrent_layers"), [(3, 0), (1, 2)])
def test_a_word_sees_its_whole_sentence_and_no_other(convolutions, recurrent_layers):
    encoder = ContextualEncoder(EncoderConfig(6, 4, convolutions, recurrent_layers), 30)
    features = np.random.default_rng(0).integers(3, 29, (*SEGMENTS.shape, 2))
    variables = jax.jit(encoder.init)(jax.random.key(0), features, SEGMENTS)
    encode = jax.jit(encoder.apply)
    before = encode(variables, features, SEGMENTS)
    features[1, 4] = 29
    changed = (encode(variables, features, SEGMENTS) != before).any(axis=-1)
    np.testing.assert_array_equal(changed, SEGMENTS == 3)

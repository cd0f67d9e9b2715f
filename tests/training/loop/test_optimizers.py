import jax.numpy as jnp
import numpy as np
import optax
import pytest

from parser.config.settings import Config, PretrainingConfig
from parser.training.loop import optimizers
from parser.training.loop.optimizers import pretraining_optimizer


def run(optimizer, params, gradients):
    state = optimizer.init(params)
    for gradient in gradients:
        updates, state = optimizer.update(gradient, state, params)
        params = optax.apply_updates(params, updates)
    return params, optimizers.averaged_parameters(state)


def test_two_steps_of_equations_5_and_6_by_hand():
    optimizer = optimizers.averaged(optimizers.momentum_sgd(0.1, 0.9, decay_every=1))
    theta, average = run(optimizer, jnp.array(1.0), [jnp.array(2.0), jnp.array(-1.0)])
    # g_0 = -2 and theta_1 = 0.8; g_1 = -1.8 + 1 and theta_2 = 0.8 - 0.096 * 0.8.
    assert theta == pytest.approx(0.7232)
    assert average == pytest.approx(2 / 11 * (0.1 * 1 + 0.9 * 0.8) + 9 / 11 * 0.7232)


def test_the_pretraining_optimiser_follows_the_recurrence_and_penalises_hidden_weights_only():
    config = PretrainingConfig(learning_rate=0.05, momentum=0.8, l2=0.01, min_decay_updates=1)
    gradients = np.random.default_rng(0).normal(size=40)

    def tree(value):
        value = jnp.float32(value)
        layer = {"kernel": value, "bias": value}
        return {"token_kernel": value, "labels": value, "layers_0": layer, "softmax": layer}

    def by_hand(l2):
        theta, velocity, average = 1.0, 0.0, 1.0
        for t, gradient in enumerate(gradients):
            velocity = 0.8 * velocity - (gradient + 2 * l2 * theta)
            theta += 0.05 * 0.96 ** (t // 6) * velocity
            alpha = min(0.9999, (1 + t) / (10 + t))
            average = alpha * average + (1 - alpha) * theta
        return theta, average

    results = run(
        pretraining_optimizer(Config(pretraining=config), updates_per_epoch=30),
        tree(1),
        map(tree, gradients),
    )
    for found, penalised, free in zip(results, by_hand(0.01), by_hand(0.0)):
        hidden = [found["token_kernel"], found["layers_0"]["kernel"]]
        others = [found["labels"], found["layers_0"]["bias"], *found["softmax"].values()]
        np.testing.assert_allclose(hidden, penalised, atol=1e-5)
        np.testing.assert_allclose(others, free, atol=1e-5)


def test_the_averaging_weight_is_capped():
    state = optimizers.AverageState(jnp.int32(10**7), jnp.zeros(()))
    _, state = optimizers.average_parameters().update(jnp.zeros(()), state, jnp.ones(()))
    assert state.average == pytest.approx(1e-4, rel=1e-3)

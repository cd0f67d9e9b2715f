"""The optimiser of section 3.1, as optax transformations."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Int

from parser.config.settings import Config
from parser.models.layers.piece_pooling import MODULE
from parser.models.layers.transformer import FROZEN
from parser.models.parser_network import is_hidden_weight

DECAY_FACTOR = 0.96
MAX_AVERAGING_WEIGHT = 0.9999
MAX_WARMUP, MAX_GRADIENT_NORM = 100, 5.0


def stepwise_decay(learning_rate: float, every: int) -> optax.Schedule:
    """eta_t = 0.96 ** floor(t / every) * eta_0."""
    return optax.exponential_decay(learning_rate, every, DECAY_FACTOR, staircase=True)


class AverageState(NamedTuple):
    steps: Int[Array, ""]
    average: Any


def average_parameters() -> optax.GradientTransformation:
    """Tracks a_t * average + (1 - a_t) * parameters, with a_t = min(0.9999, (1 + t) / (10 + t)).

    It goes last in a chain and passes the updates on. `optax.ema` would average those instead.
    """

    def init(params: Any) -> AverageState:
        return AverageState(jnp.zeros((), jnp.int32), jax.tree.map(jnp.copy, params))

    def update(updates: Any, state: AverageState, params: Any = None) -> tuple[Any, AverageState]:
        weight = jnp.minimum(MAX_AVERAGING_WEIGHT, (1 + state.steps) / (10 + state.steps))

        def move(path: tuple, average: Array, updated: Array) -> Array:
            # A transformer's frozen embedding is most of its weights, and is its own average.
            is_frozen = jax.tree_util.DictKey(FROZEN) in path
            return average if is_frozen else average + (1 - weight) * (updated - average)

        average = jax.tree.map_with_path(move, state.average, optax.apply_updates(params, updates))
        return updates, AverageState(state.steps + 1, average)

    return optax.GradientTransformation(init, update)


def averaged(*transformations: optax.GradientTransformation) -> optax.GradientTransformation:
    return optax.chain(*transformations, average_parameters())


def averaged_parameters(state: Any) -> Any:
    """Returns the average, from the state of an `averaged` optimiser."""
    return state[-1].average


def momentum_sgd(
    learning_rate: float, momentum: float, decay_every: int
) -> optax.GradientTransformation:
    """g_t = mu g_{t-1} - grad L (equation 5), Theta_{t+1} = Theta_t + eta_t g_t (equation 6)."""
    schedule = stepwise_decay(learning_rate, decay_every)
    return optax.chain(optax.trace(momentum), optax.scale_by_learning_rate(schedule))


def warm_adam(
    learning_rate: float, momentum: float, weight_decay: float, num_updates: int
) -> optax.GradientTransformation:
    """AdamW on clipped gradients. The rate rises briefly, then falls in a line to a twentieth."""
    warmup = min(MAX_WARMUP, num_updates // 10 + 1)
    rising = optax.linear_schedule(learning_rate / warmup, learning_rate, warmup)
    falling = optax.linear_schedule(learning_rate, learning_rate / 20, max(1, num_updates - warmup))
    adam = optax.adamw(
        optax.join_schedules([rising, falling], [warmup]),
        b1=momentum,
        b2=0.98,
        weight_decay=weight_decay,
        mask=lambda params: jax.tree.map(lambda array: array.ndim > 1, params),
    )
    return optax.chain(optax.clip_by_global_norm(MAX_GRADIENT_NORM), adam)


def fine_tuning(rule: optax.GradientTransformation, factor: float) -> optax.GradientTransformation:
    """Scales the updates of a pretrained transformer, and keeps no state for its frozen part."""

    def under(name: str, params: Any, wanted: bool) -> Any:
        key = jax.tree_util.DictKey(name)
        return jax.tree.map_with_path(lambda path, _: (key in path) == wanted, params)

    return optax.chain(
        optax.masked(rule, lambda params: under(FROZEN, params, False)),
        optax.masked(optax.scale(factor), lambda params: under(MODULE, params, True)),
    )


def l2_penalty(coefficient: float, is_penalised: Any) -> optax.GradientTransformation:
    """Adds the gradient of lambda * ||W||^2 (equation 4) for the leaves that the mask selects."""
    return optax.add_decayed_weights(2 * coefficient, is_penalised)


def pretraining_optimizer(settings: Config, updates_per_epoch: int) -> optax.GradientTransformation:
    config = settings.pretraining
    if config.optimizer == "adagrad":
        rule = optax.adagrad(config.learning_rate, initial_accumulator_value=0.0, eps=1e-6)
    elif config.optimizer == "adam":
        num_updates = updates_per_epoch * config.max_epochs
        rule = warm_adam(config.learning_rate, config.momentum, config.weight_decay, num_updates)
    else:
        every = max(round(config.decay_every * updates_per_epoch), config.min_decay_updates)
        rule = momentum_sgd(config.learning_rate, config.momentum, every)
    rule = fine_tuning(rule, settings.transformer.rate_factor)
    return averaged(l2_penalty(config.l2, is_hidden_weight), rule)

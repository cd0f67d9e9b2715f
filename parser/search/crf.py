"""A linear-chain CRF over a row of packed sentences: Viterbi, and the log-likelihood."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from parser.devices.backend import scan_unroll


class Chain(NamedTuple):
    emissions: Float[Array, "words tags"]
    transitions: Float[Array, "tags tags"]  # [previous, next]
    starts: Bool[Array, " words"]  # no transition leads into the first word of a sentence


def _scan(step: Callable[..., Any], start: Array, words: tuple, reverse: bool = False) -> Any:
    return jax.lax.scan(step, start, words, reverse=reverse, unroll=scan_unroll())


def _product(left: Array, right: Array) -> Array:
    """An accelerator would round the factors, and these are too small to gain by that."""
    return jnp.matmul(left, right, precision="highest")


def viterbi(chain: Chain) -> Int[Array, " words"]:
    """Returns the best tags of every sentence in the row."""

    def forward(best: Array, word: tuple[Array, Array]) -> tuple[Array, Array]:
        emission, is_start = word
        reached = (best[:, None] + chain.transitions).max(axis=0)
        best = emission + jnp.where(is_start, 0.0, reached)
        best -= best.max()
        return best, best

    def backward(link: Array, word: tuple[Array, Array]) -> tuple[Array, Array]:
        best, is_start = word
        tag = (best + link).argmax()
        return jnp.where(is_start, 0.0, chain.transitions.T[tag]), tag

    nothing = jnp.zeros_like(chain.emissions[0])
    _, best = _scan(forward, nothing, (chain.emissions, chain.starts))
    return _scan(backward, nothing, (best, chain.starts), reverse=True)[1]


def log_partition(chain: Chain) -> Float[Array, ""]:
    """Returns the sum of log Z over the row's sentences, by the scaled forward algorithm."""
    peak = jax.lax.stop_gradient(chain.emissions.max(axis=1, keepdims=True))
    transitions = jnp.exp(chain.transitions)

    def forward(alpha: Array, word: tuple[Array, Array]) -> tuple[Array, Array]:
        emission, is_start = word
        alpha = emission * jnp.where(is_start, 1.0, _product(alpha, transitions))
        return alpha / alpha.sum(), alpha.sum()

    start = jnp.ones_like(chain.emissions[0])
    _, scales = _scan(forward, start, (jnp.exp(chain.emissions - peak), chain.starts))
    return jnp.log(scales).sum() + peak.sum()


def path_score(chain: Chain, tags: Int[Array, " words"]) -> Float[Array, ""]:
    chosen = jax.nn.one_hot(tags, chain.emissions.shape[1])
    links = _product(chosen[:-1], chain.transitions) * chosen[1:] * ~chain.starts[1:, None]
    return (chain.emissions * chosen).sum() + links.sum()

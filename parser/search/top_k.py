"""The best of many scores. XLA's CPU back end vectorises `max`, but not `argmax` or `top_k`."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int


def argmax(scores: Float[Array, "*batch choices"]) -> Int[Array, "*batch"]:
    """Returns the first of the highest, in two passes of `max`.

    It is in range even if a score is NaN.
    """
    count = scores.shape[-1]
    is_best = scores == scores.max(axis=-1, keepdims=True)
    from_end = jnp.where(is_best, jnp.arange(count - 1, -1, -1, dtype=jnp.float32), 0).max(axis=-1)
    return count - 1 - from_end.astype(jnp.int32)


def best_candidates(
    scores: Float[Array, "batch beam actions"],
) -> tuple[Float[Array, "batch beam"], Int[Array, "batch beam"]]:
    """Returns the `beam` best scores, in order, and where each is among `beam * actions`.

    They all lie in the `beam` actions whose best scores are highest, which leaves few to sort.
    """
    batch_size, beam_size, num_actions = scores.shape
    if beam_size == 1:
        return scores.max(axis=2), argmax(scores)
    if 2 * beam_size > num_actions:
        return _top_k(scores.reshape(batch_size, -1), beam_size)
    actions = _top_k(scores.max(axis=1), beam_size)[1]
    kept = jnp.take_along_axis(scores, actions[:, None], axis=2, mode="clip")
    best, places = _top_k(kept.reshape(batch_size, -1), beam_size)
    chosen = jnp.take_along_axis(actions, places % beam_size, axis=1, mode="clip")
    return best, places // beam_size * num_actions + chosen


def _top_k(scores: Array, k: int) -> tuple[Array, Array]:
    # Unshielded, later slices fold into this one, and XLA's CPU back end then sorts in full.
    # One barrier for both results crashes its compiler inside `shard_map`.
    best, places = map(jax.lax.optimization_barrier, jax.lax.top_k(scores, k))
    return best, places


def map_chosen(
    function: Callable[[Int[Array, " chunk"]], Float[Array, "chunk actions"]],
    is_chosen: Bool[Array, " places"],
    num_actions: int,
    chunk_size: int,
) -> Float[Array, "places actions"]:
    """Computes `function` for the chosen places only. The other places get -inf."""
    size = -(-len(is_chosen) // chunk_size) * chunk_size
    ranks = jnp.where(is_chosen, jnp.cumsum(is_chosen) - 1, size)
    places = jnp.zeros(size, jnp.int32).at[ranks].set(jnp.arange(len(ranks)), mode="drop")

    def fill(chunk: Array, results: Array) -> Array:
        start = chunk * chunk_size
        part = function(jax.lax.dynamic_slice_in_dim(places, start, chunk_size))
        return jax.lax.dynamic_update_slice_in_dim(results, part, start, 0)

    results = jnp.full((size + 1, num_actions), -jnp.inf, jnp.float32)
    results = jax.lax.fori_loop(0, -(-is_chosen.sum() // chunk_size), fill, results)
    return jnp.take(results, ranks, axis=0, mode="clip")

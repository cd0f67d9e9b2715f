"""Chu-Liu-Edmonds: the best tree with one root, crossing arcs allowed.

Arcs from ROOT are left out until all the words are contracted into one group, which then takes
exactly one of them. That equals giving each such arc an infinite penalty (Gabow and Tarjan 1984),
without the rounding that a large finite one would bring.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int


class _Round(NamedTuple):
    """For each word: its group, named by a member, and the best arc into that group."""

    group: Int[Array, "*rounds words"]
    head: Int[Array, "*rounds words"]
    dependent: Int[Array, "*rounds words"]


class _Contraction(NamedTuple):
    num_rounds: Int[Array, ""]
    group: Int[Array, " words"]
    paid: Float[Array, " words"]  # the scores of the arcs that an arc into this word would break
    rounds: _Round


def chu_liu_edmonds(
    scores: Float[Array, "nodes nodes"], length: Int[Array, ""]
) -> Int[Array, " words"]:
    """Returns the heads of the first `length` words.

    `scores[head, dependent]` has ROOT at index 0.
    """
    size = len(scores) - 1
    words = jnp.arange(size)
    is_word = words < length
    arcs = jnp.where(is_word[:, None] & is_word, scores[1:, 1:], -jnp.inf)

    def contract(state: _Contraction) -> _Contraction:
        same_group = state.group[:, None] == state.group
        incoming = jnp.where(same_group, -jnp.inf, arcs)
        gains = jnp.where(same_group, incoming.max(axis=0) - state.paid, -jnp.inf)
        dependent = gains.argmax(axis=1)
        chosen = _Round(state.group, incoming.argmax(axis=0)[dependent], dependent)
        on_cycle, cycle_name = _find_cycles(jnp.where(is_word, state.group[chosen.head], words))
        return _Contraction(
            num_rounds=state.num_rounds + 1,
            group=jnp.where(on_cycle[state.group], cycle_name[state.group], state.group),
            paid=state.paid + jnp.where(is_word, gains.max(axis=1), 0.0),
            rounds=jax.tree.map(lambda a, b: a.at[state.num_rounds].set(b), state.rounds, chosen),
        )

    no_rounds = _Round(*jnp.zeros((3, size, size), jnp.int32))
    end = jax.lax.while_loop(
        lambda state: (is_word & (state.group != state.group[0])).any() & (state.num_rounds < size),
        contract,
        _Contraction(jnp.int32(0), words, jnp.zeros(size), no_rounds),
    )

    def expand(undone: Array, entering: tuple[Array, Array]) -> tuple[Array, Array]:
        """A group keeps its own arc unless the arc into the enclosing group lands inside it."""
        head, dependent = entering
        own = jax.tree.map(lambda table: table[end.num_rounds - 1 - undone], end.rounds)
        lands_here = own.group[dependent] == own.group
        return jnp.where(lands_here, head, own.head + 1), jnp.where(
            lands_here, dependent, own.dependent
        )

    root = jnp.where(is_word, scores[0, 1:] - end.paid, -jnp.inf).argmax()
    from_root = jnp.zeros(size, jnp.int32), jnp.full(size, root)
    return jax.lax.fori_loop(0, end.num_rounds, expand, from_root)[0]


def _find_cycles(
    parent: Int[Array, " nodes"],
) -> tuple[Bool[Array, " nodes"], Int[Array, " nodes"]]:
    """Marks the nodes on a cycle and gives each its cycle's smallest node, by pointer doubling."""
    smallest = jnp.arange(len(parent))
    for _ in range(len(parent).bit_length()):
        smallest, parent = jnp.minimum(smallest, smallest[parent]), parent[parent]
    return (parent == jnp.arange(len(parent))[:, None]).any(axis=1), smallest

"""Eisner's algorithm: the best projective tree with one root, in O(n^3)."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

Table = Float[Array, "words words"]


class _Chart(NamedTuple):
    """Best scores of spans, by [width, first word] or by [width, last word].

    "Right" spans have their head at the left end. A complete span holds a head's whole subtree on
    that side; an open one holds the arc between its ends. Tables indexed by the last word store
    widths in reverse, so that the two halves of every split line up as two plain slices.
    """

    right_by_first: Table
    right_by_last: Table
    left_by_first: Table
    left_by_last: Table
    open_right_by_first: Table
    open_left_by_last: Table


def eisner(scores: Float[Array, "nodes nodes"], length: Int[Array, ""]) -> Int[Array, " words"]:
    """Returns the heads of the first `length` words.

    `scores[head, dependent]` has ROOT at index 0.
    """
    size = len(scores) - 1
    words = jnp.arange(size)
    chart = _fill(scores[1:, 1:])
    # The root word heads a complete left span from word 0 and a right one to the last word.
    to_last = chart.right_by_first[jnp.maximum(length - 1 - words, 0), words]
    totals = scores[0, 1:] + chart.left_by_first[words, 0] + to_last
    root = jnp.where(words < length, totals, -jnp.inf).argmax()
    return _trace(chart, root, length)


def _fill(arcs: Table) -> _Chart:
    size = len(arcs)
    words = jnp.arange(size)
    nothing = jnp.full((size, size), -jnp.inf)
    by_first = nothing.at[0].set(0.0)
    # Twice as large, so that a slice at any offset stays inside and finds -inf there.
    no_lasts = jnp.full((2 * size, 2 * size), -jnp.inf)
    by_last = no_lasts.at[size - 1].set(0.0)

    def widen(width: Array, chart: _Chart) -> _Chart:
        def best_split(first_halves: Table, second_halves: Table, total: Array) -> Array:
            """For each first word, the best two halves whose widths add up to `total`."""
            halves = jax.lax.dynamic_slice(second_halves, (size - 1 - total, width), (size, size))
            return (first_halves + halves).max(axis=0)

        def store_by_last(table: Table, spans: Array) -> Table:
            return jax.lax.dynamic_update_slice(table, spans[None], (size - 1 - width, width))

        last = jnp.minimum(words + width, size - 1)
        inside = best_split(chart.right_by_first, chart.left_by_last, width - 1)
        open_right = chart.open_right_by_first.at[width].set(inside + arcs[words, last])
        open_left = store_by_last(chart.open_left_by_last, inside + arcs[last, words])
        right = best_split(open_right, chart.right_by_last, width)
        left = best_split(chart.left_by_first, open_left, width)
        return _Chart(
            right_by_first=chart.right_by_first.at[width].set(right),
            right_by_last=store_by_last(chart.right_by_last, right),
            left_by_first=chart.left_by_first.at[width].set(left),
            left_by_last=store_by_last(chart.left_by_last, left),
            open_right_by_first=open_right,
            open_left_by_last=open_left,
        )

    chart = _Chart(by_first, by_last, by_first, by_last, nothing, no_lasts)
    return jax.lax.fori_loop(1, size, widen, chart)


def _trace(chart: _Chart, root: Array, length: Array) -> Int[Array, " words"]:
    """Recovers one arc a step, from a stack of complete spans (head, far end) still to be read."""
    size = len(chart.right_by_first)
    words = jnp.arange(size)

    def complete(head: Array, end: Array) -> Array:
        right = chart.right_by_first[jnp.abs(end - head), head]
        return jnp.where(end > head, right, chart.left_by_first[jnp.abs(end - head), end])

    def push(stack: Array, depth: Array, head: Array, end: Array) -> tuple[Array, Array]:
        return stack.at[depth].set(jnp.stack([head, end])), depth + (head != end)

    def read_span(_: Array, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        heads, stack, depth = carry
        is_pending, depth = depth > 0, jnp.maximum(depth - 1, 0)
        head, end = jnp.where(is_pending, stack[depth], 0)
        direction = jnp.sign(end - head)
        distance = (words - head) * direction
        open_right = chart.open_right_by_first[jnp.abs(distance), head]
        open_left = chart.open_left_by_last[size - 1 - jnp.abs(distance), head]
        scores = jnp.where(direction > 0, open_right, open_left) + complete(words, end)
        child = jnp.where((distance > 0) & (distance <= abs(end - head)), scores, -jnp.inf).argmax()
        scores = complete(head, words) + complete(child, words + direction)
        split = jnp.where(
            (distance >= 0) & (distance < abs(child - head)), scores, -jnp.inf
        ).argmax()
        for span in ((child, end), (head, split), (child, split + direction)):
            stack, depth = push(stack, depth, *span)
        return jnp.where(is_pending & (words == child), head + 1, heads), stack, depth

    stack, depth = push(jnp.zeros((size + 1, 2), jnp.int32), jnp.int32(0), root, jnp.int32(0))
    stack, depth = push(stack, depth, root, jnp.maximum(length - 1, 0))
    return jax.lax.fori_loop(1, size, read_span, (jnp.zeros(size, jnp.int32), stack, depth))[0]

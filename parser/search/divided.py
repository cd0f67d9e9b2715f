"""One batch's beam search, divided among the devices by rows: the form that training needs."""

from typing import Any

import jax
import jax.numpy as jnp
from jax.sharding import PartitionSpec
from jaxtyping import Array, Int

from parser.devices import mesh
from parser.search.beam import Part, Scorer, Trellis, beam_search
from parser.transitions.system import Inventory, TransitionSystem

NUM_TABLES = 3


def divided_search(
    system: TransitionSystem,
    inventory: Inventory,
    scorer: Scorer,
    lengths: Int[Array, " batch"],
    *,
    beam_size: int,
    **options: Any,
) -> Trellis:
    """The trellis of `beam_search`. The devices exchange nothing until all have finished."""

    def search(part: Part | None) -> Trellis:
        arguments = system, inventory, scorer, lengths
        return beam_search(*arguments, beam_size=beam_size, part=part, **options)

    if mesh.size() == 1:
        return search(None)
    num_rows = -(-len(lengths) // mesh.size())

    def join(array: Array, axis: int, length: int) -> Array:
        whole = jax.lax.all_gather(array, mesh.AXIS, axis=axis, tiled=True)
        return jax.lax.slice_in_dim(whole, 0, length, axis=axis)

    def join_table(table: Array) -> Array:
        by_step = jnp.reshape(table, (-1, num_rows * beam_size, *table.shape[1:]))
        return jax.lax.collapse(join(by_step, 1, len(lengths) * beam_size), 0, 2)

    def on_device() -> Trellis:
        own = search(Part(jax.lax.axis_index(mesh.AXIS) * num_rows, num_rows))
        by_row = (join(array, 0, len(lengths)) for array in own[NUM_TABLES:])
        return Trellis(*map(join_table, own[:NUM_TABLES]), *by_row)

    return jax.shard_map(
        on_device, mesh=mesh.current(), in_specs=(), out_specs=PartitionSpec(), check_vma=False
    )()

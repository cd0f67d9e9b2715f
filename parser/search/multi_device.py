"""Shards one batch's beam search among the devices by rows, for training."""

import dataclasses

import jax
import jax.numpy as jnp
from jax.sharding import PartitionSpec
from jaxtyping import Array, Int

from parser.devices import mesh
from parser.features.actions import Inventory
from parser.search.beam import BeamSearch, Part, Scorer
from parser.search.trellis import Trellis
from parser.transitions.system import Searchable

NUM_TABLES = 3  # the fields of a trellis that are indexed by link


def search_with_gold(
    system: Searchable,
    inventory: Inventory,
    scorer: Scorer,
    lengths: Int[Array, " batch"],
    gold: Int[Array, "batch steps"],
    capacity: int,
    beam_size: int,
) -> Trellis:
    """Returns what `beam_search` does with `gold_actions`. Devices exchange only their results."""
    search = BeamSearch(system, inventory, scorer, lengths, capacity, beam_size, gold_actions=gold)
    if mesh.size() == 1:
        return search.run()
    num_rows = -(-len(lengths) // mesh.size())

    def join(array: Array, axis: int, length: int) -> Array:
        whole = jax.lax.all_gather(array, mesh.AXIS, axis=axis, tiled=True)
        return jax.lax.slice_in_dim(whole, 0, length, axis=axis)

    def join_table(table: Array) -> Array:
        by_step = jnp.reshape(table, (-1, num_rows * beam_size, *table.shape[1:]))
        return jax.lax.collapse(join(by_step, 1, len(lengths) * beam_size), 0, 2)

    def on_device() -> Trellis:
        part = Part(jax.lax.axis_index(mesh.AXIS) * num_rows, num_rows)
        own = dataclasses.replace(search, part=part).run()
        by_row = (join(array, 0, len(lengths)) for array in own[NUM_TABLES:])
        return Trellis(*map(join_table, own[:NUM_TABLES]), *by_row)

    return jax.shard_map(
        on_device, mesh=mesh.current(), in_specs=(), out_specs=PartitionSpec(), check_vma=False
    )()

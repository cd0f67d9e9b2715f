"""Runs a transformer over the pieces of rows of words, and gives each word their mean.

Pieces and words use rows of the same capacity, so a sentence must have been given the room that
`room_for` asks. Batches then keep their few shapes, whatever the words are split into.
"""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from parser.config.transformer_shape import TransformerShape
from parser.features.batching import PADDING
from parser.features.word_pieces import NUM_MARKERS
from parser.models.layers.transformer import Ids, States, Transformer

MODULE = "transformer"
# Where windows overlap, a piece is read with at least this share of one on either side.
CONTEXT_SHARE = 1 / 8

Pieces = Int[Array, "rows words pieces"]


class PiecePooling(nn.Module):
    architecture: TransformerShape
    dropout: float

    @nn.compact
    def __call__(self, pieces: Pieces, segments: Ids) -> Float[Array, "rows words size"]:
        is_piece = (pieces != PADDING) & (segments != PADDING)[..., None]
        places, ids, owners = jax.vmap(self._lay_out)(pieces, is_piece, segments)
        transformer = Transformer(self.architecture, self.dropout, name=MODULE)
        if ids.shape[1] <= self.architecture.window:
            states = transformer(ids, owners)
        else:
            states = self._in_windows(transformer, ids, is_piece.sum(axis=(1, 2)))
        shares = is_piece / jnp.maximum(is_piece.sum(axis=-1, keepdims=True), 1)
        return sum(
            jax.vmap(lambda row, at: row.at[at].get(mode="clip"))(states, at) * share[..., None]
            for at, share in zip(jnp.unstack(places, axis=-1), jnp.unstack(shares, axis=-1))
        )  # type: ignore[return-value]

    def _lay_out(
        self, pieces: Array, is_piece: Bool[Array, "words pieces"], segments: Array
    ) -> tuple[Array, Array, Array]:
        """Returns, for one row, each piece's place, and the piece and the segment at each place."""
        edged = jnp.pad(segments, 1, constant_values=PADDING)
        is_first, is_last = (
            (segments != PADDING) & (segments != o) for o in (edged[:-2], edged[2:])
        )
        markers = (jnp.full_like(segments, n) for n in self._marker_ids())
        candidates = jnp.column_stack([next(markers), pieces, next(markers)])
        is_used = jnp.column_stack([is_first, is_piece, is_last])
        places = jnp.where(is_used, is_used.cumsum().reshape(is_used.shape) - 1, len(segments))
        ids = jnp.zeros_like(segments).at[places].set(candidates, mode="drop")
        owners = jnp.full_like(segments, PADDING).at[places].set(segments[:, None], mode="drop")
        return places[:, 1:-1], ids, owners

    def _marker_ids(self) -> tuple[int, int]:
        return self.architecture.start_id, self.architecture.end_id

    def _in_windows(self, transformer: Transformer, ids: Ids, counts: Array) -> States:
        """Encodes one long sentence a row in overlapping windows, each with its own markers."""
        window, capacity = self.architecture.window, ids.shape[1]
        held = window - NUM_MARKERS
        context = int(CONTEXT_SHARE * held)
        stride, slots, counts = held - 2 * context, np.arange(window), counts[:, None]
        num_windows = 1 + -(-(capacity - window) // stride)
        starts = jnp.minimum(stride * np.arange(num_windows), jnp.maximum(counts - held, 0))
        end = jnp.minimum(counts, held) + 1
        start_id, end_id = self._marker_ids()

        def read(transformer: Transformer, _: None, start: Array) -> tuple[None, States]:
            own = jnp.take_along_axis(ids, start[:, None] + slots, axis=1)
            own = jnp.where(slots == end, end_id, own).at[:, 0].set(start_id)
            return None, transformer(own, jnp.where(slots <= end, 0, PADDING))

        # One window at a time, since attention over all at once may not fit in memory.
        rngs: Any = {"params": False, "dropout": True}
        in_turn = nn.scan(read, variable_broadcast="params", split_rngs=rngs)
        states = in_turn(transformer, None, starts.T)[1]
        places = np.arange(capacity)
        chosen = np.clip((places - 1 - context) // stride, 0, num_windows - 1)
        own_slots = jnp.minimum(places - starts[:, chosen], window - 1)
        return states[chosen, np.arange(len(ids))[:, None], own_slots]

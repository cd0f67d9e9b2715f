"""A batch of sentences as every parser's scorer receives it.

A token is a row of ids or, from a contextual encoder, a vector.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int, Num

from parser.corpus import vocabulary
from parser.corpus.batching import PADDING, Batch
from parser.devices.backend import batch_scale
from parser.transitions.system import Scalar, take

TYPES_PER_CHUNK = 64  # these sizes are a CPU's: see `batch_scale`
# A network keeps 20 kB for each type. Past 32 MB, malloc maps fresh pages for every batch, and
# the page faults cost more than the search.
USUAL_TYPES = 1200
# An encoder's tokens are all distinct, but its network reads fewer positions.
USUAL_VECTORS = 3072


class TokenIds(NamedTuple):
    """The order of the columns in an array of tokens. A pretrained vector's row may follow."""

    word: Any
    upos: Any
    xpos: Any
    feats: Any


SPECIALS = vocabulary.NULL, vocabulary.ROOT


def types_per_chunk() -> int:
    return TYPES_PER_CHUNK * batch_scale()


def special_tokens(like: Any) -> np.ndarray:
    """NULL and ROOT: their ids in every column or, as vectors, all zeros and all ones."""
    return np.array(SPECIALS, like.dtype)[:, None].repeat(like.shape[-1], 1)


class TokenBatch(NamedTuple):
    """Each distinct token once, since work that depends on the token alone need not be repeated.

    In `type_ids`, position p of a sentence stands in column p + 1, after NO_TOKEN and ROOT.
    """

    types: Num[Array, "types columns"]
    num_types: Scalar | None  # None if all are in use
    type_ids: Int[Array, "rows positions"]
    lengths: Int[Array, " rows"]

    @property
    def capacity(self) -> int:
        return self.type_ids.shape[1] - len(SPECIALS)

    def type_at(self, row: Scalar, positions: Int[Array, "*shape"]) -> Int[Array, "*shape"]:
        return take(self.type_ids.ravel(), row * self.type_ids.shape[1] + positions + 1)


def token_batch(tokens: Num[np.ndarray, "words columns"], batch: Batch) -> TokenBatch:
    """The batch must fit: see `split_to_fit`."""
    is_word = batch.words != PADDING
    distinct, inverse = _distinct(tokens[batch.words[is_word]])
    num_specials = len(SPECIALS)
    num_types = num_specials + len(distinct)
    types = np.zeros((_room(tokens, batch), tokens.shape[1]), tokens.dtype)
    types[:num_types] = np.concatenate([special_tokens(tokens), distinct])
    index = np.zeros((len(is_word), num_specials + is_word.shape[1]), np.int32)
    index[:, :num_specials] = np.arange(num_specials)
    index[:, num_specials:][is_word] = num_specials + inverse
    return TokenBatch(types, np.int32(num_types), index, batch.lengths)  # type: ignore[arg-type]


def vector_batch(vectors: Num[Array, "rows words size"], lengths: Array) -> TokenBatch:
    """For tokens that are laid out with one sentence a row, under `jit`."""
    rows, capacity, size = vectors.shape
    types = jnp.concatenate([special_tokens(vectors), vectors.reshape(-1, size)])
    words = len(SPECIALS) + np.arange(rows * capacity).reshape(rows, capacity)
    type_ids = jnp.column_stack([np.tile(np.arange(len(SPECIALS)), (rows, 1)), words])
    return TokenBatch(types, None, type_ids, lengths)


def split_to_fit(tokens: Num[np.ndarray, "words columns"], batches: list[Batch]) -> Iterator[Batch]:
    """Halves the rare batch that has more distinct tokens than its shape has room for."""
    for batch in batches:
        room = _room(tokens, batch) - len(SPECIALS)
        words = batch.words[batch.words != PADDING]
        if len(words) <= room or len(_distinct(tokens[words])[0]) <= room:
            yield batch
        else:
            is_first = np.arange(len(batch.lengths)) < np.count_nonzero(batch.lengths) // 2
            yield from split_to_fit(tokens, [batch.select(is_first), batch.select(~is_first)])


def _room(tokens: np.ndarray, batch: Batch) -> int:
    usual = USUAL_VECTORS if tokens.dtype.kind == "f" else USUAL_TYPES
    rows, capacity = batch.words.shape
    wanted = min(rows * capacity, max(usual * batch_scale(), 2 * capacity)) + len(SPECIALS)
    return -(-wanted // types_per_chunk()) * types_per_chunk()


def _distinct(tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if tokens.dtype.kind == "f":
        return tokens, np.arange(len(tokens))
    # np.unique over rows is several times slower.
    order = np.lexsort(tokens.T[::-1])
    is_first = np.diff(tokens[order], axis=0, prepend=-1).any(axis=1)
    inverse = np.empty_like(order)
    inverse[order] = is_first.cumsum() - 1
    return tokens[order[is_first]], inverse

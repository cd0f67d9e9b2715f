"""A batch of sentences as every parser's scorer receives it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Int

from parser.corpus import vocabulary
from parser.corpus.batching import PADDING, Batch
from parser.transitions.system import Scalar, take

TYPES_PER_CHUNK = 64
# A network keeps 20 kB for each type. Past 32 MB, malloc maps fresh pages for every batch, and
# the page faults cost more than the search.
USUAL_TYPES = 1200


class TokenIds(NamedTuple):
    """The order of the columns in an array of tokens."""

    word: Any
    upos: Any
    xpos: Any
    feats: Any


NUM_COLUMNS = len(TokenIds._fields)
SPECIAL_TOKENS = np.array([[vocabulary.NULL], [vocabulary.ROOT]], np.int32).repeat(NUM_COLUMNS, 1)


class TokenBatch(NamedTuple):
    """Each distinct token once, since work that depends on the token alone need not be repeated.

    In `type_ids`, position p of a sentence stands in column p + 1, after NO_TOKEN and ROOT.
    """

    types: Int[Array, "types columns"]
    num_types: Scalar
    type_ids: Int[Array, "rows positions"]
    lengths: Int[Array, " rows"]

    @property
    def capacity(self) -> int:
        return self.type_ids.shape[1] - len(SPECIAL_TOKENS)

    def type_at(self, row: Scalar, positions: Int[Array, "*shape"]) -> Int[Array, "*shape"]:
        return take(self.type_ids.ravel(), row * self.type_ids.shape[1] + positions + 1)


def token_batch(tokens: Int[np.ndarray, "words columns"], batch: Batch) -> TokenBatch:
    """The batch must fit: see `split_to_fit`."""
    is_word = batch.words != PADDING
    distinct, inverse = _distinct(tokens[batch.words[is_word]])
    num_specials = len(SPECIAL_TOKENS)
    num_types = num_specials + len(distinct)
    types = np.zeros((_room(batch), NUM_COLUMNS), np.int32)
    types[:num_types] = np.concatenate([SPECIAL_TOKENS, distinct])
    index = np.zeros((len(is_word), num_specials + is_word.shape[1]), np.int32)
    index[:, :num_specials] = np.arange(num_specials)
    index[:, num_specials:][is_word] = num_specials + inverse
    return TokenBatch(types, np.int32(num_types), index, batch.lengths)  # type: ignore[arg-type]


def split_to_fit(tokens: Int[np.ndarray, "words columns"], batches: list[Batch]) -> Iterator[Batch]:
    """Halves the rare batch that has more distinct tokens than its shape has room for."""
    for batch in batches:
        room = _room(batch) - len(SPECIAL_TOKENS)
        words = batch.words[batch.words != PADDING]
        if len(words) <= room or len(_distinct(tokens[words])[0]) <= room:
            yield batch
        else:
            is_first = np.arange(len(batch.lengths)) < np.count_nonzero(batch.lengths) // 2
            yield from split_to_fit(tokens, [batch.select(is_first), batch.select(~is_first)])


def _room(batch: Batch) -> int:
    rows, capacity = batch.words.shape
    wanted = min(rows * capacity, max(USUAL_TYPES, 2 * capacity)) + len(SPECIAL_TOKENS)
    return -(-wanted // TYPES_PER_CHUNK) * TYPES_PER_CHUNK


def _distinct(tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys = np.ravel_multi_index(tuple(tokens.T), tuple(tokens.max(axis=0) + 1))
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return tokens[first], inverse

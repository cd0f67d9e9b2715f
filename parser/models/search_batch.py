"""A batch of sentences as a parser's scorer reads it.

Each word has an input: a row of ids or, from an encoder, a vector. A type is a distinct input.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int, Num

from parser.devices.arrays import Scalar, take
from parser.devices.backend import device_scale
from parser.features.batching import PADDING, SentenceBatch
from parser.features.tree_rules import tag_set
from parser.features.vocabulary import NULL_ID, NUM_SPECIALS, ROOT_ID

TYPES_PER_CHUNK = 64  # for a CPU, like the other sizes here: see `device_scale`
SPECIALS = NULL_ID, ROOT_ID

Inputs = Num[np.ndarray, "words columns"]


class WordIds(NamedTuple):
    """The order of the columns in a row of ids. A pretrained vector's row may follow."""

    word: Any
    upos: Any
    xpos: Any
    feats: Any


class SearchBatch(NamedTuple):
    """Holds each type once, so that work which depends on the word alone is done once.

    In `type_ids`, position p of a sentence stands in column p + 1, after NO_WORD and ROOT.
    """

    types: Num[Array, "types columns"]
    num_types: Scalar | None  # None if all are in use
    type_ids: Int[Array, "rows positions"]
    lengths: Int[Array, " rows"]

    @classmethod
    def of_rows(cls, inputs: Num[Array, "rows words columns"], lengths: Array) -> "SearchBatch":
        """Makes every word a type of its own. This runs under `jit`."""
        rows, capacity, size = inputs.shape
        types = jnp.concatenate([special_inputs(inputs), inputs.reshape(-1, size)])
        words = len(SPECIALS) + np.arange(rows * capacity).reshape(rows, capacity)
        type_ids = jnp.column_stack([np.tile(np.arange(len(SPECIALS)), (rows, 1)), words])
        return cls(types, None, type_ids, lengths)

    @property
    def capacity(self) -> int:
        return self.type_ids.shape[1] - len(SPECIALS)

    def type_at(self, row: Scalar, positions: Int[Array, "*shape"]) -> Int[Array, "*shape"]:
        return take(self.type_ids.ravel(), row * self.type_ids.shape[1] + positions + 1)


def types_per_chunk() -> int:
    return TYPES_PER_CHUNK * device_scale()


def special_inputs(like: Any) -> np.ndarray:
    """Returns the inputs of NO_WORD and ROOT: their ids or, as vectors, all zeros and all ones."""
    return np.array(SPECIALS, like.dtype)[:, None].repeat(like.shape[-1], 1)


class IdBatcher:
    """Makes batches from rows of ids, which often repeat."""

    # A network keeps 20 kB for each type. Past 32 MB, malloc maps fresh pages for every batch, and
    # the page faults cost more than the search.
    USUAL_TYPES = 1200
    MAX_PACKED_ROWS = 36  # more would often hold more types than that

    def batch(self, inputs: Inputs, sentences: SentenceBatch) -> SearchBatch:
        """The sentences must have come through `split_to_fit`."""
        is_word = sentences.words != PADDING
        distinct, inverse = self._distinct(inputs[sentences.words[is_word]])
        num_specials = len(SPECIALS)
        num_types = num_specials + len(distinct)
        types = np.zeros((self._room(sentences), inputs.shape[1]), inputs.dtype)
        types[:num_types] = np.concatenate([special_inputs(inputs), distinct])
        index = np.zeros((len(is_word), num_specials + is_word.shape[1]), np.int32)
        index[:, :num_specials] = np.arange(num_specials)
        index[:, num_specials:][is_word] = num_specials + inverse
        return SearchBatch(types, np.int32(num_types), index, sentences.lengths)  # type: ignore[arg-type]

    def split_to_fit(self, inputs: Inputs, batches: list[SentenceBatch]) -> Iterator[SentenceBatch]:
        """Halves the rare batch that has more types than its shape has room for."""
        for batch in batches:
            room = self._room(batch) - len(SPECIALS)
            words = batch.words[batch.words != PADDING]
            if len(words) <= room or len(self._distinct(inputs[words])[0]) <= room:
                yield batch
            else:
                is_first = np.arange(len(batch.lengths)) < np.count_nonzero(batch.lengths) // 2
                halves = [batch.select(is_first), batch.select(~is_first)]
                yield from self.split_to_fit(inputs, halves)

    def packed(
        self, inputs: Inputs, batches: list[SentenceBatch]
    ) -> Iterator[tuple[SentenceBatch, Any]]:
        """Yields each batch of full rows, with what the host sends to `unpacked`."""
        return ((batch, self.batch(inputs, batch)) for batch in self.split_to_fit(inputs, batches))

    def unpacked(self, sent: Any, lengths: Array) -> SearchBatch:
        """This runs under `jit`."""
        return sent

    def tag_sets(self, types: Array) -> Int[Array, " types"]:
        """Returns the UPOS tags that tree rules allow for. This runs under `jit`."""
        return tag_set(types[:, WordIds._fields.index("upos")] - NUM_SPECIALS)

    def _room(self, batch: SentenceBatch) -> int:
        rows, capacity = batch.words.shape
        usual = max(self.USUAL_TYPES * device_scale(), 2 * capacity)
        wanted = min(rows * capacity, usual) + len(SPECIALS)
        return -(-wanted // types_per_chunk()) * types_per_chunk()

    def _distinct(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        # np.unique over rows is several times slower.
        order = np.lexsort(inputs.T[::-1])
        is_first = np.diff(inputs[order], axis=0, prepend=-1).any(axis=1)
        inverse = np.empty_like(order)
        inverse[order] = is_first.cumsum() - 1
        return inputs[order[is_first]], inverse


class VectorBatcher(IdBatcher):
    """Makes batches from an encoder's vectors, which never repeat."""

    USUAL_TYPES = 3072  # a network over an encoder reads fewer positions
    MAX_PACKED_ROWS = 64

    def packed(
        self, inputs: Inputs, batches: list[SentenceBatch]
    ) -> Iterator[tuple[SentenceBatch, Any]]:
        return ((batch, inputs.take(batch.words, 0)) for batch in batches)

    def unpacked(self, sent: Any, lengths: Array) -> SearchBatch:
        return SearchBatch.of_rows(sent, lengths)

    def tag_sets(self, types: Array) -> Int[Array, " types"]:
        return types[:, -1].astype(np.int32)

    def _distinct(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        return inputs, np.arange(len(inputs))


def word_attributes(inputs: Int[Array, "*shape columns"]) -> dict[str, Array]:
    """Returns what hashed templates read: w(ord), p (fine tag), c(oarse tag) and m(orphology)."""
    ids = WordIds(*jnp.unstack(inputs, axis=-1))
    fine = (ids.upos << 16) + ids.xpos
    return {"w": ids.word, "p": fine, "c": ids.upos, "m": (ids.upos << 16) + ids.feats}

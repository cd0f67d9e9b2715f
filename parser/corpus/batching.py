"""Cuts sentences into batches of a few fixed shapes, since each new shape is a compilation."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import NamedTuple, TypeVar

import numpy as np

Item = TypeVar("Item", bound=Sized)

PADDING = -1
# What is held in memory at a time, and what is saved at a time in a sharded run.
WINDOW_WORDS, SHARD_WORDS = 50_000, 200_000
ROW_WORDS = 64


def windows(
    items: Iterable[Item], max_words: int, size: Callable[[Item], int] = len
) -> Iterator[list[Item]]:
    """Consecutive runs of about `max_words` words: all of the input that is held at a time."""
    window: list[Item] = []
    num_words = 0
    for item in items:
        window.append(item)
        num_words += size(item)
        if num_words >= max_words:
            yield window
            window, num_words = [], 0
    if window:
        yield window


def capacity_for(length: int, smallest: int, growth: int = 2) -> int:
    """The first of `smallest`, `smallest * growth` ... that holds `length`."""
    capacity = smallest
    while capacity < length:
        capacity *= growth
    return capacity


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each sentence begins when all words lie end to end."""
    return np.cumsum(lengths) - lengths


def split_by(values: list, lengths: Iterable[int]) -> Iterator[list]:
    """Cuts a column of all the words back into sentences."""
    start = 0
    for length in lengths:
        yield values[start : start + length]
        start += length


class Shape(NamedTuple):
    rows: int
    capacity: int


class Batch(NamedTuple):
    """One sentence a row. `words` indexes the words laid end to end, or is PADDING."""

    lengths: np.ndarray  # [rows], 0 in a spare row
    words: np.ndarray  # [rows, capacity]

    def select(self, rows: np.ndarray) -> "Batch":
        """A batch of the same shape that holds only the rows in a mask, moved to the top."""
        order = np.argsort(~rows, kind="stable")
        words = np.where(rows[:, None], self.words, PADDING)
        return Batch((self.lengths * rows)[order], words[order])


def _make_batch(
    sentences: np.ndarray, lengths: np.ndarray, offsets: np.ndarray, shape: Shape
) -> Batch:
    row_lengths, row_offsets = np.zeros((2, shape.rows), np.int32)
    row_lengths[: len(sentences)] = lengths[sentences]
    row_offsets[: len(sentences)] = offsets[sentences]
    columns = np.arange(shape.capacity, dtype=np.int32)
    words = np.where(columns < row_lengths[:, None], row_offsets[:, None] + columns, PADDING)
    return Batch(row_lengths, words)


def sorted_batches(
    lengths: np.ndarray,
    shapes: Sequence[Shape],
    rng: np.random.Generator | None = None,
) -> list[Batch]:
    """Batches of sentences of like length, each of the first shape that can hold them.

    With `rng`, for training, equal lengths are grouped at random and the batches are shuffled.
    Without it, a lone sentence gets a single row, so that it is answered quickly.
    """
    order = np.arange(len(lengths)) if rng is None else rng.permutation(len(lengths))
    order = order[np.argsort(lengths[order], kind="stable")]
    offsets = offsets_of(lengths)
    ends = np.searchsorted(lengths[order], [shape.capacity for shape in shapes], side="right")
    batches = []
    for shape, group in zip(shapes, np.split(order, ends)):
        if len(group) == 1 and rng is None:
            shape = Shape(1, shape.capacity)
        # Cutting from the long end leaves the spare rows to the batch with the fewest steps.
        for end in range(len(group), 0, -shape.rows):
            batches.append(
                _make_batch(group[max(0, end - shape.rows) : end], lengths, offsets, shape)
            )
    return batches if rng is None else [batches[i] for i in rng.permutation(len(batches))]


class Packed(NamedTuple):
    """Several sentences a row. `segments` tells them apart and is PADDING where `words` is."""

    words: np.ndarray  # [rows, capacity]
    segments: np.ndarray  # [rows, capacity]


def pack(offsets: np.ndarray, lengths: np.ndarray, capacity: int) -> Packed:
    """Lays the given sentences, in their order, into rows; none may exceed `capacity`.

    A few rows stay open at once so that a short sentence can fill the gap that a long one left.
    """
    open_rows = 8
    used: list[int] = []
    places, candidates = [], range(0)
    for length in lengths.tolist():
        for row in candidates:
            if used[row] + length <= capacity:
                break
        else:
            row = len(used)
            used.append(0)
            candidates = range(max(0, len(used) - open_rows), len(used))
        places.append(row * capacity + used[row])
        used[row] += length
    within = np.arange(lengths.sum()) - np.repeat(offsets_of(lengths), lengths)
    slots = np.repeat(np.array(places, int), lengths) + within
    words, segments = np.full((2, len(used) * capacity), PADDING, np.int32)
    words[slots] = np.repeat(offsets, lengths) + within
    segments[slots] = np.repeat(np.arange(len(lengths)), lengths)
    return Packed(words.reshape(-1, capacity), segments.reshape(-1, capacity))


def pack_by_capacity(lengths: np.ndarray, smallest: int, order: np.ndarray) -> Iterator[Packed]:
    """Packs the sentences in `order` into rows of `smallest`, or of 4, 16 ... times that."""
    capacities = np.full(len(lengths), smallest)
    while (is_longer := lengths > capacities).any():
        capacities[is_longer] *= 4
    offsets = offsets_of(lengths)
    for capacity in np.unique(capacities).tolist():
        group = order[capacities[order] == capacity]
        yield pack(offsets[group], lengths[group], capacity)


def packed_batches(packed: Packed, rows: int) -> Iterator[Packed]:
    """`rows` rows at a time, the last batch padded."""
    for start in range(0, len(packed.words), rows):
        missing = max(0, start + rows - len(packed.words))
        parts = (array[start : start + rows] for array in packed)
        yield Packed(
            *(np.vstack([p, np.full((missing, p.shape[1]), PADDING, p.dtype)]) for p in parts)
        )


def full_batches(lengths: np.ndarray, batch_words: int) -> list[Packed]:
    """For parsing: packed rows, in batches of `batch_words` places.

    Long sentences are rare, so their batches are smaller, as are those of a little input.
    """
    if 0 < lengths.sum() <= ROW_WORDS // 2:
        return [pack(offsets_of(lengths), lengths, ROW_WORDS // 2)]
    batches = list[Packed]()
    for packed in pack_by_capacity(lengths, ROW_WORDS, np.arange(len(lengths))):
        num_rows, capacity = packed.words.shape
        rows = max(1, batch_words // capacity)
        if lengths.sum() <= capacity:
            rows = 1
        elif capacity > ROW_WORDS:
            rows = max(1, rows // 2)
        elif 2 * num_rows <= rows:
            rows = max(1, rows // 8)
        batches += packed_batches(packed, rows)
    return batches

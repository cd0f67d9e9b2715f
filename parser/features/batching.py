"""Cuts sentences into batches of a few fixed shapes, since each new shape is a compilation."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple, TypeVar

import numpy as np

Item = TypeVar("Item", bound=Sized)

PADDING = -1
WINDOW_WORDS = 50_000  # how much of the input is in memory at a time


def windows(
    items: Iterable[Item], max_words: int, size: Callable[[Item], int] = len
) -> Iterator[list[Item]]:
    """Yields consecutive items in groups of about `max_words` words."""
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
    """Returns the first of `smallest`, `smallest * growth` ... that holds `length`."""
    capacity = smallest
    while capacity < length:
        capacity *= growth
    return capacity


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Returns where each sentence begins when all words lie end to end."""
    return np.cumsum(lengths) - lengths


def slices_of(lengths: Iterable[int]) -> Iterator[slice]:
    """Yields each sentence's part of a column of all the words."""
    return starmap(slice, pairwise(accumulate(lengths, initial=0)))


def split_by(values: list, lengths: Iterable[int]) -> Iterator[list]:
    """Cuts a column of all the words back into sentences."""
    return map(values.__getitem__, slices_of(lengths))


class Shape(NamedTuple):
    rows: int
    capacity: int


class SentenceBatch(NamedTuple):
    """One sentence a row. `words` indexes the words laid end to end, or is PADDING."""

    lengths: np.ndarray  # [rows], 0 in a spare row
    words: np.ndarray  # [rows, capacity]

    def select(self, rows: np.ndarray) -> "SentenceBatch":
        """Returns a batch of the same shape with only the masked rows, moved to the top."""
        order = np.argsort(~rows, kind="stable")
        words = np.where(rows[:, None], self.words, PADDING)
        return SentenceBatch((self.lengths * rows)[order], words[order])


def _make_batch(
    sentences: np.ndarray, lengths: np.ndarray, offsets: np.ndarray, shape: Shape
) -> SentenceBatch:
    row_lengths, row_offsets = np.zeros((2, shape.rows), np.int32)
    row_lengths[: len(sentences)] = lengths[sentences]
    row_offsets[: len(sentences)] = offsets[sentences]
    columns = np.arange(shape.capacity, dtype=np.int32)
    words = np.where(columns < row_lengths[:, None], row_offsets[:, None] + columns, PADDING)
    return SentenceBatch(row_lengths, words)


def sorted_batches(
    lengths: np.ndarray,
    shapes: Sequence[Shape],
    rng: np.random.Generator | None = None,
    room: np.ndarray | None = None,
) -> list[SentenceBatch]:
    """Returns batches of sentences of like length, each of the first shape that can hold them.

    With `rng`, for training, equal lengths are grouped at random and the batches are shuffled.
    Without it, a lone sentence gets a single row, so that it is answered quickly. `room` is the
    places that each sentence takes, if that is more than its words.
    """
    room = lengths if room is None else room
    order = np.arange(len(lengths)) if rng is None else rng.permutation(len(lengths))
    order = order[np.argsort(room[order], kind="stable")]
    offsets = offsets_of(lengths)
    ends = np.searchsorted(room[order], [shape.capacity for shape in shapes], side="right")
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

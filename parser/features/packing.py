"""Lays several sentences into a row, so that little of a batch is padding."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from parser.features.batching import PADDING, SentenceBatch, offsets_of

ROW_WORDS = 64

# From the sentences' lengths and a row's capacity, where each begins if the rows lie end to end.
Placement = Callable[[list[int], int], list[int]]


class PackedBatch(NamedTuple):
    """Several sentences a row. `segments` tells them apart and is PADDING where `words` is."""

    words: np.ndarray  # [rows, capacity]
    segments: np.ndarray  # [rows, capacity]


def in_order(lengths: list[int], capacity: int) -> list[int]:
    """Keeps a shuffle. A few rows stay open, so that a short sentence can fill an earlier gap."""
    open_rows = 8
    used: list[int] = []
    places = []
    for length in lengths:
        candidates = range(max(0, len(used) - open_rows), len(used))
        row = next((row for row in candidates if used[row] + length <= capacity), len(used))
        if row == len(used):
            used.append(0)
        places.append(row * capacity + used[row])
        used[row] += length
    return places


def tightly(lengths: list[int], capacity: int) -> list[int]:
    """Always takes the longest sentence that the row still has room for."""
    waiting = defaultdict(list)
    for number, length in enumerate(lengths):
        waiting[length].append(number)
    sizes, places, place = sorted(waiting), [0] * len(lengths), 0
    while sizes:
        room = capacity - place % capacity
        if not (fitting := bisect.bisect(sizes, room)):
            place += room
            continue
        length = sizes[fitting - 1]
        places[waiting[length].pop()] = place
        place += length
        if not waiting[length]:
            del sizes[fitting - 1]
    return places


def pack(
    offsets: np.ndarray,
    lengths: np.ndarray,
    capacity: int,
    placement: Placement = in_order,
    room: np.ndarray | None = None,
) -> PackedBatch:
    """Lays sentences into rows. `room` is the places that each takes, if more than its words."""
    room = lengths if room is None else room
    assert room.max(initial=0) <= capacity
    within = np.arange(lengths.sum()) - np.repeat(offsets_of(lengths), lengths)
    slots = np.repeat(np.array(placement(room.tolist(), capacity), int), lengths) + within
    num_rows = slots.max(initial=-1) // capacity + 1
    words, segments = np.full((2, num_rows * capacity), PADDING, np.int32)
    words[slots] = np.repeat(offsets, lengths) + within
    segments[slots] = np.repeat(np.arange(len(lengths)), lengths)
    return PackedBatch(words.reshape(-1, capacity), segments.reshape(-1, capacity))


def capacities_for(lengths: np.ndarray) -> np.ndarray:
    """Returns the smallest row that holds each length: ROW_WORDS, or 4, 16 ... times that."""
    capacities = np.full(len(lengths), ROW_WORDS)
    while (is_longer := lengths > capacities).any():
        capacities[is_longer] *= 4
    return capacities


def pack_by_capacity(
    lengths: np.ndarray, room: np.ndarray, order: np.ndarray, placement: Placement = in_order
) -> Iterator[PackedBatch]:
    """Packs the sentences in `order`, each into the smallest kind of row that can hold it."""
    capacities, offsets = capacities_for(room), offsets_of(lengths)
    for capacity in sorted(set(capacities.tolist())):
        group = order[capacities[order] == capacity]
        yield pack(offsets[group], lengths[group], capacity, placement, room[group])


def packed_batches(packed: PackedBatch, rows: int) -> Iterator[PackedBatch]:
    """Yields consecutive groups of `rows` rows, the last filled up with empty ones."""
    for start in range(0, len(packed.words), rows):
        parts = [array[start : start + rows] for array in packed]
        empty = np.full((rows - len(parts[0]), parts[0].shape[1]), PADDING, parts[0].dtype)
        yield PackedBatch(*(np.concatenate([part, empty]) for part in parts))


def parsing_batches(
    lengths: np.ndarray, batch_words: int, room: np.ndarray | None = None
) -> list[PackedBatch]:
    """Returns batches of `batch_words` places, or smaller ones for long sentences or few words."""
    room = lengths if room is None else room
    if 0 < room.sum() <= ROW_WORDS // 2:
        return [pack(offsets_of(lengths), lengths, ROW_WORDS // 2, room=room)]
    batches = list[PackedBatch]()
    for packed in pack_by_capacity(lengths, room, np.arange(len(lengths)), tightly):
        num_rows, capacity = packed.words.shape
        rows = max(1, batch_words // capacity)
        if room.sum() <= capacity:
            rows = 1
        elif capacity > ROW_WORDS:
            rows = max(1, rows // 2)
        elif 2 * num_rows <= rows:
            rows = max(1, rows // 8)
        batches += packed_batches(packed, rows)
    return batches


def scatter_back(
    num_words: int, batches: Iterable[SentenceBatch | PackedBatch], results: Sequence[np.ndarray]
) -> np.ndarray:
    """Undoes batching: each result is [rows, capacity, ...], and the whole is [words, ...]."""
    whole = np.empty((num_words + 1, *results[0].shape[2:]), results[0].dtype)
    for batch, result in zip(batches, results):
        whole[batch.words] = result  # PADDING lands in the spare last row
    return whole[:-1]

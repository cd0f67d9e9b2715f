"""Lays sentences into full rows for the search, and reads their arcs back out."""

from typing import Any, NamedTuple

import numpy as np

from parser.corpus import batching, packing
from parser.devices.backend import batch_scale
from parser.devices.mesh import Spread
from parser.models.tokens import TokenBatch, split_to_fit, token_batch, vector_batch
from parser.pipeline.parsers import Search, by_word
from parser.transitions.system import ROOT_TOKEN

# With more rows of words and tags, the distinct ones would often outgrow `USUAL_TYPES`.
MAX_ROWS, MAX_VECTOR_ROWS = 36, 64
MAX_HYPOTHESES = 512  # in a step


class Rows(NamedTuple):
    tokens: Any  # a `TokenBatch` or, as they never repeat, an encoder's vectors for every place
    ends: Any  # as `PackedRows` takes them

    def token_batch(self) -> TokenBatch:
        if isinstance(self.tokens, TokenBatch):
            return self.tokens
        return vector_batch(self.tokens, self.ends.max(axis=1))


def packed_arcs(
    decode: Spread, weights: Any, tokens: np.ndarray, lengths: np.ndarray, search: Search
) -> np.ndarray:
    """Heads and label ids, [2, words]. `decode` takes `Rows`, and numbers heads along the row."""
    are_vectors = tokens.dtype.kind == "f"
    most_rows = MAX_VECTOR_ROWS if are_vectors else MAX_ROWS
    rows = max(1, min(most_rows, MAX_HYPOTHESES // search.beam_size)) * batch_scale()
    batches = [
        batching.Batch((words != batching.PADDING).sum(axis=1, dtype=np.int32), words)
        for words, _ in packing.parsing_batches(lengths, rows * packing.ROW_WORDS)
    ]
    if not are_vectors:
        batches = list(split_to_fit(tokens, batches))
    before = np.arange(len(tokens)) - batching.offsets_of(lengths).repeat(lengths)
    own_lengths, starts = lengths.repeat(lengths), np.zeros(len(tokens) + 1, np.int32)

    def rows_of(batch: batching.Batch) -> Rows:
        words, capacity = batch.words, batch.words.shape[1]
        starts[words] = first = np.arange(capacity) - before[words]
        ends = np.zeros((len(words), capacity + 1), np.int32)
        ends[:, :-1] = np.where(words == batching.PADDING, 0, first + own_lengths[words])
        return Rows(tokens.take(words, 0) if are_vectors else token_batch(tokens, batch), ends)

    arcs = by_word(len(tokens), zip(batches, decode(weights, map(rows_of, batches), search)))
    arcs[0] -= starts[:-1] * (arcs[0] != ROOT_TOKEN)
    return arcs

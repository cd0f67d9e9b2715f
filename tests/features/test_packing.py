import numpy as np
import pytest

from parser.features import packing
from parser.features.batching import PADDING, offsets_of

LENGTHS = np.random.default_rng(0).integers(1, 33, 500)


@pytest.mark.parametrize(("placement", "fill"), [(packing.in_order, 0.9), (packing.tightly, 0.98)])
def test_packing_keeps_each_sentence_in_one_piece(placement, fill):
    offsets = offsets_of(LENGTHS)
    words, segments = packing.pack(offsets, LENGTHS, 64, placement)
    assert (words != PADDING).mean() > fill
    for number, (offset, length) in enumerate(zip(offsets, LENGTHS)):
        rows, columns = np.nonzero(segments == number)
        assert len(set(rows)) == 1 and np.ptp(columns) == length - 1
        assert words[rows, columns].tolist() == list(range(offset, offset + length))


def test_any_input_is_parsed_whole_in_a_handful_of_shapes():
    rng, shapes = np.random.default_rng(0), set()
    for count in [0, 1, 1, 1, 2, 3, 10, 30, 100, 1000] * 10:
        lengths = np.minimum(rng.geometric(0.04, count), 256)
        batches = packing.parsing_batches(lengths, 2048)
        words = [word for batch in batches for word in batch.words[batch.words != PADDING]]
        assert sorted(words) == list(range(lengths.sum()))
        shapes |= {batch.words.shape for batch in batches}
    assert shapes == {(1, 32), (1, 64), (4, 64), (32, 64), (1, 256), (4, 256)}

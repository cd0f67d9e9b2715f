import numpy as np

from parser.features import batching
from parser.models.search_batch import IdBatcher

LENGTHS = np.random.default_rng(0).integers(1, 33, 500)


def test_batches_hold_each_word_once_even_when_all_are_distinct():
    tokens = np.column_stack([np.arange(LENGTHS.sum()) + 3] * 2 + [np.full(LENGTHS.sum(), 3)] * 2)
    batches = batching.sorted_batches(LENGTHS, [batching.Shape(96, 8), batching.Shape(96, 32)])
    fitting, seen = list(IdBatcher().split_to_fit(tokens, batches)), []
    assert len(fitting) > len(batches)
    for batch in fitting:
        is_word, built = batch.words != batching.PADDING, IdBatcher().batch(tokens, batch)
        assert is_word.sum(axis=1).tolist() == batch.lengths.tolist()
        assert (built.types[built.type_ids[:, 2:][is_word]] == tokens[batch.words[is_word]]).all()
        seen += batch.words[is_word].tolist()
    assert sorted(seen) == list(range(LENGTHS.sum()))

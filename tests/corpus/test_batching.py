import numpy as np

from parser.corpus import batching, vocabulary
from parser.models.tokens import split_to_fit, token_batch

LENGTHS = np.random.default_rng(0).integers(1, 33, 500)


def test_batches_hold_each_word_once_even_when_all_are_distinct():
    tokens = np.column_stack([np.arange(LENGTHS.sum()) + 3] * 2 + [np.full(LENGTHS.sum(), 3)] * 2)
    batches = batching.sorted_batches(LENGTHS, [batching.Shape(96, 8), batching.Shape(96, 32)])
    fitting, seen = list(split_to_fit(tokens, batches)), []
    assert len(fitting) > len(batches)
    for batch in fitting:
        is_word, built = batch.words != batching.PADDING, token_batch(tokens, batch)
        assert is_word.sum(axis=1).tolist() == batch.lengths.tolist()
        assert (built.types[built.type_ids[:, 2:][is_word]] == tokens[batch.words[is_word]]).all()
        seen += batch.words[is_word].tolist()
    assert sorted(seen) == list(range(LENGTHS.sum()))


def test_a_memo_stays_bounded(monkeypatch):
    monkeypatch.setattr(vocabulary, "CACHE_ENTRIES", 10)
    memo = vocabulary.Memo(str.upper)
    words = [f"w{number}" for number in range(95)] + ["long" * 1000]
    assert [memo[word] for word in words] == [word.upper() for word in words]
    assert len(memo) <= 10 and words[-1] not in memo

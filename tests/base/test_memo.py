from parser.base.memo import Memo


def test_a_memo_stays_bounded(monkeypatch):
    monkeypatch.setattr("parser.base.memo.CACHE_ENTRIES", 10)
    memo = Memo(str.upper)
    words = [f"w{number}" for number in range(95)] + ["long" * 1000]
    assert [memo[word] for word in words] == [word.upper() for word in words]
    assert len(memo) <= 10 and words[-1] not in memo

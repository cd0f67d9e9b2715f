import sys

import pytest

from parser.formats.word_vectors import read_vectors
from tests.support.helpers import write


def test_embed_normalises_words_and_is_repeatable(arcbeam, tmp_path):
    lines = [f"The {n} {w} RAN 1\u00a01/2" for n in (1987, 2020) for w in ("cat’s", "Dog")]
    write(tmp_path / "text", "\n".join([*lines, "once"]))
    for output in ("a.vec", "b.bin.gz"):
        assert arcbeam("embed", "text", f"--output={output}", "--size=5", "--threads=1").code == 0
    text, binary = (read_vectors(tmp_path / name, (), 100) for name in ("a.vec", "b.bin.gz"))
    assert set(text.words) == {"the", "0000", "cat's", "dog", "ran", "0 0/0"}
    assert text.values.shape == (6, 5) and text.values == pytest.approx(binary.values, rel=1e-3)


def test_embed_says_what_it_lacks(arcbeam, tmp_path, monkeypatch):
    write(tmp_path / "text", "all words differ")
    assert "a lower --min_count" in arcbeam("embed", "text", "--output=v").err
    assert "needs a --model" in arcbeam("embed", "text", "--output=v", "--input_format=text").err
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    assert "pip install '.[embed]'" in arcbeam("embed", "text", "--output=v").err
    assert not (tmp_path / "v").exists()

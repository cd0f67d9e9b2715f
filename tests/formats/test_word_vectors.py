import bz2
import gzip
import io
import lzma
import struct
import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors

from parser import ArcbeamError
from parser.formats.word_vectors import read_vectors, write_vectors
from tests.support.helpers import write

WORDS = ["the", "0000", "zoë", "#", "cat"]
VALUES = np.random.default_rng(0).standard_normal((len(WORDS), 3)).astype("<f4").round(4)
GLOVE = "".join(f"{w} {' '.join(map(str, v))}\n" for w, v in zip(WORDS, VALUES)).encode()
TEXT = b"5 3\n" + GLOVE


def binary(ending):
    entries = (w.encode() + b" " + v.tobytes() + ending for w, v in zip(WORDS, VALUES))
    return b"5 3\n" + b"".join(entries)


def zipped(*contents):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.vec", content)
    return buffer.getvalue()


def read(tmp_path, content, name="v", wanted=(), max_others=100):
    return read_vectors(write(tmp_path / name, content), wanted, max_others)


FORMS = {
    "word2vec": TEXT,
    "glove": GLOVE,
    "fasttext": TEXT.replace(b"\n", b" \n"),
    "windows": b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n") + b"\r\n",
    "tabs": GLOVE.replace(b" ", b"\t").rstrip(),
    "binary": binary(b"\n"),
    "binary without line feeds": binary(b""),
    "gzip": gzip.compress(binary(b"\n")),
    "bzip2": bz2.compress(TEXT),
    "xz": lzma.compress(GLOVE),
    "one.zip": zipped(TEXT),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_format_gives_the_same_vectors(tmp_path, name):
    words, values, counts = read(tmp_path, FORMS[name], name)
    assert (words, counts) == (WORDS, {"entries": 5})
    np.testing.assert_array_equal(values, VALUES)


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("size", [1, 2, 300])
def test_gensim_and_we_read_what_the_other_writes(tmp_path, is_binary, size):
    words = [
        f"{a}{b}" for a in "abcdefghijklmnopqrstuvwxyz" for b in "äöüßabcdefghijklmnopqrstuvwxyz"
    ]
    words = list(dict.fromkeys(words))
    values = np.random.default_rng(size).standard_normal((len(words), size), np.float32)
    with (tmp_path / "ours").open("wb") as file:
        write_vectors(file, words, values, is_binary)
    theirs = KeyedVectors.load_word2vec_format(tmp_path / "ours", binary=is_binary)
    theirs.save_word2vec_format(str(tmp_path / "theirs"), binary=is_binary)
    found = read_vectors(tmp_path / "theirs", (), 1000)
    assert found.words == words
    np.testing.assert_allclose(found.values, values, rtol=1e-4)


@pytest.mark.parametrize("header", [b"", b"9 2\n"])
def test_odd_words_and_a_wrong_count_are_counted(tmp_path, header, caplog):
    lines = ["New York 1 2", "1\u00a01/2 3 4", ". . . 5 6", "\u00a0 0 0", "a 7 8", "b 7 8", "c 7 8"]
    found = read(tmp_path, header + "\n".join(lines).encode() + b"\ncaf\xc3 9 9\n")
    assert found.words == ["new york", "0 0/0", ". . .", "a", "b", "c"]
    assert found.values[:3].tolist() == [[1, 2], [3, 4], [5, 6]]
    counts = {"entries": 8, "with_spaces": 4, "undecodable": 1}
    assert found.counts == counts | ({"declared": 9} if header else {})
    assert "skipped 1 word not in UTF-8" in caplog.text
    assert ("declares 9 vectors, but there are 8" in caplog.text) == bool(header)


def test_the_cap_spares_the_treebank_and_the_first_spelling_wins(tmp_path):
    found = read(tmp_path, b"The 1\nthe 2\na 3\nb 4\nrare 5\n", wanted={"rare"}, max_others=2)
    assert dict(zip(found.words, found.values[:, 0])) == {"the": 1, "a": 3, "rare": 5}


REFUSED = {
    "v.bin: this is a fastText model.*the .vec file": struct.pack("<4i", 793712314, 12, 300, 5),
    "v.bin:1: the file is binary": b"\x80\x04\x95 a pickle",
    "v.bin:7: 2 numbers where 3 are due": TEXT + b"dog 1 2",
    "v.bin:2: more numbers than the 2": b"5 2\n" + GLOVE,
    "v.bin:6: this binary entry is incomplete": binary(b"\n")[:-4],
    "v.bin:2: the vector of 'b' is not finite": b"a 1\nb nan\n",
    "v.bin:2: the vector of 'a' holds '0,5'": b"1 1\na 0,5\n",
    "v.bin:1: a word and then its numbers": b"only\nwords\n",
    "v.bin:1: the file is damaged": gzip.compress(TEXT)[:-12],
    "v.bin: the file holds no usable vector": b"",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_file_is_refused_with_line_and_cause(tmp_path, message):
    with pytest.raises(ArcbeamError, match=message):
        read(tmp_path, REFUSED[message], "v.bin")


def test_an_archive_of_several_files_is_refused(tmp_path):
    with pytest.raises(ArcbeamError, match=r"holds 2 files; unpack .*0\.vec, 1\.vec"):
        read(tmp_path, zipped(TEXT, TEXT), "glove.zip")

"""However a file was saved, every command reads the same thing from it."""

import bz2
import codecs
import gzip
import lzma

import pytest

from parser.formats.source import Source
from tests.support.helpers import SAMPLE, TINY_FLAGS, sentences_in, write

TEXT = "Zoë's café opened.  It didn't last.\n\nWas it\ngood?\n"
TOKENS = "# is a hash\n_ is a blank\nZoë left .\n"

SAVED_AS = {
    "bom": ("", lambda text: codecs.BOM_UTF8 + text.encode()),
    "crlf": ("", lambda text: text.replace("\n", "\r\n").encode()),
    "cr": ("", lambda text: text.replace("\n", "\r").encode()),
    "utf-16-le": ("", lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le")),
    "utf-16-be": ("", lambda text: ("\ufeff" + text).encode("utf-16-be")),
    "gz": (".gz", lambda text: gzip.compress(text.encode())),
    "GZ": (".GZ", lambda text: gzip.compress(text.encode("utf-16"))),
    "gz, unnamed": ("", lambda text: gzip.compress(text.encode())),
    "plain, named gz": (".gz", str.encode),
    "xz, named gz": (".gz", lambda text: lzma.compress(text.encode())),
    "bz2": (".Bz2", lambda text: bz2.compress(text.encode())),
    "xz": (".XZ", lambda text: lzma.compress(text.encode())),
    "no final line feed": ("", lambda text: text.rstrip("\n").encode()),
}
# In raw text, white space is content and is recorded in MISC.
SPACED_AS = {
    "blank lines": ("", lambda text: ("\n\n" + text.replace("\n\n", "\n\n\n\n")).encode()),
    "spaces as separator": ("", lambda text: text.replace("\n\n", "\n \t \n").encode()),
    "trailing space": ("", lambda text: text.replace("\n", " \t\n").encode()),
}
VARIANTS = SAVED_AS | SPACED_AS


def save(folder, text, variant, name="in.CoNLLU"):
    suffix, encode = VARIANTS[variant]
    return write(folder / (name + suffix), encode(text))


@pytest.mark.parametrize("variant", VARIANTS)
def test_conllu_in_every_command(arcbeam, tmp_path, tiny, variant):
    path = save(tmp_path, SAMPLE.read_text(), variant)
    for command, count in (("parse", 1), ("evaluate", 2), ("combine", 2)):
        clean = arcbeam(command, *[SAMPLE] * count)
        assert clean.code == 0 and clean.out
        assert arcbeam(command, *[path] * count) == clean
    trained = arcbeam("train", f"--train={path}", f"--dev={path}", f"--model={tiny}", *TINY_FLAGS)
    assert trained.code == 0 and "already trained" in trained.err


@pytest.mark.parametrize("variant", VARIANTS)
def test_tokens(arcbeam, tmp_path, variant):
    clean = arcbeam("parse", "--input_format=tokens", write(tmp_path / "clean", TOKENS))
    assert [s.forms for s in sentences_in(clean.out)] == list(map(str.split, TOKENS.splitlines()))
    assert arcbeam("parse", "--input_format=tokens", save(tmp_path, TOKENS, variant, "t")) == clean


@pytest.mark.parametrize("variant", VARIANTS)
def test_raw_text(arcbeam, tmp_path, variant):
    clean, found = (
        sentences_in(arcbeam("parse", path).out)
        for path in (write(tmp_path / "clean", TEXT), save(tmp_path, TEXT, variant, "in.TXT"))
    )
    assert [s.text for s in clean] == ["Zoë's café opened.", "It didn't last.", "Was it good?"]
    for sentence in (*clean, *found):
        sentence.comments = [line for line in sentence.comments if "newdoc" not in line]
        if variant in SPACED_AS:
            sentence.misc = []
            sentence.multiword_tokens = [token[:3] for token in sentence.multiword_tokens]
    assert found == clean


def test_a_legacy_encoding_is_read_once_it_is_named(arcbeam, tmp_path):
    path = write(tmp_path / "old.txt", "First line.\nZoë left.\n".encode("cp1252"))
    refused = arcbeam("parse", path)
    assert refused.code == 1 and "old.txt:2: byte 0xEB" in refused.err
    assert "--encoding" in refused.err
    assert "\tZoë\t" in arcbeam("parse", path, "--encoding=cp1252").out


@pytest.mark.parametrize(
    ("saved", "flag"),
    [
        ("utf-32", "utf-32"),
        ("utf-32-be", "utf_32_be"),
        ("utf-16-be", "utf-16-be"),
        ("latin-1", "latin_1"),
        ("cp437", "cp437"),
        ("utf-16", "cp1252"),
        ("utf-8-sig", "cp1252"),
    ],
)
def test_any_of_pythons_encodings_is_read_and_a_byte_order_mark_overrules_it(tmp_path, saved, flag):
    text = "Zoë\x80 left.\n" if saved == "latin-1" else "Zoë left.\n"
    source = Source(write(tmp_path / "in", text.encode(saved)), flag)
    assert [block.text for block in source.blocks()] == [text]


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_what_is_written_compressed_is_read_back(arcbeam, tmp_path, suffix):
    assert arcbeam("combine", SAMPLE, SAMPLE, f"--output=out{suffix}").code == 0
    assert (tmp_path / f"out{suffix}").stat().st_size < SAMPLE.stat().st_size / 3
    assert arcbeam("combine", f"out{suffix}", SAMPLE).out == SAMPLE.read_text()
    write(tmp_path / "cut", (tmp_path / f"out{suffix}").read_bytes()[:-30])
    assert "the file is damaged" in arcbeam("combine", "cut", SAMPLE).err


@pytest.mark.parametrize(
    "content", [b"", b"\n \n\t\n", codecs.BOM_UTF8, gzip.compress(b"", mtime=0)]
)
@pytest.mark.parametrize("input_format", ["auto", "conllu", "tokens", "text"])
def test_empty_input_gives_empty_output(arcbeam, tmp_path, content, input_format):
    path = write(tmp_path / "empty", content)
    assert arcbeam("parse", path, f"--input_format={input_format}") == (0, "", "")
    assert arcbeam("combine", path, path) == (0, "", "")
    assert arcbeam("evaluate", path, path)[:2] == (0, "")
    assert "empty: holds no sentence" in arcbeam("evaluate", SAMPLE, path).err

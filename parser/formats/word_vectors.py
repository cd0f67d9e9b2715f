"""Reads word vectors as word2vec, GloVe and fastText write them, and writes word2vec's formats."""

import codecs
import contextlib
import itertools
import logging
import re
import struct
import zipfile
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import IO, NamedTuple

import numpy as np

from parser.base.errors import ArcbeamError, InputError, plural, quote
from parser.base.limits import MAX_LINE_CHARS
from parser.base.paths import PathLike
from parser.corpus.word_forms import vector_key
from parser.formats.source import READ_BYTES, ReadError, Source

logger = logging.getLogger(__name__)

HEADER = re.compile(rb"\s*([0-9]{1,12})[ \t]+([1-9][0-9]{0,5})\s*")
CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
FASTTEXT_MAGIC = struct.pack("<i", 793712314)
FORMATS = "the formats are word2vec text or binary, GloVe and fastText's .vec"
SNIFF_LINES = 50
VALUE = np.dtype("<f4")


class WordVectors(NamedTuple):
    words: list[str]
    values: np.ndarray  # [words, size]
    counts: dict[str, int]  # of the file's entries, and of each kind of oddity among them


class _Entry(NamedTuple):
    line: int
    word: bytes
    values: bytes | list[bytes]


def read_vectors(path: PathLike, wanted: Container[str], max_others: int) -> WordVectors:
    """Returns the `wanted` words and the first `max_others` besides, all normalised.

    These files list frequent words first, so of `The` and `the` the earlier one is kept.
    """
    source, counts = Source(path), Counter[str]()
    kept: dict[str, np.ndarray] = {}
    num_others = line = 0
    try:
        with _open(source) as stream:
            declared, entries = _entries(source.name, stream)
            for line, spelling, values in entries:
                counts["entries"] += 1
                try:
                    form = spelling.decode()
                except UnicodeDecodeError:
                    counts["undecodable"] += 1
                    continue
                counts["with_spaces"] += len(form.split()) != 1
                word = vector_key(form)
                if word and word not in kept and (word in wanted or num_others < max_others):
                    num_others += word not in wanted
                    kept[word] = _numbers(source.name, _Entry(line, spelling, values))
    except ReadError as error:
        raise InputError(source.name, line + 1, str(error)) from None
    if declared not in (None, counts["entries"]):
        counts["declared"] = declared
    _report(source.name, counts)
    if not kept:
        raise ArcbeamError(f"{source.name}: the file holds no usable vector")
    return WordVectors(list(kept), np.stack(list(kept.values())), dict(+counts))


def write_vectors(file: IO[bytes], words: Sequence[str], values: np.ndarray, binary: bool) -> None:
    """A space inside a word becomes a no-break space, which other readers leave alone."""
    file.write(b"%d %d\n" % values.shape)
    for word, row in zip(words, values):
        numbers = row.astype(VALUE).tobytes() if binary else b" ".join(b"%.5g" % x for x in row)
        file.write(b"%b %b\n" % (word.replace(" ", "\u00a0").encode(), numbers))


@contextlib.contextmanager
def _open(source: Source) -> Iterator[IO[bytes]]:
    with source.binary() as stream:
        if source.suffix != ".zip":
            yield stream
            return
        archive = zipfile.ZipFile(stream)
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
        if len(names) != 1:
            advice = f"unpack the one that you want: {', '.join(names[:5])}"
            raise ArcbeamError(f"{source.name}: holds {plural(len(names), 'file')}; {advice}")
        with archive.open(names[0]) as unzipped:
            yield unzipped


def _entries(name: str, stream: IO[bytes]) -> tuple[int | None, Iterator[_Entry]]:
    """Returns the number of entries that the header declares, or None, and the entries."""
    lines = iter(lambda: stream.readline(MAX_LINE_CHARS), b"")
    head = list(itertools.islice(lines, SNIFF_LINES))
    first = head[0].removeprefix(codecs.BOM_UTF8) if head else b""
    if first.startswith(FASTTEXT_MAGIC):
        advice = "pass the .vec file that fastText writes beside it"
        raise ArcbeamError(f"{name}: this is a fastText model, not a list of vectors; {advice}")
    if CONTROL_BYTE.search(first):
        raise InputError(name, 1, f"the file is binary or UTF-16, and has no header; {FORMATS}")
    if header := HEADER.fullmatch(first):
        declared, size, rest = int(header[1]), int(header[2]), head[1:]
        if _is_binary(rest):
            return declared, _binary_entries(name, b"".join(rest), stream, size)
        return declared, _text_entries(name, enumerate(itertools.chain(rest, lines), 2), size)
    # A word with a space makes its line wider, so the commonest width tells the size.
    head[:1] = [first]
    widths = Counter(len(line.split()) for line in head if line.strip())
    size = max(widths, key=lambda width: (widths[width], -width), default=2) - 1
    if not size:
        raise InputError(name, 1, f"a word and then its numbers are due; {FORMATS}")
    return None, _text_entries(name, enumerate(itertools.chain(head, lines), 1), size)


def _is_binary(lines: list[bytes]) -> bool:
    """Text ends each line with a number. Raw floats almost never do, and hold control bytes."""
    numeric = sum(bool(re.search(rb"[ \t][-+.,0-9eE]+\s*$", line[-80:])) for line in lines)
    if 2 * numeric >= sum(bool(line.strip()) for line in lines):
        return False
    values = b"".join(line.partition(b" ")[2] for line in lines)
    return not values.isascii() or bool(CONTROL_BYTE.search(values))


def _text_entries(name: str, lines: Iterator[tuple[int, bytes]], size: int) -> Iterator[_Entry]:
    for number, line in lines:
        if not (fields := line.split()):
            continue
        # A word that is itself white space leaves only the numbers.
        if len(fields) < size + (not line[:1].isspace()):
            found = plural(len(fields) - 1, "number")
            raise InputError(name, number, f"{found} where {size} are due; is the file cut short?")
        word = fields[:-size]
        if len(word) > 1 and re.fullmatch(rb"-?[0-9]*\.[0-9]{3,}(e-?[0-9]+)?", word[-1]):
            raise InputError(name, number, f"more numbers than the {size} that are due")
        yield _Entry(number, b" ".join(word), fields[-size:])


def _binary_entries(name: str, data: bytes, stream: IO[bytes], size: int) -> Iterator[_Entry]:
    """Yields the entries, numbered as lines. Only some writers end each with a line feed."""
    num_bytes, start = size * VALUE.itemsize, 0
    for number in itertools.count(2):
        if len(data) - start < num_bytes + READ_BYTES:
            data, start = data[start:] + stream.read(num_bytes + 16 * READ_BYTES), 0
        space = data.find(b" ", start)
        if space < 0 and not data[start:].strip():
            return
        if space < 0 or space + num_bytes >= len(data):
            raise InputError(
                name, number, "this binary entry is incomplete; is the file cut short?"
            )
        word, start = data[start:space].lstrip(b"\n"), space + 1 + num_bytes
        yield _Entry(number, word, data[space + 1 : start])


def _numbers(name: str, entry: _Entry) -> np.ndarray:
    word = quote(entry.word.decode())
    try:
        if isinstance(entry.values, bytes):
            numbers = np.frombuffer(entry.values, VALUE)
        else:
            with np.errstate(over="ignore"):
                numbers = np.array(list(map(float, entry.values)), VALUE)
    except ValueError as error:
        value = str(error).partition(": b")[2][:40]
        cause = f"the vector of {word} holds {value}, which is not a number; {FORMATS}"
        raise InputError(name, entry.line, cause) from None
    if not np.isfinite(numbers).all():
        raise InputError(name, entry.line, f"the vector of {word} is not finite")
    return numbers


def _report(name: str, counts: Counter[str]) -> None:
    if "declared" in counts:
        numbers = plural(counts["declared"], "vector"), counts["entries"]
        logger.warning("%s: the header declares %s, but there are %d", name, *numbers)
    if count := counts["undecodable"]:
        logger.warning("%s: skipped %s not in UTF-8", name, plural(count, "word"))
    if count := counts["with_spaces"]:
        logger.info("%s: read %s with a space or a no-break space", name, plural(count, "word"))

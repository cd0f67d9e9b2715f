"""Turns a file or standard input into blocks of whole lines, however it was saved."""

import bz2
import codecs
import contextlib
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from parser.corpus.arguments import check
from parser.corpus.document_ids import document_ids
from parser.corpus.errors import ArcbeamError, InputError
from parser.corpus.limits import MAX_BLANK_CHARS, MAX_LINE_CHARS

STDIN = "-"
READ_BYTES = 1 << 16
BYTE_ORDER_MARK = "\ufeff"
DECOMPRESSORS: dict[tuple[bytes, ...], Any] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d%b" % (n, rest) for n in range(1, 10) for rest in (b"1AY", b"\x17rE")): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
}
COMPRESSED_SUFFIXES = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# UTF-32 comes first because its little-endian mark begins with UTF-16's.
MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
NOT_TEXT = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a zip archive or an office document, such as a Word file",
    b"\xd0\xcf\x11\xe0": "an office document, such as a Word file",
    b"{\\rtf": "a word processor's RTF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}
# A byte-order mark opens a line where files were concatenated.
DROPPED = re.compile("(?m)^\ufeff|\r\n")
SNIFF_BYTES = 8
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)

PathLike = str | os.PathLike[str]


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    found = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    check("paths", found, Iterable[PathLike])
    return found


def plain_suffix(path: Path) -> str:
    """The extension in lower case, ignoring that of a compressor."""
    suffixes = (suffix.lower() for suffix in reversed(path.suffixes))
    return next((suffix for suffix in suffixes if suffix not in COMPRESSED_SUFFIXES), "")


class Block(NamedTuple):
    """Whole lines, each ending in a line feed, and the number of the first."""

    line: int
    text: str
    dropped: Sequence[int] = ()  # each offset before which the input had one more character

    @classmethod
    def cleaned(cls, line: int, text: str) -> "Block":
        if "\r" not in text and BYTE_ORDER_MARK not in text:
            return cls(line, text)
        dropped = [match.end() - count for count, match in enumerate(DROPPED.finditer(text), 1)]
        return cls(line, DROPPED.sub(lambda match: match[0][1:], text), dropped)


class Source:
    """A file, or standard input for `-`. Compression and byte-order marks are detected."""

    def __init__(self, path: PathLike, encoding: str = "utf-8") -> None:
        self.path = None if path == STDIN else Path(path)
        self.name = "<stdin>" if self.path is None else str(path)
        self.document_id: str | None = None  # `open_sources` gives files theirs
        try:
            "a".encode(encoding)
        except LookupError:
            raise ArcbeamError(f"--encoding: unknown text encoding {encoding!r}") from None
        self.encoding = encoding
        if self.path is None:
            return
        if not self.path.exists():
            raise ArcbeamError(f"{self.name}: no such file")
        if self.path.is_dir():
            raise ArcbeamError(f"{self.name}: is a folder, not a file")
        if not os.access(self.path, os.R_OK):
            raise ArcbeamError(f"{self.name}: permission denied")

    @property
    def interactive(self) -> bool:
        return self.path is None and sys.stdin.isatty()

    @property
    def suffix(self) -> str:
        return plain_suffix(self.path) if self.path else ""

    def blocks(self) -> Iterator[Block]:
        line, partial, blank = 1, "", 0
        try:
            for text in self._decode():
                text = partial + text
                end = text.rfind("\n") + 1
                if (text.find("\n") if end else len(text)) > MAX_LINE_CHARS:
                    cause = f"the line is longer than the limit of {MAX_LINE_CHARS:,} characters"
                    raise InputError(self.name, line, cause)
                partial = text[end:]
                if end:
                    block = Block.cleaned(line, text[:end])
                    kept = len(block.text.rstrip())
                    blank = len(block.text) - kept + (0 if kept else blank)
                    if blank > MAX_BLANK_CHARS:
                        cause = f"blank lines exceed the limit of {MAX_BLANK_CHARS:,} characters"
                        raise InputError(self.name, line, cause)
                    yield block
                    line += text.count("\n")
        except _Undecodable as error:
            raise InputError(self.name, line + error.lines_before, error.cause) from None
        except READ_ERRORS as error:
            cause = f"the file is damaged or cannot be read: {error}"
            raise InputError(self.name, line, cause) from None
        if partial.removeprefix(BYTE_ORDER_MARK):
            yield Block.cleaned(line, partial + "\n")

    @contextlib.contextmanager
    def binary(self) -> Iterator[Any]:
        """The decompressed bytes. Reading them raises one of READ_ERRORS if they are damaged."""
        with self._open() as (head, stream):
            yield io.BufferedReader(_Rewound(head, stream), READ_BYTES)

    @contextlib.contextmanager
    def _open(self) -> Iterator[tuple[bytes, Any]]:
        """The first few decompressed bytes, and a stream of the rest."""
        with contextlib.ExitStack() as stack:
            stream: Any = stack.enter_context(self.path.open("rb")) if self.path else None
            stream = stream or sys.stdin.buffer
            head = b"" if self.interactive else stream.read(SNIFF_BYTES)
            for signatures, decompress in DECOMPRESSORS.items():
                if head.startswith(signatures):
                    stream = stack.enter_context(decompress(_Rewound(head, stream)))
                    head = stream.read(SNIFF_BYTES)
                    break
            yield head, stream

    def _decode(self) -> Iterator[str]:
        with self._open() as (head, stream):
            data = head + stream.read1(READ_BYTES)
            encoding, data = self._choose_encoding(data)
            decoder = codecs.getincrementaldecoder(encoding)()
            newlines = io.IncrementalNewlineDecoder(None, translate=True)
            while True:
                try:
                    text = decoder.decode(data, final=not data)
                except UnicodeError as error:
                    raise _Undecodable.of(error, encoding, newlines) from None
                yield newlines.decode(text, final=not data)
                if not data:
                    return
                data = stream.read1(READ_BYTES)

    def _choose_encoding(self, data: bytes) -> tuple[str, bytes]:
        """With the data after its byte-order mark."""
        for mark, encoding in MARKED_ENCODINGS.items():
            if data.startswith(mark):
                return encoding, data[len(mark) :]
        for signature, kind in NOT_TEXT.items():
            if data.startswith(signature):
                raise _Undecodable(0, f"this is no text file but {kind}; save its text as a .txt")
        is_wide = codecs.lookup(self.encoding).name.startswith(("utf-16", "utf-32"))
        if not is_wide and data.count(0) > max(1, len(data) // 20):
            cause = "the file is binary, or UTF-16 without a byte-order mark"
            raise _Undecodable(0, f"{cause}; for the latter pass --encoding=utf-16-le or utf-16-be")
        return self.encoding, data


def open_sources(
    paths: PathLike | Iterable[PathLike], encoding: str, names: Sequence[str] = ()
) -> list[Source]:
    """`names` are the paths as the user typed them, if they have been made absolute since."""
    sources = [Source(path, encoding) for path in as_paths(paths)]
    names = names or [source.name for source in sources]
    for source, name, document_id in zip(sources, names, document_ids(names)):
        if source.path:
            source.name, source.document_id = name, document_id
    return sources


class StringSource(Source):
    """A string, read as a file that held it would be."""

    interactive = False

    def __init__(self, text: str) -> None:
        super().__init__(STDIN)
        self.name, self._text = "<string>", text

    def _decode(self) -> Iterator[str]:
        # The CR of a CRLF is left for `Block` to drop, which keeps the offsets.
        text = re.sub("\r(?!\n)", "\n", self._text)
        return (text[start : start + READ_BYTES] for start in range(0, len(text), READ_BYTES))


class _Undecodable(Exception):
    def __init__(self, lines_before: int, cause: str) -> None:
        self.lines_before, self.cause = lines_before, cause

    @classmethod
    def of(
        cls, error: UnicodeError, encoding: str, newlines: io.IncrementalNewlineDecoder
    ) -> "_Undecodable":
        advice = "name the file's encoding with --encoding, such as --encoding=cp1252"
        if not isinstance(error, UnicodeDecodeError):
            return cls(0, f"the file is not valid {encoding} ({error}); {advice}")
        if b"\0" in error.object and codecs.lookup(encoding).name == "utf-8":
            return cls(0, "this is no text file: it holds binary data")
        before = newlines.decode(error.object[: error.start].decode(encoding, "replace"), True)
        byte = error.object[error.start]
        return cls(before.count("\n"), f"byte 0x{byte:02X} is not valid {encoding}; {advice}")


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back: a pipe cannot seek."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self.head, self.rest = head, rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            data, self.head = self.head + self.rest.read(), b""
            return data
        data, self.head = self.head[:size], self.head[size:]
        return data + self.rest.read(size - len(data))

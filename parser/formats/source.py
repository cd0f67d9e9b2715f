"""Reads a file or standard input as blocks of whole lines."""

import codecs
import contextlib
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import webencodings
from xopen import xopen

from parser.base.errors import ArcbeamError, InputError
from parser.base.limits import MAX_BLANK_CHARS, MAX_LINE_CHARS
from parser.base.paths import STDIN, PathLike, as_paths, plain_suffix
from parser.formats.document_ids import document_ids

READ_BYTES = 1 << 16
BYTE_ORDER_MARK = "\ufeff"
UTF32_MARKS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)
HAS_NULS = (
    "the file is binary, or UTF-16 without a byte-order mark; "
    "for the latter pass --encoding=utf-16-le or utf-16-be"
)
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


class ReadError(Exception):
    """The bytes of a file cannot be read. Whoever catches it knows the line."""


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
    """A file, or standard input for `-`. It may be compressed."""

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
        except ReadError as error:
            raise InputError(self.name, line, str(error)) from None
        if partial.removeprefix(BYTE_ORDER_MARK):
            yield Block.cleaned(line, partial + "\n")

    @contextlib.contextmanager
    def binary(self) -> Iterator[Any]:
        """Opens the decompressed bytes. Any unexpected error inside becomes a ReadError."""
        try:
            with contextlib.ExitStack() as stack:
                file: Any = sys.stdin.buffer
                if self.path:
                    # xopen trusts a file's name, so it gets only the descriptor.
                    descriptor = stack.enter_context(self.path.open("rb")).fileno()
                    file = os.fdopen(descriptor, "rb", closefd=False)
                yield file if self.interactive else xopen(file, "rb", threads=0)
        except ArcbeamError:
            raise
        except Exception as error:  # each decompressor has error types of its own
            raise ReadError(f"the file is damaged or cannot be read: {error}") from None

    def _chunks(self) -> Iterator[bytes]:
        """Yields the bytes as they arrive, and an empty chunk at the end."""
        with self.binary() as stream:
            yield from iter(lambda: stream.read1(READ_BYTES), b"")
        yield b""

    def _decode(self) -> Iterator[str]:
        codec, newlines = codecs.lookup(self.encoding), io.IncrementalNewlineDecoder(None, True)
        is_utf32 = codec.name.startswith("utf-32")
        # webencodings obeys a byte-order mark, but would take that of UTF-32 for UTF-16's.
        decoder = (
            codec.incrementaldecoder()
            if is_utf32
            else webencodings.IncrementalDecoder(webencodings.Encoding(codec.name, codec), "strict")
        )
        for number, data in enumerate(self._chunks()):
            if number == 0 and not is_utf32:
                _refuse_by_signature(data)
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                raise _Undecodable.of(error, self.encoding, newlines) from None
            if number == 0 and text.count("\0") > max(1, len(text) // 20):
                raise _Undecodable(0, HAS_NULS)
            yield newlines.decode(text, final=not data)


def _refuse_by_signature(opening: bytes) -> None:
    if opening.startswith(UTF32_MARKS):
        raise _Undecodable(0, "the file is in UTF-32; pass --encoding=utf-32")
    for signature, kind in NOT_TEXT.items():
        if opening.startswith(signature):
            raise _Undecodable(0, f"this is no text file but {kind}; save its text as a .txt")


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
        if error.encoding.startswith("utf"):  # a byte-order mark may have chosen it
            encoding = error.encoding
        if encoding == "utf-8" and b"\0" in error.object:
            return cls(0, HAS_NULS)
        before = newlines.decode(error.object[: error.start].decode(encoding, "replace"), True)
        byte = error.object[error.start]
        return cls(before.count("\n"), f"byte 0x{byte:02X} is not valid {encoding}; {advice}")

"""Reads a file or standard input as blocks of whole lines."""

import codecs
import contextlib
import copy
import io
import os
import re
import select
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import webencodings
from xopen import xopen

from parser.base.errors import ArcbeamError, InputError
from parser.base.limits import MAX_BLANK_CHARS, MAX_LINE_CHARS
from parser.base.paths import STDIN, PathLike, plain_suffix
from parser.base.pauses import PAUSE, Pause, without_pauses
from parser.formats.blocks import Block, Blocks, count_lines

READ_BYTES = 1 << 16
# Long enough for a busy writer to fill the pipe again, and short beside a parse.
SILENCE_MILLISECONDS = 5
LINE_END = re.compile("[\r\n]")
PARQUET_SIGNATURE = b"PAR1\x15"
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


class ReadError(Exception):
    """The bytes of a file cannot be read. Whoever catches it knows the line."""


class Source:
    """A file, or standard input for `-`. It may be compressed."""

    def __init__(self, path: PathLike, encoding: str = "utf-8") -> None:
        self.path = None if path == STDIN else Path(path)
        self.name = "<stdin>" if self.path is None else str(path)
        self.document_id: str | None = None  # `open_sources` sets these two
        self.is_in_folder = False
        self.bytes_read = 0  # of a regular file, to show progress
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
    def is_stream(self) -> bool:
        """Whether it can be read only once."""
        return self.path is None or not self.path.is_file()

    @property
    def size(self) -> int:
        """In bytes, or 0 for a stream."""
        return self.path.stat().st_size if self.path and self.path.is_file() else 0

    @property
    def suffix(self) -> str:
        return plain_suffix(self.path) if self.path else ""

    def absolute(self) -> "Source":
        """Returns the same source for a process with another working directory."""
        other = copy.copy(self)
        other.path = self.path and self.path.absolute()
        return other

    def blocks(self) -> Iterator[Block]:
        return map(self.clean, without_pauses(self.verbatim_blocks()))

    def clean(self, block: Block) -> Block:
        """Offsets into a file count one character for a line end."""
        return block.with_line_feeds().cleaned()

    def verbatim_blocks(self) -> Blocks:
        """Yields the lines with their own ends, and PAUSE whenever a pipe falls silent."""
        line, partial, blank = 1, "", 0
        # It holds back a CR that may be the first half of a CRLF.
        returns = io.IncrementalNewlineDecoder(None, translate=False)
        try:
            for text in self._decode():
                if text is PAUSE:
                    yield text
                    continue
                fresh = returns.decode(text)
                first_end = LINE_END.search(fresh)
                if len(partial) + (first_end.start() if first_end else len(fresh)) > MAX_LINE_CHARS:
                    cause = f"the line is longer than the limit of {MAX_LINE_CHARS:,} characters"
                    raise InputError(self.name, line, cause)
                end = max(fresh.rfind("\n"), fresh.rfind("\r")) + 1
                if not end:
                    partial += fresh
                else:
                    lines, partial = partial + fresh[:end], fresh[end:]
                    kept = len(lines.rstrip())
                    blank = len(lines) - kept + (0 if kept else blank)
                    if blank > MAX_BLANK_CHARS:
                        cause = f"blank lines exceed the limit of {MAX_BLANK_CHARS:,} characters"
                        raise InputError(self.name, line, cause)
                    yield Block(line, lines)
                    line += count_lines(lines)
        except _Undecodable as error:
            line += count_lines(returns.decode(error.text_before, final=True))
            raise InputError(self.name, line, error.cause) from None
        except ReadError as error:
            raise InputError(self.name, line, str(error)) from None
        if last := partial + returns.decode("", final=True):
            yield Block(line, last)

    @contextlib.contextmanager
    def binary(self) -> Iterator[Any]:
        """Opens the decompressed bytes. Any unexpected error inside becomes a ReadError."""
        with self._open() as (_, stream):
            yield stream

    @contextlib.contextmanager
    def _open(self) -> Iterator[tuple[Any, Any]]:
        """Gives the file and its decompressed bytes, which are the same if it is not compressed."""
        try:
            with contextlib.ExitStack() as stack:
                file: Any = sys.stdin.buffer if self.path is None else None
                if self.path:
                    # xopen trusts a file's name, so it gets only the descriptor.
                    descriptor = stack.enter_context(self.path.open("rb")).fileno()
                    file = os.fdopen(descriptor, "rb", closefd=False)
                yield file, file if self.interactive else xopen(file, "rb", threads=0)
        except ArcbeamError:
            raise
        except Exception as error:  # each decompressor has error types of its own
            raise ReadError(f"the file is damaged or cannot be read: {error}") from None

    def _chunks(self) -> Iterator[bytes | Pause]:
        """Yields the bytes as they arrive, and an empty chunk at the end."""
        with self._open() as (file, stream):
            is_seekable = file.seekable()
            for data in iter(lambda: stream.read1(READ_BYTES), b""):
                self.bytes_read = file.tell() if is_seekable else 0
                yield data
                if self.interactive or (not is_seekable and stream is file and _is_silent(file)):
                    yield PAUSE
        yield b""

    def _decode(self) -> Iterator[str | Pause]:
        codec = codecs.lookup(self.encoding)
        is_utf32 = codec.name.startswith("utf-32")
        # webencodings obeys a byte-order mark, but would take that of UTF-32 for UTF-16's.
        decoder = (
            codec.incrementaldecoder()
            if is_utf32
            else webencodings.IncrementalDecoder(webencodings.Encoding(codec.name, codec), "strict")
        )
        for number, data in enumerate(self._chunks()):
            if data is PAUSE:
                yield data
                continue
            if number == 0 and not is_utf32:
                _refuse_by_signature(data)
            # The decoder would hold back a first line that is shorter than a byte-order mark.
            is_whole = not data or (number == 0 and data[1:] == b"\n" and not is_utf32)
            try:
                text = decoder.decode(data, final=is_whole)
            except UnicodeError as error:
                raise _Undecodable.of(error, self.encoding) from None
            if number == 0 and text.count("\0") > max(1, len(text) // 20):
                raise _Undecodable(HAS_NULS)
            yield text


def paths_of(sources: Iterable[Source]) -> list[PathLike]:
    return [source.name if source.path else STDIN for source in sources]


def _is_silent(pipe: Any) -> bool:
    """Windows cannot wait on a pipe, so there none is ever silent."""
    if not hasattr(select, "poll"):
        return False
    waiting = select.poll()
    waiting.register(pipe, select.POLLIN)
    return not waiting.poll(SILENCE_MILLISECONDS)


def _refuse_by_signature(opening: bytes) -> None:
    if opening.startswith(UTF32_MARKS):
        raise _Undecodable("the file is in UTF-32; pass --encoding=utf-32")
    if opening.startswith(PARQUET_SIGNATURE):
        raise _Undecodable("this is no text file but Parquet; pass --input_format=parquet")
    for signature, kind in NOT_TEXT.items():
        if opening.startswith(signature):
            advice = "save its text as a .txt, or a sheet as a .csv"
            raise _Undecodable(f"this is no text file but {kind}; {advice}")


class StringSource(Source):
    """A string, read as a file that held it would be."""

    interactive = False

    def __init__(self, text: str) -> None:
        super().__init__(STDIN)
        self.name, self._text = "<string>", text

    def clean(self, block: Block) -> Block:
        """Offsets index the string itself, so a CRLF counts two."""
        return block.cleaned()

    def _decode(self) -> Iterator[str]:
        text = self._text
        return (text[start : start + READ_BYTES] for start in range(0, len(text), READ_BYTES))


class _Undecodable(Exception):
    def __init__(self, cause: str, text_before: str = "") -> None:
        self.cause, self.text_before = cause, text_before

    @classmethod
    def of(cls, error: UnicodeError, encoding: str) -> "_Undecodable":
        advice = "name the file's encoding with --encoding, such as --encoding=cp1252"
        if not isinstance(error, UnicodeDecodeError):
            return cls(f"the file is not valid {encoding} ({error}); {advice}")
        if error.encoding.startswith("utf"):  # a byte-order mark may have chosen it
            encoding = error.encoding
        if encoding == "utf-8" and b"\0" in error.object:
            return cls(HAS_NULS)
        before = error.object[: error.start].decode(encoding, "replace")
        byte = error.object[error.start]
        return cls(f"byte 0x{byte:02X} is not valid {encoding}; {advice}", before)

"""Opens the output of a command."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from xopen import xopen

from parser.base.errors import ArcbeamError
from parser.base.files import check_not_input, replace_when_complete
from parser.base.paths import COMPRESSED_SUFFIXES, PathLike, plain_suffix

FOREIGN_SUFFIXES = frozenset(
    """.avif .bmp .gif .jpeg .jpg .png .tif .tiff .webp .eps .pdf .doc .docx .odt .rtf .ppt
    .pptx .ods .xls .xlsx .parquet .7z .tar .zip""".split()
)
COMPRESSION_LEVEL = 6


@contextlib.contextmanager
def open_output(
    path: PathLike | None, inputs: Iterable[PathLike] = (), *, own_suffix: str = ""
) -> Iterator[IO[bytes]]:
    """Opens standard output for None or `-`, else a file, compressed if its extension says so.

    `own_suffix` is the extension of the format that will be written.
    """
    check_not_input(path or "-", inputs)
    if path is None or path == "-":
        # Under PYTHONUNBUFFERED, `sys.stdout.buffer` may write only part of what it is given.
        sys.stdout.flush()
        with os.fdopen(sys.stdout.fileno(), "wb", closefd=False) as stream:
            yield stream
        return
    if (suffix := plain_suffix(Path(path))) in FOREIGN_SUFFIXES - {own_suffix}:
        advice = "this command's --help lists the formats that it writes"
        raise ArcbeamError(f"{path}: cannot be written as {suffix}; {advice}")
    with replace_when_complete(Path(path)) as file:
        if (suffix := Path(path).suffix.lower()) not in COMPRESSED_SUFFIXES:
            yield file
            return
        with xopen(file, "wb", COMPRESSION_LEVEL, threads=0, format=suffix[1:]) as compressed:
            yield compressed

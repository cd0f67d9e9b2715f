"""Opens the files that commands write. Each appears only when it is complete."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from parser.corpus.errors import ArcbeamError
from parser.corpus.source import COMPRESSED_SUFFIXES, PathLike


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ArcbeamError(f"{folder}: the folder cannot be made: {error.strerror}") from None


@contextlib.contextmanager
def open_output(path: PathLike | None) -> Iterator[IO[bytes]]:
    """Standard output for None or `-`; else a file, compressed if its extension says so."""
    if path is None or path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    compress: Any = COMPRESSED_SUFFIXES.get(Path(path).suffix.lower())
    with replace_when_complete(Path(path)) as file:
        if compress is None:
            yield file
        else:
            with compress(file, "wb") as compressed:
                yield compressed


@contextlib.contextmanager
def replace_when_complete(path: Path) -> Iterator[IO[bytes]]:
    """Writes beside `path` and renames at the end, so a failure leaves the old file whole."""
    if path.is_dir():
        raise ArcbeamError(f"{path}: cannot be written: it is a folder")
    if path.exists() and not os.access(path, os.W_OK):
        raise ArcbeamError(f"{path}: cannot be written: permission denied")
    # Renaming over a device or a pipe would replace it with a plain file.
    is_special = path.exists() and not path.is_file()
    target = path if is_special else path.resolve()
    draft = target if is_special else target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            yield file
        if not is_special:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ArcbeamError(f"{path}: cannot be written: {error.strerror or error}") from None
    finally:
        if not is_special:
            with contextlib.suppress(OSError):
                draft.unlink()

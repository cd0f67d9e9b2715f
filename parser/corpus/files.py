"""Opens the files that commands write. Each appears only when complete, and replaces no input."""

import contextlib
import os
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from parser.corpus.errors import ArcbeamError
from parser.corpus.source import COMPRESSED_SUFFIXES, STDIN, PathLike, plain_suffix

FOREIGN_SUFFIXES = frozenset(
    """.avif .bmp .gif .jpeg .jpg .png .tif .tiff .webp .eps .pdf .doc .docx .odt .rtf .ppt
    .pptx .ods .xls .xlsx .parquet .7z .tar .zip .zst""".split()
)
MAX_LINKS = 40


def make_folder(folder: Path, mode: int = 0o777) -> None:
    try:
        folder.mkdir(mode, parents=True, exist_ok=True)
    except OSError as error:
        raise ArcbeamError(f"{folder}: the folder cannot be made: {error.strerror}") from None


def not_ours(path: Path) -> ArcbeamError:
    advice = "move it, or choose another folder"
    return ArcbeamError(f"{path}: is in the way, and arcbeam has no record of writing it; {advice}")


def remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def check_not_input(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Under any name: through a link, or as the file behind standard input or output (`-`)."""
    identity = _identity(output, 1)
    for path in inputs:
        if identity and _identity(path, 0) == identity:
            name = "<stdout>" if output == "-" else output
            read = "<stdin>" if path == STDIN else path
            raise ArcbeamError(f"{name}: writing it would destroy the input {read}")


def _identity(path: PathLike, standard_descriptor: int) -> tuple[int, int] | None:
    """Of a regular file. A terminal may well be both input and output."""
    try:
        status = os.fstat(standard_descriptor) if path == "-" else Path(path).stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


@contextlib.contextmanager
def open_output(path: PathLike | None, inputs: Iterable[PathLike] = ()) -> Iterator[IO[bytes]]:
    """Standard output for None or `-`; else a file, compressed if its extension says so."""
    check_not_input(path or "-", inputs)
    if path is None or path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if (suffix := plain_suffix(Path(path))) in FOREIGN_SUFFIXES:
        advice = "this command's --help lists the formats that it writes"
        raise ArcbeamError(f"{path}: cannot be written as {suffix}; {advice}")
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
    try:
        with _stream(path) or _draft_of(path.resolve()) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ArcbeamError(f"{path}: cannot be written: {error.strerror or error}") from None


def _stream(path: Path) -> IO[bytes] | None:
    """For a device, a pipe, or a name such as /dev/stdout for what the shell has opened."""
    link = path
    for _ in range(MAX_LINKS):
        if link.name.isdecimal() and link.parent.resolve() == Path("/dev/fd").resolve():
            # Opened anew, the file would forget that it is being appended to.
            return os.fdopen(os.dup(int(link.name)), "wb")
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return path.open("wb") if path.exists() and not path.is_file() else None


@contextlib.contextmanager
def _draft_of(target: Path) -> Iterator[IO[bytes]]:
    old = target.stat() if target.exists() else None
    if old and not os.access(target, os.W_OK):
        raise PermissionError("permission denied")
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    mode = 0o600 if old else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if old:
            _copy_access(old, draft)
        draft.replace(target)
        _sync_folder(target.parent)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _copy_access(old: os.stat_result, draft: Path) -> None:
    mode = stat.S_IMODE(old.st_mode)
    if draft.stat().st_gid != old.st_gid:
        try:
            os.chown(draft, -1, old.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG  # these rights were another group's
    draft.chmod(mode)


def _sync_folder(folder: Path) -> None:
    with contextlib.suppress(OSError):  # not every system can
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

"""Writes files safely: each appears only when it is complete, and never replaces an input."""

import contextlib
import io
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from parser.base.errors import ArcbeamError
from parser.base.paths import STDIN, PathLike

MAX_LINKS = 40
WRITE = os.O_WRONLY | getattr(os, "O_BINARY", 0)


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
    for path in inputs:
        if is_same_file(output, path):
            name = "<stdout>" if output == "-" else output
            read = "<stdin>" if path == STDIN else path
            raise ArcbeamError(f"{name}: writing it would destroy the input {read}")


def is_same_file(output: PathLike, path: PathLike) -> bool:
    """Returns whether an output is also this input, even through a link or as `-`."""
    identity = _identity(output, 1)
    return identity is not None and _identity(path, 0) == identity


def _identity(path: PathLike, standard_descriptor: int) -> tuple[int, int] | None:
    """Returns what identifies a regular file. A terminal may well be both input and output."""
    try:
        status = os.fstat(standard_descriptor) if path == "-" else Path(path).stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


@contextlib.contextmanager
def replace_when_complete(path: Path) -> Iterator[IO[bytes]]:
    """Writes beside `path` and renames at the end, so a failure leaves the old file whole.

    A failure to write raises an ArcbeamError. Any other error of the caller passes unchanged.
    """
    if path.is_dir():
        raise ArcbeamError(f"{path}: cannot be written: it is a folder")
    with _writing(path):
        descriptor = _open_stream(path)
    with _draft_of(path) if descriptor is None else _buffered(descriptor, path) as file:
        yield file


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ArcbeamError(f"{path}: cannot be written: {error.strerror or error}") from None


def _buffered(descriptor: int, path: Path) -> IO[bytes]:
    class Output(io.FileIO):
        def write(self, data: Any) -> int:
            with _writing(path):
                return super().write(data)

    return io.BufferedWriter(Output(descriptor, "wb"))


def _open_stream(path: Path) -> int | None:
    """Opens a device, a pipe or a name such as /dev/stdout. Returns None for a regular file."""
    link = path
    for _ in range(MAX_LINKS):
        if link.name.isdecimal() and link.parent.resolve() == Path("/dev/fd").resolve():
            # Opened anew, the file would forget that it is being appended to.
            return os.dup(int(link.name))
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return os.open(path, WRITE) if path.exists() and not path.is_file() else None


@contextlib.contextmanager
def _draft_of(path: Path) -> Iterator[IO[bytes]]:
    target = path.resolve()
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        with _writing(path):
            old = target.stat() if target.exists() else None
            if old and not os.access(target, os.W_OK):
                raise PermissionError("permission denied")
            descriptor = os.open(draft, WRITE | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666)
        with _buffered(descriptor, path) as file:
            yield file
            with _writing(path):
                file.flush()
                os.fsync(descriptor)
        with _writing(path):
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

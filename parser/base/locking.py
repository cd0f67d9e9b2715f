"""One process at a time in a folder of checkpoints or shards."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from parser.base.errors import ArcbeamError
from parser.base.files import make_folder

LOCK_FILE = ".arcbeam.lock"


@contextlib.contextmanager
def exclusive(folder: Path, *own_files: str) -> Iterator[None]:
    """Makes and locks the folder. The system drops the lock of a process that dies.

    The drafts that such a process left of `own_files`, which are patterns, are removed.
    """
    make_folder(folder)
    lock = filelock.FileLock(folder / LOCK_FILE, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        advice = "wait for it to end, or choose another folder"
        raise ArcbeamError(f"{folder}: another run is using this folder; {advice}") from None
    except OSError as error:
        raise ArcbeamError(f"{folder}: cannot be written: {error.strerror}") from None
    try:
        for pattern in own_files:
            for draft in folder.glob(f".{pattern}.*.part"):
                draft.unlink()
        yield
    finally:
        lock.release()

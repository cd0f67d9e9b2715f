"""A piece of work that is divided into shards."""

import hashlib
from collections.abc import Callable, Container, Generator, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from parser.base.errors import ArcbeamError
from parser.base.paths import PathLike
from parser.formats.document_ids import document_ids
from parser.formats.source import Source

# A saved shard, and what a worker takes at a time when nothing is saved.
SHARD_WORDS, PORTION_WORDS = 200_000, 40_000


class Task(Protocol):
    """Holds only paths and options, so that it can be sent to other processes."""

    def absolute(self) -> "Task":
        """Returns the same task for a process with another working directory."""

    def shards(self) -> Iterator[Any]:
        """Yields the same shards on every call."""

    def worker(self) -> Callable[[Any], bytes]:
        """Loads the models, and returns what turns a shard into the content of its file."""


# Gives the number and the content of each shard that is not among the finished ones, in order.
Executor = Callable[[Task, Container[int]], Generator[tuple[int, bytes], None, None]]


def absolute(paths: Sequence[PathLike]) -> list[PathLike]:
    return [Path(path).absolute() for path in paths]


def input_identity(paths: Sequence[PathLike]) -> dict[str, list[str]]:
    """Returns the files' checksums, and their names as `# newdoc id` shows them.

    A stream is rejected, as a rerun could not read it.
    """
    digests = []
    for source in map(Source, paths):
        if source.path is None or not source.path.is_file():
            raise ArcbeamError(f"{source.name}: a sharded run needs regular files, not a stream")
        with source.path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return {"input": digests, "input names": document_ids(list(map(str, paths)))}

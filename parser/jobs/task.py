"""A piece of work that is divided into shards."""

import hashlib
from collections.abc import Callable, Container, Generator, Iterator, Sequence
from typing import Any, Protocol

from parser.base.errors import ArcbeamError
from parser.formats.source import Source

# A saved shard, and what a worker takes at a time when nothing is saved.
SHARD_WORDS, PORTION_WORDS = 200_000, 15_000


class Task(Protocol):
    """Holds only paths and options, so that it can be sent to other processes."""

    def absolute(self) -> "Task":
        """Returns the same task for a process with another working directory."""

    def shards(self) -> Iterator[Any]:
        """Yields the same shards on every call. From a pipe, it may also yield PAUSE."""

    def worker(self) -> Callable[[Any], bytes]:
        """Loads the models, and returns what turns a shard into the content of its file."""


# Gives the number and the content of each shard that is not among the finished ones, in order.
Executor = Callable[[Task, Container[int]], Generator[tuple[int, bytes], None, None]]


def input_identity(sources: Sequence[Source]) -> dict[str, str]:
    """Returns the encoding, and checksums of the files and of their names in `# newdoc id`.

    A stream is rejected, as a rerun could not read it.
    """
    contents, names = hashlib.sha256(), hashlib.sha256()
    for source in sources:
        if source.path is None or source.is_stream:
            raise ArcbeamError(f"{source.name}: a sharded run needs regular files, not a stream")
        with source.path.open("rb") as file:
            contents.update(hashlib.file_digest(file, "sha256").digest())
        names.update(repr((source.document_id, source.is_in_folder)).encode())
    checksums = {"input": contents.hexdigest(), "input names": names.hexdigest()}
    return checksums | {"encoding": sources[0].encoding}

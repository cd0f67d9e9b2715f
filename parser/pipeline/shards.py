"""Works through a corpus shard by shard, so that a killed run continues where it stopped."""

import contextlib
import hashlib
import itertools
import json
import logging
from collections.abc import Callable, Container, Generator, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from parser.corpus.errors import ArcbeamError, plural
from parser.corpus.files import open_output
from parser.corpus.source import PathLike, Source
from parser.pipeline import locking, storage

logger = logging.getLogger(__name__)

JOB_FILE, COMPLETE_FILE = "job.json", "_SUCCESS"


class Task(Protocol):
    """Holds only paths and options, so that it can be sent to other processes."""

    def absolute(self) -> "Task":
        """The same task for a process with another working directory."""

    def shards(self) -> Iterator[Any]:
        """The same shards on every call."""

    def worker(self) -> Callable[[Any], bytes]:
        """Loads the models, and returns what turns a shard into the content of its file."""


# Gives the number and the content of each shard that is not among the finished ones, in order.
Executor = Callable[[Task, Container[int]], Generator[tuple[int, bytes], None, None]]


def in_process(task: Task, finished: Container[int]) -> Generator[tuple[int, bytes], None, None]:
    work = None
    for number, shard in enumerate(task.shards()):
        if number not in finished:
            work = work or task.worker()
            yield number, work(shard)


class ShardFolder:
    """Shard files appear whole or not at all. `job.json` says what they are shards of."""

    def __init__(self, folder: Path, suffix: str) -> None:
        self.folder, self.suffix = folder, suffix

    def path(self, number: int) -> Path:
        return self.folder / f"part-{number:06d}{self.suffix}"

    @contextlib.contextmanager
    def claim(self, job: dict[str, Any], overwrite: bool) -> Iterator[None]:
        """Locks the folder, and makes sure that it is new or holds this very job."""
        with locking.exclusive(self.folder, "part-*", JOB_FILE):
            file, job = self.folder / JOB_FILE, json.loads(json.dumps(job))
            old_shards = list(self.folder.glob("part-[0-9]*"))
            old = storage.read_document(file).get("job", {}) if file.exists() else {}
            changed = [name for name in job if old.get(name) != job[name]]
            if old_shards and changed and not overwrite:
                advice = "choose another output, or pass --overwrite to replace them"
                cause = f"holds the shards of a run with other {changed[0]}"
                raise ArcbeamError(f"{self.folder}: {cause}; {advice}")
            (self.folder / COMPLETE_FILE).unlink(missing_ok=True)
            for path in old_shards if changed else ():
                path.unlink()
            storage.write_document(file, {"job": job})
            yield

    def run(self, task: Task, executor: Executor) -> Generator[Path, None, None]:
        """Each shard's file in order. Work starts only when one is asked for that is missing."""
        names = (path.name for path in self.folder.glob(f"part-[0-9]*{self.suffix}"))
        finished = {int(name.removeprefix("part-").partition(".")[0]) for name in names}
        if finished:
            logger.info("%s: continuing after %s", self.folder, plural(len(finished), "shard"))
        with contextlib.closing(executor(task, finished)) as results:
            for number in itertools.count():
                if number not in finished:
                    if (result := next(results, None)) is None:
                        return (self.folder / COMPLETE_FILE).touch()
                    assert result[0] == number
                    with open_output(self.path(number)) as file:
                        file.write(result[1])
                yield self.path(number)


def absolute(paths: Sequence[PathLike]) -> list[PathLike]:
    """The name of a bundled model stays as it is."""
    return [Path(path).absolute() if Path(path).exists() else path for path in paths]


def checksums(paths: Sequence[PathLike]) -> list[str]:
    """Of input files, which must be there to be read again after a kill."""
    digests = []
    for source in map(Source, paths):
        if source.path is None or not source.path.is_file():
            raise ArcbeamError(f"{source.name}: a sharded run needs regular files, not a stream")
        with source.path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digests

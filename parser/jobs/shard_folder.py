"""Works through a corpus shard by shard, so that a killed run continues where it stopped."""

import contextlib
import itertools
import json
import logging
import math
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import parser
from parser.base import locking
from parser.base.errors import ArcbeamError, plural
from parser.base.files import check_not_input, not_ours, remove_if_empty
from parser.base.paths import PathLike
from parser.formats.output import open_output
from parser.jobs.task import Executor, Task
from parser.pipeline import records

logger = logging.getLogger(__name__)

JOB_FILE, COMPLETE_FILE = "job.json", "_SUCCESS"


class ShardFolder:
    """Shard files appear whole or not at all.

    `job.json` says what they are shards of, and how many have been begun. No file that it does not
    account for is replaced or deleted.
    """

    def __init__(self, folder: Path, suffix: str) -> None:
        self.folder, self.suffix = folder, suffix
        self._job: dict[str, Any] = {}
        self._begun = 0

    def path(self, number: int) -> Path:
        return self.folder / f"part-{number:06d}{self.suffix}"

    @contextlib.contextmanager
    def claim(
        self, job: dict[str, Any], overwrite: bool, inputs: Sequence[PathLike]
    ) -> Iterator[None]:
        """Locks the folder, and makes sure that it is new or holds this very job."""
        with locking.exclusive(self.folder, "part-*", JOB_FILE):
            job = job | {"arcbeam version": parser.__version__}
            self._job, record = json.loads(json.dumps(job)), self._read_record()
            own = self._recorded_shards(record)
            # Any other file of this pattern would be taken for a shard by whoever joins them.
            foreign = set(self.folder.glob(f"part-*{self.suffix}")) - set(own)
            foreign |= set() if record else set(self.folder.glob(COMPLETE_FILE))
            if foreign:
                raise not_ours(min(foreign))
            old = record.get("job", {})
            changed = [name for name in job if old.get(name) != self._job[name]]
            if own and changed and not overwrite:
                advice = "choose another output, or pass --overwrite to replace them"
                cause = f"holds the shards of a run with other {changed[0]}"
                raise ArcbeamError(f"{self.folder}: {cause}; {advice}")
            stale = own if changed else []
            for path in stale:
                check_not_input(path, inputs)
            for path in (self.folder / COMPLETE_FILE, *stale):
                path.unlink(missing_ok=True)
            self._record(0 if changed else max(map(_number, own), default=-1) + 1)
            yield

    def run(self, task: Task, executor: Executor) -> Generator[Path, None, None]:
        """Yields each shard's file in order.

        Work starts only when one is asked for that is missing.
        """
        finished = {number for number in range(self._begun) if self.path(number).exists()}
        if finished:
            logger.info("%s: continuing after %s", self.folder, plural(len(finished), "shard"))
        with contextlib.closing(executor(task, finished)) as results:
            for number in itertools.count():
                if number not in finished:
                    if (result := next(results, None)) is None:
                        return (self.folder / COMPLETE_FILE).touch()
                    assert result[0] == number
                    self._record(max(self._begun, number + 1))
                    with open_output(self.path(number), own_suffix=self.suffix) as file:
                        file.write(result[1])
                yield self.path(number)

    def remove(self) -> None:
        """Removes the run's own files, and the folder if nothing else is in it."""
        names = COMPLETE_FILE, JOB_FILE, locking.LOCK_FILE
        for path in (*map(self.path, range(self._begun)), *(self.folder / name for name in names)):
            path.unlink(missing_ok=True)
        remove_if_empty(self.folder)

    def _record(self, begun: int) -> None:
        self._begun = begun
        fields = {"job": self._job, "suffix": self.suffix, "shards": begun}
        records.write(self.folder / JOB_FILE, fields)

    def _read_record(self) -> dict[str, Any]:
        path = self.folder / JOB_FILE
        records.check_replaceable(path)
        return records.read(path) if path.exists() else {}

    def _recorded_shards(self, record: dict[str, Any]) -> list[Path]:
        """A record of format version 1 has no count, and covers every shard of its pattern."""
        if not record:
            return []
        suffix, count = record.get("suffix", self.suffix), record.get("shards", math.inf)
        paths = self.folder.glob(f"part-{'[0-9]' * 6}{suffix}")
        return [path for path in paths if _number(path) < count]


def _number(shard: Path) -> int:
    return int(shard.name.removeprefix("part-").partition(".")[0])

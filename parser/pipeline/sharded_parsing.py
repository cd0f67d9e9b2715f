"""Parses a corpus in shards, which joined are the output of a plain `parse`."""

import dataclasses
import logging
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from parser.corpus import batching
from parser.corpus.columns import widened
from parser.corpus.errors import ArcbeamError
from parser.corpus.sentence import COLUMNS, Columns, Sentence
from parser.corpus.source import PathLike, Source, open_sources
from parser.corpus.unread import Unread
from parser.corpus.writers import FORMATTERS
from parser.pipeline import folders, shards, storage
from parser.pipeline.job import Job, Options

logger = logging.getLogger(__name__)


class Shard(NamedTuple):
    first_id: int
    columns_before: Columns
    sentences: list[Sentence | Unread]


def cut(job: Job, sources: Sequence[Source], shard_words: int, per_round: int) -> Iterator[Shard]:
    """The shards of a round are of one size, also in the last, so that no worker ends alone."""
    first_id, before, bulk = 1, COLUMNS, operator.methodcaller("bulk")
    for window in batching.windows(job.cut(sources), shard_words * per_round, bulk):
        for part in batching.windows(window, math.ceil(sum(map(len, window)) / per_round)):
            yield Shard(first_id, before, part)
            first_id += len(part)
            before = widened(part[-1].columns or COLUMNS, job.options.needed_columns)
    job.bad.report()


@dataclasses.dataclass(frozen=True)
class ParseTask:
    paths: Sequence[PathLike]
    model: PathLike
    encoding: str
    options: dict[str, Any]
    output_format: str
    shard_words: int
    per_round: int = 1  # saved shards must not depend on the number of workers
    is_saved: bool = True  # each shard is then a file, which must name its own columns
    names: Sequence[str] = ()  # the paths as typed, for `# newdoc` and for messages

    def absolute(self) -> "ParseTask":
        paths, names = shards.absolute(self.paths), list(map(str, self.paths))
        return dataclasses.replace(self, paths=paths, model=folders.pinned(self.model), names=names)

    def shards(self) -> Iterator[Shard]:
        job, sources = self.job(), open_sources(self.paths, self.encoding, self.names)
        return cut(job, sources, self.shard_words, self.per_round)

    def worker(self) -> Callable[[Shard], bytes]:
        job, formatter = self.job(), FORMATTERS[self.output_format]

        def parse(shard: Shard) -> bytes:
            sentences = (s.read() if isinstance(s, Unread) else s for s in shard.sentences)
            before = COLUMNS if self.is_saved else shard.columns_before
            parsed = job.run(sentences, batching.WINDOW_WORDS, shard.first_id, before)
            return "".join(map(formatter, parsed)).encode()

        return parse

    def job(self) -> Job:
        return Job(storage.load(self.model)[0], Options(**self.options), set())


def parse_to_shards(
    task: ParseTask, output: PathLike, executor: shards.Executor, overwrite: bool
) -> None:
    if task.shard_words < 1:
        raise ArcbeamError(f"shard_words must be at least 1, not {task.shard_words}")
    job = {"input": shards.checksums(task.paths), "model": storage.weights_checksum(task.model)}
    job |= {name: getattr(task, name) for name in ("encoding", "output_format", "shard_words")}
    folder = shards.ShardFolder(Path(output), f".{task.output_format}")
    with folder.claim(job | task.options, overwrite, task.paths):
        for path in folder.run(task, executor):
            logger.info("%s is complete", path)

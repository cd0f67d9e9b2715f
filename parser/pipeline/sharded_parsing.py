"""Parses a corpus into a folder of numbered shards, which joined are the output of `parse`."""

import dataclasses
import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from parser.corpus import batching
from parser.corpus.errors import ArcbeamError
from parser.corpus.sentence import Sentence
from parser.corpus.source import PathLike, Source
from parser.corpus.writers import FORMATTERS
from parser.pipeline import shards, storage
from parser.pipeline.job import Job, Options

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class ParseTask:
    paths: Sequence[PathLike]
    model: PathLike
    encoding: str
    options: dict[str, Any]
    output_format: str
    shard_words: int
    names: Sequence[str] = ()  # the paths as typed, for `# newdoc` and for messages

    def absolute(self) -> "ParseTask":
        (model, *paths), names = shards.absolute([self.model, *self.paths]), map(str, self.paths)
        return dataclasses.replace(self, paths=paths, model=model, names=list(names))

    def shards(self) -> Iterator[list[Sentence]]:
        job, sources = self._job(), [Source(path, self.encoding) for path in self.paths]
        for source, name in zip(sources, self.names):
            source.name = name
        sentences = (sentence for source in sources for sentence in job.read(source))
        yield from batching.windows(job.admitted(sentences), self.shard_words)
        job.bad.report()

    def worker(self) -> Callable[[list[Sentence]], bytes]:
        job, formatter = self._job(), FORMATTERS[self.output_format]
        return lambda shard: "".join(map(formatter, job.run(shard, batching.WINDOW_WORDS))).encode()

    def _job(self) -> Job:
        return Job(storage.load(self.model)[0], Options(**self.options), set())


def parse_to_shards(
    task: ParseTask, output: PathLike, executor: shards.Executor, overwrite: bool
) -> None:
    if task.shard_words < 1:
        raise ArcbeamError(f"shard_words must be at least 1, not {task.shard_words}")
    job = {"input": shards.checksums(task.paths), "model": storage.weights_checksum(task.model)}
    job |= {name: getattr(task, name) for name in ("encoding", "output_format", "shard_words")}
    folder = shards.ShardFolder(Path(output), f".{task.output_format}")
    with folder.claim(job | task.options, overwrite):
        for path in folder.run(task, executor):
            logger.info("%s is complete", path)

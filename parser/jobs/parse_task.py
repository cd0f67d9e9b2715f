"""Parses a corpus in shards, which joined are the output of a plain `parse`."""

import dataclasses
import logging
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from parser.base.errors import ArcbeamError
from parser.base.paths import PathLike
from parser.corpus.sentence import COLUMNS, Columns, Sentence
from parser.features import batching
from parser.formats.conllu_plus import widened
from parser.formats.raw_sentences import RawSentence
from parser.formats.source import Source, open_sources
from parser.formats.writers import WRITERS
from parser.jobs import shard_folder
from parser.jobs.task import Executor, absolute, input_identity
from parser.loading import load
from parser.pipeline import model_folder, model_names
from parser.pipeline.run import ParseRun

logger = logging.getLogger(__name__)


class Shard(NamedTuple):
    first_id: int
    columns_before: Columns
    sentences: list[Sentence | RawSentence]


def cut(
    run: ParseRun, sources: Sequence[Source], shard_words: int, per_round: int
) -> Iterator[Shard]:
    """Gives the shards of each round, even the last, one size, so all workers finish together."""
    first_id, before, bulk = 1, COLUMNS, operator.methodcaller("bulk")
    for window in batching.windows(run.cut(sources), shard_words * per_round, bulk):
        for part in batching.windows(window, math.ceil(sum(map(len, window)) / per_round)):
            yield Shard(first_id, before, part)
            first_id += len(part)
            before = widened(part[-1].columns, run.needed_columns)
    run.bad.report()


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
        paths, names = absolute(self.paths), list(map(str, self.paths))
        return dataclasses.replace(
            self, paths=paths, model=model_names.pinned(self.model), names=names
        )

    def shards(self) -> Iterator[Shard]:
        run, sources = self.start_run(), open_sources(self.paths, self.encoding, self.names)
        return cut(run, sources, self.shard_words, self.per_round)

    def worker(self) -> Callable[[Shard], bytes]:
        run, formatter = self.start_run(), WRITERS[self.output_format]

        def parse(shard: Shard) -> bytes:
            sentences = (s.read() if isinstance(s, RawSentence) else s for s in shard.sentences)
            before = COLUMNS if self.is_saved else shard.columns_before
            parsed = run.parse(sentences, batching.WINDOW_WORDS, shard.first_id, before)
            return "".join(map(formatter, parsed)).encode()

        return parse

    def start_run(self) -> ParseRun:
        return load(self.model).start_run(**self.options)


def parse_to_shards(task: ParseTask, output: PathLike, executor: Executor, overwrite: bool) -> None:
    if task.shard_words < 1:
        raise ArcbeamError(f"shard_words must be at least 1, not {task.shard_words}")
    job: dict[str, Any] = {**input_identity(task.paths), "model": model_folder.checksum(task.model)}
    job |= {name: getattr(task, name) for name in ("encoding", "output_format", "shard_words")}
    folder = shard_folder.ShardFolder(Path(output), f".{task.output_format}")
    with folder.claim(job | task.options, overwrite, task.paths):
        for path in folder.run(task, executor):
            logger.info("%s is complete", path)

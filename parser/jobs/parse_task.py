"""Parses a corpus in shards, which together are the output of a plain `parse`."""

import contextlib
import dataclasses
import functools
import io
import logging
import math
import operator
import pickle
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from parser.base.errors import ArcbeamError, BadSentences, UnreportedFaults
from parser.base.paths import PathLike
from parser.base.pauses import PAUSE, Pause, between_pauses
from parser.corpus.sentence import COLUMNS, Columns, Sentence
from parser.features import batching
from parser.formats.conllu_plus import widened
from parser.formats.documents.raw_document import RawDocument
from parser.formats.raw_sentences import RawSentence
from parser.formats.source import Source, paths_of
from parser.formats.word_table.columns import Layout
from parser.formats.writers import WRITERS, Writer, takes_running_number
from parser.jobs import shard_folder
from parser.jobs.task import Executor, Task, input_identity
from parser.loading import load
from parser.pipeline import model_folder, model_names
from parser.pipeline.run import ParseRun

logger = logging.getLogger(__name__)


class Shard(NamedTuple):
    first_id: int
    columns_before: Columns
    layout: Layout
    items: list[Sentence | RawSentence | RawDocument]


def cut(
    run: ParseRun, sources: Sequence[Source], writer: Writer, shard_words: int, per_round: int
) -> Iterator[Shard | Pause]:
    """Gives the shards of each round, even the last, one size, so all workers finish together."""
    layout, items = run.read_for(writer, sources, for_workers=True)
    first_id, before, bulk = 1, COLUMNS, operator.methodcaller("bulk")

    def shards(stretch: Iterable[Any]) -> Iterator[Shard]:
        nonlocal first_id, before
        for window in batching.windows(stretch, shard_words * per_round, bulk):
            share = math.ceil(sum(map(bulk, window)) / per_round)
            for part in batching.windows(window, share, bulk):
                yield Shard(first_id, before, layout, part)
                sentences = [item for item in part if not isinstance(item, RawDocument)]
                first_id += sum(map(takes_running_number, sentences))
                before = widened(getattr(part[-1], "columns", COLUMNS), run.needed_columns)

    is_empty = True
    for shard in between_pauses(shards, items):
        is_empty &= shard is PAUSE
        yield shard
    if is_empty and writer.is_table:
        yield Shard(first_id, before, layout, [])
    run.bad.report()


@dataclasses.dataclass(frozen=True)
class ParseTask:
    sources: Sequence[Source]
    model: PathLike
    engine: str
    options: dict[str, Any]
    output_format: str
    shard_words: int
    per_round: int = 1  # saved shards must not depend on the number of workers
    is_saved: bool = True  # each shard is then a whole file, and else a part for `Writer.write`

    def absolute(self) -> "ParseTask":
        sources = [source.absolute() for source in self.sources]
        return dataclasses.replace(self, sources=sources, model=model_names.pinned(self.model))

    def shards(self) -> Iterator[Shard | Pause]:
        run = load(self.model, self.engine).start_run(**self.options)
        return cut(run, self.sources, WRITERS[self.output_format], self.shard_words, self.per_round)

    def worker(self) -> Callable[[Shard], bytes]:
        """The worker's answers are for `parsed_by` to open."""
        model, writer = load(self.model, self.engine), WRITERS[self.output_format]

        def parse(shard: Shard) -> bytes:
            faults = UnreportedFaults(self.options.get("skip_invalid", False))
            before = COLUMNS if self.is_saved else shard.columns_before
            run = model.start_run(faults, **self.options)
            run.language.logs = False
            windows = run.windows(shard.items, batching.WINDOW_WORDS, shard.first_id, before)
            if self.is_saved:
                writer.write(writer.parts(windows, shard.layout), file := io.BytesIO())
                data = file.getvalue()
            else:
                data = writer.encode(list(chain.from_iterable(windows)), shard.layout)
            return pickle.dumps((data, faults, run.language.notice))

        return parse


def parsed_by(
    executor: Executor, task: Task, finished: Container[int]
) -> Generator[tuple[int, bytes], None, None]:
    """Runs a `ParseTask`, and reports what its workers skipped or noticed."""
    bad, has_warned = BadSentences(skip=True), False
    with contextlib.closing(executor(task, finished)) as answers:
        for number, answer in answers:
            data, faults, notice = pickle.loads(answer)
            faults.pass_to(bad)
            if notice and not has_warned:
                logger.warning("%s", notice)
                has_warned = True
            yield number, data
    bad.report()


def parse_to_shards(task: ParseTask, output: PathLike, executor: Executor, overwrite: bool) -> None:
    if task.shard_words < 1:
        raise ArcbeamError(f"shard_words must be at least 1, not {task.shard_words}")
    job = input_identity(task.sources) | {"model": model_folder.checksum(task.model)}
    job |= {name: getattr(task, name) for name in ("engine", "output_format", "shard_words")}
    folder = shard_folder.ShardFolder(Path(output), f".{task.output_format}")
    size = sum(source.size for source in task.sources)
    with folder.claim(job | task.options, overwrite, paths_of(task.sources)):
        for path in folder.run(task, functools.partial(parsed_by, executor)):
            # On Ray another process reads, and this one sees no progress.
            read = sum(source.bytes_read for source in task.sources)
            share = f"; {read / size:.0%} of the input is read" if read else ""
            logger.info("%s is complete%s", path, share)

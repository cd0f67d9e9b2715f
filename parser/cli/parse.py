"""usage: arcbeam parse [FILE|FOLDER...] [--model=NAME|DIR] [--output=FILE]

Tokenises, tags, lemmatises and parses text, Markdown, HTML, tables or CoNLL-U.
Reads standard input if no file is named.
"""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Generator

from absl import flags

from parser.base.paths import STDIN
from parser.cli import common, output
from parser.cli.shared import device_flags
from parser.features.batching import WINDOW_WORDS
from parser.formats.lexicon import read_abbreviations
from parser.formats.readers import open_sources
from parser.formats.source import Source
from parser.formats.writers import WRITERS
from parser.jobs.executors import choose_executor
from parser.jobs.parse_task import ParseTask, parse_to_shards, parsed_by
from parser.jobs.task import PORTION_WORDS, Executor
from parser.loading import engine_for
from parser.pipeline import model_names
from parser.pipeline.engine import NATIVE
from parser.pipeline.options import OPTIONS

logger = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    common.define_model_flag(values)
    common.define_engine_flag(values)
    common.define_options(values, *OPTIONS)
    common.define_input_flags(values)
    output.define_flags(values)
    shards = "Write numbered shards to this folder. A rerun skips those that are there."
    flags.DEFINE_string("output_dir", None, shards, values)
    common.define_shard_flags(values)
    device_flags.define_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    paths, model = operands or [STDIN], common.expand_home(values.model)
    _check(values, paths)
    output_format = output.chosen_format(values)
    folder = values.output_dir and common.expand_home(values.output_dir)
    sources = open_sources(paths, values.encoding, values.input_format, leave_out=folder)
    options = common.options(values, OPTIONS)
    if values.abbreviations:  # read here, since a worker may be on another machine
        source = Source(common.expand_home(values.abbreviations), values.encoding)
        options["abbreviations"] = read_abbreviations(source)
    engine = engine_for(model, values.engine, values.precision)
    if engine == NATIVE and device_flags.is_distributed(values):
        logger.warning("each process parses all the input; only --engine=jax shares it out")
    task = ParseTask(sources, model, engine, options, output_format, values.shard_words)
    if folder:
        return parse_to_shards(task, folder, _executor(values), values.overwrite)
    if values.workers is None or any(source.interactive for source in sources):
        parts = _parsed_here(task)
    else:
        parts = _parsed_in_workers(task, _executor(values), values.workers)
    path = values.output if device_flags.connect(values) else os.devnull
    others = model_names.files_of(model)
    with (
        output.open_parses(path, output_format, sources, values.input_format, others) as file,
        contextlib.closing(parts),
    ):
        output.write(parts, file, output_format, sources, quiet=values.quiet)


def _check(values: flags.FlagValues, paths: list[str]) -> None:
    for flag in ("ray", "shard_words"):
        if values[flag].present and not values.output_dir:
            raise common.UsageError(f"--{flag} is for output in shards; name an --output_dir")
    if values.output_dir and (values.output or device_flags.is_distributed(values)):
        raise common.UsageError("--output_dir goes with neither --output nor --distributed")
    if device_flags.is_distributed(values) and values.workers is not None:
        raise common.UsageError("--workers does not go with --distributed")
    if device_flags.is_distributed(values) and (STDIN in paths or not values.output):
        raise common.UsageError("several processes need input files and an --output")


def _executor(values: flags.FlagValues) -> Executor:
    device_flags.leave_to_workers(values)
    return choose_executor(values.ray, values.workers)


def _parsed_here(task: ParseTask) -> Generator[bytes, None, None]:
    writer = WRITERS[task.output_format]
    parse_run = common.load_model(task.model, task.engine).start_run(**task.options)
    layout, items = parse_run.read_for(writer, task.sources)
    yield from writer.parts(parse_run.windows(items, WINDOW_WORDS), layout)


def _parsed_in_workers(
    task: ParseTask, executor: Executor, count: int
) -> Generator[bytes, None, None]:
    task = dataclasses.replace(task, shard_words=PORTION_WORDS, per_round=count, is_saved=False)
    with contextlib.closing(parsed_by(executor, task, ())) as parsed:
        yield from (data for _, data in parsed)

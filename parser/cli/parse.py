"""usage: arcbeam parse [FILE...] [--model=NAME|DIR] [--output=FILE]

Tokenises, tags, lemmatises and parses. Reads standard input if no file is named.
"""

import contextlib
import dataclasses
import os

from absl import flags

from parser.base.paths import STDIN
from parser.cli import common, device_flags
from parser.formats.source import Source
from parser.jobs.executors import choose_executor
from parser.jobs.parse_task import ParseTask, parse_to_shards
from parser.jobs.task import PORTION_WORDS
from parser.pipeline import model_names
from parser.pipeline.options import OPTIONS


def define_flags(values: flags.FlagValues) -> None:
    common.define_model_flag(values)
    common.define_options(values, *OPTIONS)
    common.define_input_flags(values)
    common.define_output_flags(values)
    shards = "Write numbered shards to this folder. A rerun skips those that are there."
    flags.DEFINE_string("output_dir", None, shards, values)
    common.define_shard_flags(values)
    device_flags.define_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    paths, name = operands or [STDIN], common.expand_home(values.model)
    options = common.options(values, [*OPTIONS, "encoding"])
    _check(values, paths)
    typed = any([Source(path, values.encoding).interactive for path in paths])  # noqa: C419
    if values.output_dir or (values.workers is not None and not typed):
        return _parse_in_shards(values, paths, name, options)
    output = values.output if device_flags.connect(values) else os.devnull
    with common.open_parses(output, paths, model_names.files_of(name)) as file:
        model = common.load_model(name)
        common.write_sentences(model.parse_files(paths, **options), file, values, typed=typed)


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


def _parse_in_shards(values: flags.FlagValues, paths: list[str], name: str, options: dict) -> None:
    device_flags.leave_to_workers(values)
    encoding, executor = options.pop("encoding"), choose_executor(values.ray, values.workers)
    task = ParseTask(paths, name, encoding, options, values.output_format, values.shard_words)
    if values.output_dir:
        folder = common.expand_home(values.output_dir)
        return parse_to_shards(task, folder, executor, values.overwrite)
    task = dataclasses.replace(
        task, shard_words=PORTION_WORDS, per_round=values.workers, is_saved=False
    )
    with (
        common.open_parses(values.output, paths, model_names.files_of(name)) as file,
        common.progress("B", file, hidden=values.quiet) as counter,
        contextlib.closing(executor(task, ())) as parsed,
    ):
        write = common.writer(file)
        for _, data in parsed:
            counter.update(write(data))

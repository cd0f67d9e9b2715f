"""usage: arcbeam tritrain [FILE...] --parsers=A[,B] --output=FILE [--max_words=N]

Keeps the sentences to which two parsers give the same labelled tree, for `train --silver`.
With one parser it keeps them all: up-training. Running the same command again resumes.
"""

import json

from absl import flags

import parser
from parser.cli import common
from parser.cli.shared import device_flags

OPTIONS = (
    "max_words",
    "input_format",
    "text_column",
    "sentence_per_line",
    "shard_words",
    "ray",
    "workers",
    "min_confidence",
    "engine",
    "precision",
    "encoding",
    "skip_invalid",
    "overwrite",
)


def define_flags(values: flags.FlagValues) -> None:
    kinds = "One or two. Each is a model, or a CoNLL file from any tool, which then replaces FILE."
    flags.DEFINE_string("parsers", None, kinds, values)
    flags.DEFINE_string("output", None, "The CoNLL-U file for the silver data.", values)
    sure = "Keep a sentence only if the first parser's mean confidence in its arcs reaches this."
    flags.DEFINE_float("min_confidence", 0.0, sure, flag_values=values)
    flags.DEFINE_integer("max_words", None, "Stop at this many kept words.", flag_values=values)
    flags.DEFINE_string("match_lengths", None, "Keep sentence lengths as in this treebank.", values)
    flags.DEFINE_string("gold", None, "Score the agreed sentences of this treebank file.", values)
    flags.DEFINE_string("gold_parses", None, "Each CoNLL-file parser's parse of --gold.", values)
    flags.DEFINE_bool("json", False, "Print the report as one JSON object.", values)
    common.define_options(values, "input_format", "text_column", "sentence_per_line", "precision")
    common.define_engine_flag(values)
    common.define_shard_flags(values)
    common.define_input_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    common.require(values, "parsers", "output")
    device_flags.leave_to_workers(values)
    report = parser.tritrain(
        operands,
        common.expand_home(values.output),
        parsers=common.split_paths(values.parsers),
        match_lengths=common.split_paths(values.match_lengths),
        gold=values.gold and common.expand_home(values.gold),
        gold_parses=common.split_paths(values.gold_parses),
        **common.options(values, OPTIONS),
    )
    if values.json:
        print(json.dumps(report))
        return
    for part, figures in report.items():
        print(part)
        for name, figure in figures.items():
            print(f"  {name.replace('_', ' '):<20}{figure:>12,}{' %' * (name == 'agreement')}")

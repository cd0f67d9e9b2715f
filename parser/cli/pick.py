"""usage: arcbeam pick FILE... --count=N [--model=NAME|DIR] [--output=FILE]

Writes the sentences that are most worth correcting as CoNLL-U, with the words to check marked.
`arcbeam train --init_from` learns from the corrected file.
"""

import logging
from pathlib import Path

from absl import flags

import parser
from parser.base.errors import ArcbeamError, plural
from parser.base.paths import STDIN
from parser.cli import common, output
from parser.corpus.guesses import MARK
from parser.corpus.sentence import column
from parser.formats.output import open_output
from parser.pipeline import model_names

logger = logging.getLogger(__name__)

READING_OPTIONS = ("input_format", "text_column", "sentence_per_line")


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_integer("count", None, "How many sentences to pick.", flag_values=values)
    common.define_model_flag(values)
    common.define_engine_flag(values)
    flags.DEFINE_string("exclude", None, "CoNLL-U files that are annotated already.", values)
    flags.DEFINE_string("output", None, "A new file to write, and not standard output.", values)
    flags.DEFINE_bool("overwrite", False, "Replace --output if it exists.", values)
    common.define_options(values, *READING_OPTIONS)
    common.define_input_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    if values.count is None:
        raise common.UsageError("--count is required")
    path, exclude = values.output and common.expand_home(values.output), values.exclude
    if path and Path(path).is_file() and not values.overwrite:
        raise ArcbeamError(f"{path}: exists, and may hold corrections; name another --output")
    model, paths = common.expand_home(values.model), operands or [STDIN]
    earlier = common.split_paths(exclude)
    with open_output(path, [*paths, *earlier, *model_names.files_of(model)]) as file:
        sentences = parser.pick(
            paths,
            values.count,
            model=common.load_model(model, values.engine),
            exclude=earlier,
            **common.options(values, (*READING_OPTIONS, "encoding", "skip_invalid")),
        )
        output.write((s.to_conllu().encode() for s in sentences), file, "conllu", quiet=True)
    marks = plural(sum(MARK in misc for misc in column(sentences, "misc")), "word")
    logger.info("picked %s, and marked %s with %s", plural(len(sentences), "sentence"), marks, MARK)

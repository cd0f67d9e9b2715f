"""usage: arcbeam distill --train=FILE[,FILE...] [--dev=FILE] --text=FILE[,FILE...] --model=DIR
       arcbeam distill --treebank=CODE --text=FILE[,FILE...] --model=DIR [--size=NAME]

Trains a transformer on the treebank, lets it parse the text, and trains a fast model on both.
This takes hours on a CPU. Running the same command again resumes.
"""

from absl import flags

import parser
from parser.cli import common
from parser.cli.shared import training_flags
from parser.config.sizes import DEFAULT_SIZE, SILVER_WORDS, SIZES


def define_flags(values: flags.FlagValues) -> None:
    training_flags.define_flags(values)
    flags.DEFINE_enum("size", DEFAULT_SIZE, list(SIZES), "A larger model is slower.", values)
    flags.DEFINE_string("teacher", None, "A model to learn from, in place of a new one.", values)
    most = "The most words of the text that the teacher parses."
    flags.DEFINE_integer("silver_words", SILVER_WORDS, most, flag_values=values)
    work = "The folder for the teacher, the vectors and the parsed text. Default: MODEL.work."
    flags.DEFINE_string("work", None, work, values)
    precision = "Of matrix products; `auto` gives the teacher bfloat16 where that is faster."
    flags.DEFINE_enum("precision", "auto", ["auto", "float32", "bfloat16"], precision, values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    common.require(values, "text")
    arguments = training_flags.arguments(values, operands)
    arguments |= training_flags.paths(values, "teacher", "work")
    parser.distill(**arguments, size=values.size, silver_words=values.silver_words)

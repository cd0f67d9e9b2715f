"""usage: arcbeam train --train=FILE[,FILE...] [--dev=FILE] --model=DIR [--preset=NAME]
       arcbeam train --treebank=CODE --model=DIR [--preset=NAME]

Trains every stage on CoNLL-U or CoNLL-X files. Running the same command again resumes.
"""

from absl import flags

import parser
from parser.cli import common
from parser.cli.shared import device_flags, training_flags
from parser.config.presets import DEFAULT_PRESET, PRESETS


def define_flags(values: flags.FlagValues) -> None:
    training_flags.define_flags(values)
    kind = f"The kind of parser. Default: {DEFAULT_PRESET}, or that of --init_from."
    flags.DEFINE_enum("preset", None, list(PRESETS), kind, values)
    flags.DEFINE_string("init_from", None, "A model to continue: a folder or a name.", values)
    flags.DEFINE_string("vectors", None, "Word vectors: word2vec, GloVe or fastText .vec.", values)
    silver = "Parsed text to learn from too, as from `tritrain`."
    flags.DEFINE_string("silver", None, silver, values)
    device_flags.define_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    arguments = training_flags.arguments(values, operands)
    arguments |= training_flags.paths(values, "init_from", "vectors")
    device_flags.connect(values)
    parser.train(**arguments, preset=values.preset, silver=common.split_paths(values.silver))

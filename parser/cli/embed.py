"""usage: arcbeam embed FILE... --output=FILE [--model=NAME|DIR]

Trains word2vec CBOW vectors for `train --vectors`. An output named *.bin is binary.
"""

import inspect

from absl import flags

import parser
from parser.cli import common
from parser.formats.readers import INPUT_FORMATS

NUMBERS = {
    "size": "Numbers in a vector.",
    "window": "Words of context on each side.",
    "min_count": "A rarer word gets no vector.",
    "epochs": "Passes over the text.",
    "seed": "Fixes the vectors, if there is one thread.",
    "threads": "Default: one for each core.",
}


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("output", None, "The file for the vectors.", values)
    flags.DEFINE_string("model", None, "A model to tokenise raw text with.", values)
    formats = "As for `parse`; without --model, `auto` tells conllu from tokens."
    flags.DEFINE_enum("input_format", "auto", INPUT_FORMATS, formats, values)
    common.define_options(values, "text_column")
    parameters = inspect.signature(parser.embed).parameters
    for name, meaning in NUMBERS.items():
        flags.DEFINE_integer(name, parameters[name].default, meaning, flag_values=values)
    common.define_input_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    common.require(values, "output")
    if not operands:
        raise common.UsageError("name one or more text files, or - for standard input")
    names = *NUMBERS, "input_format", "text_column", "encoding", "skip_invalid"
    parser.embed(
        operands,
        common.expand_home(values.output),
        model=values.model and common.expand_home(values.model),
        **common.options(values, names),
    )

"""usage: arcbeam parse [FILE...] [--model=NAME|DIR] [--output=FILE]

Tokenises, tags, lemmatises and parses. Reads standard input if no file is named.
"""

import gc
from typing import Any

from absl import flags

import parser
from parser.cli import common
from parser.corpus.source import STDIN, Source
from parser.corpus.writers import open_output

OPTIONS = (
    *("input_format", "beam_size", "decoder", "keep_tags", "until"),
    *("keep_arcs", "kbest", "confidence"),
    *("sentence_per_line", "offsets", "encoding", "skip_invalid"),
)


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model", "en", "A model folder, or the name of a bundled model.", values)
    common.define_text_flags(values)
    beam = "Width of the beam; 1 is greedy. Default: the width that the model was trained with."
    flags.DEFINE_integer("beam_size", None, beam, flag_values=values)
    decoder = "What scores the beam. Default: the one that was better on dev; softmax if greedy."
    flags.DEFINE_enum("decoder", None, ["softmax", "structured"], decoder, values)
    flags.DEFINE_bool("keep_tags", False, "Keep the input's tags and lemmas.", values)
    flags.DEFINE_bool("keep_arcs", False, "Keep the input's heads and labels.", values)
    flags.DEFINE_integer("kbest", None, "Write up to this many scored trees.", flag_values=values)
    flags.DEFINE_bool("confidence", False, "Add each arc's probability to MISC.", values)
    flags.DEFINE_enum(
        "until", "parse", ["tokenize", "tag", "parse"], "The last step to run.", values
    )
    flags.DEFINE_bool("offsets", False, "Add each token's character range to MISC.", values)
    common.define_input_flags(values)
    common.define_output_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    paths = operands or [STDIN]
    typed = any([Source(path, values.encoding).interactive for path in paths])  # noqa: C419
    with open_output(values.output and common.expand_home(values.output)) as file:
        model = parser.load(common.expand_home(values.model))
        # JAX's modules are many objects that never die, and each collection would walk them all.
        gc.freeze()
        options: dict[str, Any] = {name: values[name].value for name in OPTIONS}
        sentences = model.parse_files(paths, **options)
        common.write_sentences(sentences, file, values, typed=typed)

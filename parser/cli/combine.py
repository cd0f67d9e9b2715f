"""usage: arcbeam combine FILE FILE [FILE...] [--weights=W,W,...] [--output=FILE]

Parses of the same words vote on arcs, and the best tree with one root is written.
The first file breaks ties and gives the other columns.
"""

from absl import flags

import parser
from parser.cli import common


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_list("weights", None, "The weight of each file's votes. Default: equal.", values)
    common.define_input_flags(values)
    common.define_output_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    if len(operands) < 2:
        raise common.UsageError("name two or more parsed files")
    try:
        weights = values.weights and [float(weight) for weight in values.weights]
    except ValueError:
        raise common.UsageError(
            f"--weights takes numbers, not {','.join(values.weights)}"
        ) from None
    with common.open_parses(values.output, operands) as file:
        sentences = parser.combine(
            operands, weights=weights, encoding=values.encoding, skip_invalid=values.skip_invalid
        )
        common.write_sentences(sentences, file, values)

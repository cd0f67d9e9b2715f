"""usage: arcbeam combine FILE FILE [FILE...] [--weights=W,W,...] [--output=FILE]

Parses of the same words vote on arcs, and the best tree with one root is written.
The first file breaks ties and gives the other columns.
"""

from absl import flags

import parser
from parser.cli import common, output
from parser.features import batching
from parser.formats.documents.places import placed
from parser.formats.source import Source
from parser.formats.word_table.columns import Layout
from parser.formats.writers import WRITERS

WINDOW_WORDS = 5_000


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_list("weights", None, "The weight of each file's votes. Default: equal.", values)
    common.define_input_flags(values)
    output.define_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    if len(operands) < 2:
        raise common.UsageError("name two or more parsed files")
    try:
        weights = values.weights and [float(weight) for weight in values.weights]
    except ValueError:
        raise common.UsageError(
            f"--weights takes numbers, not {','.join(values.weights)}"
        ) from None
    name = output.chosen_format(values)
    sources = [Source(path, values.encoding) for path in operands]
    with output.open_parses(values.output, name, sources) as file:
        sentences = parser.combine(
            operands, weights=weights, encoding=values.encoding, skip_invalid=values.skip_invalid
        )
        windows = batching.windows(placed(sentences), WINDOW_WORDS)
        output.write(WRITERS[name].parts(windows, Layout()), file, name, quiet=values.quiet)

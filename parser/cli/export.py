"""usage: arcbeam export --model=DIR --output=DIR [--output_format=model|stablehlo]

Makes a model from the best checkpoints of a run so far, which may still be training.
With --output_format=stablehlo, compiles a model's tagger and search for use without arcbeam.
"""

import logging

from absl import flags

from parser.cli import common
from parser.pipeline import model_folder

logger = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model", None, "The folder of a run or, for stablehlo, any model.", values)
    flags.DEFINE_string("output", None, "The folder for the exported model.", values)
    flags.DEFINE_enum("output_format", "model", ["model", "stablehlo"], "What to write.", values)
    flags.DEFINE_integer("rows", 32, "Sentences in a StableHLO batch.", 1, flag_values=values)
    flags.DEFINE_integer("row_words", 128, "Its longest sentence.", 1, flag_values=values)
    flags.DEFINE_bool("overwrite", False, "Replace an export in that folder.", values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    common.refuse_operands(operands)
    common.require(values, "model", "output")
    model, output = map(common.expand_home, (values.model, values.output))
    if values.output_format == "stablehlo":
        from parser.jax_engine import stablehlo

        saved = model_folder.read(model)
        stablehlo.export(saved, output, values.rows, values.row_words, overwrite=values.overwrite)
        logger.info("saved %s", values.output)
        return
    from parser.training.snapshot import export

    info = export(model, output, overwrite=values.overwrite)
    epochs = (f"{name} epoch {stage['best_epoch']}" for name, stage in info["stages"].items())
    logger.info("saved %s from %s", values.output, ", ".join(epochs))

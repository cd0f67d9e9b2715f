"""usage: arcbeam export --model=DIR --output=DIR [--output_format=model|compact|stablehlo]

Makes a model from the best checkpoints of a run so far, which may still be training.
With --output_format=compact, stores a model in about a third of its size.
With --output_format=stablehlo, compiles a model's tagger and search for use without arcbeam.
"""

import logging
import math
from pathlib import Path

from absl import flags

from parser.cli import common
from parser.loading import model_of
from parser.pipeline import model_folder, model_names
from parser.training import pruning

logger = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "model", None, "The folder of a run or, for other formats, a model.", values
    )
    flags.DEFINE_string("output", None, "The folder for the exported model.", values)
    flags.DEFINE_enum("output_format", "model", list(EXPORTERS), "What to write.", values)
    flags.DEFINE_float(
        "max_megabytes", None, "A compact model drops rare words to fit.", 0.01, flag_values=values
    )
    flags.DEFINE_integer("rows", 32, "Sentences in a StableHLO batch.", 1, flag_values=values)
    flags.DEFINE_integer("row_words", 128, "Its longest sentence.", 1, flag_values=values)
    flags.DEFINE_bool("overwrite", False, "Replace an export in that folder.", values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    common.refuse_operands(operands)
    common.require(values, "model", "output")
    if values.max_megabytes is not None and values.output_format != "compact":
        raise common.UsageError("--max_megabytes needs --output_format=compact")
    model, output = map(common.expand_home, (values.model, values.output))
    EXPORTERS[values.output_format](model, output, values)


def _export_model(run: str, output: str, values: flags.FlagValues) -> None:
    from parser.training.snapshot import export

    info = export(run, output, overwrite=values.overwrite)
    epochs = (f"{name} epoch {stage['best_epoch']}" for name, stage in info["stages"].items())
    logger.info("saved %s from %s", values.output, ", ".join(epochs))


def _export_compact(model: str, output: str, values: flags.FlagValues) -> None:
    model_folder.check_target(Path(output), model_names.find(model), values.overwrite)
    saved = model_folder.read(model)
    if not saved.is_unedited:
        model_of(saved)  # or the export's checksum would vouch for weights that do not fit
    files = pruning.compact_within(saved, values.max_megabytes or math.inf)
    model_folder.write(files, Path(output))
    logger.info("saved %s, in %.1f MB", values.output, pruning.megabytes(files))


def _export_stablehlo(model: str, output: str, values: flags.FlagValues) -> None:
    from parser.jax_engine import stablehlo

    saved = model_folder.read(model)
    stablehlo.export(saved, output, values.rows, values.row_words, overwrite=values.overwrite)
    logger.info("saved %s", values.output)


EXPORTERS = {"model": _export_model, "compact": _export_compact, "stablehlo": _export_stablehlo}

"""usage: arcbeam export --model=RUN_DIR --output=DIR

Makes a model from the best checkpoints of a run so far. The run may still be training.
"""

import logging

from absl import flags

from parser.cli import common

logger = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model", None, "The folder that `train --model` names.", values)
    flags.DEFINE_string("output", None, "The folder for the exported model.", values)
    flags.DEFINE_bool("overwrite", False, "Replace a model in that folder.", values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    common.refuse_operands(operands)
    common.require(values, "model", "output")
    from parser.training.run_folder import export

    folders = map(common.expand_home, (values.model, values.output))
    info = export(*folders, overwrite=values.overwrite)
    epochs = (f"{name} epoch {stage['best_epoch']}" for name, stage in info["stages"].items())
    logger.info("saved %s from %s", values.output, ", ".join(epochs))

"""What withholding addresses and words seen once costs: the same weights, with and without them.

python -m experiments.withholding --treebank=FOLDER --preset=NAME
"""

import shutil
import tempfile
from pathlib import Path
from unittest import mock

from absl import app, flags, logging

import parser
from experiments import common
from experiments.scoring import score
from parser.pipeline.model_names import CHECKPOINTS
from parser.training.privacy import Privacy

TREEBANK = flags.DEFINE_string("treebank", None, "A folder such as en_ewt.", required=True)
PRESET = flags.DEFINE_string("preset", "fast", "The preset to train.")


def main(_: list[str]) -> None:
    logging.get_absl_logger().setLevel("WARNING")  # orbax reports every step of a save
    train, dev = (common.split_file(TREEBANK.value, split) for split in ("train", "dev"))
    result = common.provenance()
    with tempfile.TemporaryDirectory() as scratch:
        saved, whole = Path(scratch, "saved"), Path(scratch, "whole")
        models = {"as saved": parser.train(train, saved, dev=dev, preset=PRESET.value)}
        # With every stage finished, the second run only assembles the model.
        shutil.copytree(saved / CHECKPOINTS, whole / CHECKPOINTS)
        with mock.patch.object(Privacy, "shareable", lambda _, components: components):
            models["with every word"] = parser.train(train, whole, dev=dev, preset=PRESET.value)
        for name, model in models.items():
            scores = score(model, dev, Path(scratch, "parses"), name)
            result |= {key: scores[key] for key in (f"{name}, gold words", f"{name}, raw text")}
    common.save_result(f"{Path(TREEBANK.value).name}-{PRESET.value}-withholding", result)


if __name__ == "__main__":
    app.run(main)

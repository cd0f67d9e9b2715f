"""Builds the bundled models with `arcbeam distill`, and copies them into the package.

python -m experiments.bundled --treebank=FOLDER --text=FILE[,FILE...] [--lexicon=FILE[,FILE...]]

The models share one teacher and its silver data. A rerun goes on where the last one ended.
"""

import shutil
from pathlib import Path

from absl import app, flags

from experiments import common
from parser.pipeline import model_names

TREEBANK = flags.DEFINE_string("treebank", None, "The folder of en_ewt.", required=True)
TEXT = flags.DEFINE_string("text", None, "Passed to `arcbeam distill`.", required=True)
LEXICON = flags.DEFINE_string("lexicon", "", "Passed to `arcbeam distill`.")
RUNS = flags.DEFINE_string("runs", "runs", "Where the models and their work go.")

MODELS = {"en_fast": "small", "en": "medium"}


def main(arguments: list[str]) -> None:
    """Any arguments after `--` go to `arcbeam distill`."""
    for name, size in MODELS.items():
        folder = Path(RUNS.value, name)
        common.arcbeam(
            "distill",
            *(
                f"--{split}={common.split_file(TREEBANK.value, split)}"
                for split in ("train", "dev")
            ),
            f"--text={TEXT.value}",
            f"--lexicon={LEXICON.value}",
            f"--encoder={common.ENGLISH_ENCODER}",
            f"--size={size}",
            f"--model={folder}",
            f"--work={Path(RUNS.value, 'en.work')}",
            *arguments[1:],
        )
        for file in (model_names.WEIGHTS_FILE, model_names.MODEL_FILE):
            shutil.copyfile(folder / file, model_names.BUNDLED / name / file)


if __name__ == "__main__":
    app.run(main)

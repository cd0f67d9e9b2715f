"""Builds the bundled English models with `arcbeam distill`, and stores them in the package.

python -m experiments.bundled --treebank=FOLDER --text=FILE[,FILE...] [--tokenized=FILE[,FILE...]]
    [--lexicon=FILE[,FILE...]] [--models=NAME,...]

The models share one teacher and its silver data. A rerun goes on where the last one ended.
"""

import os
from pathlib import Path

from absl import app, flags

from experiments import common
from experiments.untokenized import write_untokenized
from parser.pipeline import model_names

MODELS = {"en_fast": "small", "en": "medium", "en_large": "large"}

TREEBANK = flags.DEFINE_string("treebank", None, "The folder of en_ewt.", required=True)
TEXT = flags.DEFINE_list("text", None, "Passed to `arcbeam distill`.", required=True)
TOKENIZED = flags.DEFINE_list("tokenized", [], "More text, with a space between its tokens.")
LEXICON = flags.DEFINE_string("lexicon", "", "Passed to `arcbeam distill`.")
CHOSEN = flags.DEFINE_list("models", list(MODELS), "Which of them to build.")
RUNS = flags.DEFINE_string("runs", "runs", "Where the models and their work go.")


def main(arguments: list[str]) -> None:
    """Any arguments after `--` go to `arcbeam distill`."""
    os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")  # see docs/training.md
    runs = Path(RUNS.value)
    more = [write_untokenized(Path(file), runs / "en.text") for file in TOKENIZED.value]
    for name in CHOSEN.value:
        common.arcbeam(
            "distill",
            *(
                f"--{split}={common.split_file(TREEBANK.value, split)}"
                for split in ("train", "dev")
            ),
            f"--text={','.join(map(str, [*TEXT.value, *more]))}",
            f"--lexicon={LEXICON.value}",
            f"--encoder={common.ENGLISH_ENCODER}",
            f"--size={MODELS[name]}",
            f"--model={runs / name}",
            f"--work={runs / 'en.work'}",
            *arguments[1:],
        )
        target = model_names.BUNDLED / name
        options = "--output_format=compact", "--overwrite"
        common.arcbeam("export", f"--model={runs / name}", f"--output={target}", *options)


if __name__ == "__main__":
    app.run(main)

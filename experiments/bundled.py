"""Builds the bundled models with `arcbeam distill`, and stores them in the package.

python -m experiments.bundled --treebanks=FOLDER --texts=FOLDER [--models=NAME,...]
    [--tokenized=FILE[,FILE...]] [--lexicon=FILE[,FILE...]]

--treebanks has a folder for each treebank, such as fr_sequoia, and --texts one for each language,
such as fr. The last two flags are for English, whose models share one teacher and its silver data.
A rerun goes on where the last one ended.
"""

import os
from pathlib import Path

from absl import app, flags

from experiments import common
from experiments.untokenized import write_untokenized
from parser.pipeline import model_names

TREEBANKS = flags.DEFINE_string("treebanks", None, "The folder of the treebanks.", required=True)
TEXTS = flags.DEFINE_string("texts", None, "The folder of the languages' text.", required=True)
TOKENIZED = flags.DEFINE_list("tokenized", [], "More English, with a space between its tokens.")
LEXICON = flags.DEFINE_string("lexicon", "", "English irregular forms.")
CHOSEN = flags.DEFINE_list("models", list(common.BUNDLED), "Which of them to build.")
RUNS = flags.DEFINE_string("runs", "runs", "Where the models and their work go.")

MAX_MEGABYTES = 4.95  # for each language but English, since all of them are in one package


def build(name: str, runs: Path, other_flags: list[str]) -> None:
    treebank, size = common.BUNDLED[name]
    language = treebank.partition("_")[0]
    text = sorted(Path(TEXTS.value, language).iterdir())
    if language == "en":
        text += (write_untokenized(Path(file), runs / "en.text") for file in TOKENIZED.value)
        english = f"--lexicon={LEXICON.value}", f"--encoder={common.ENGLISH_ENCODER}"
        other_flags = [*english, *other_flags]
    folder = Path(TREEBANKS.value, treebank)
    common.arcbeam(
        "distill",
        *(f"--{split}={common.split_file(folder, split)}" for split in ("train", "dev")),
        f"--text={','.join(map(str, text))}",
        f"--size={size}",
        f"--model={runs / name}",
        f"--work={runs / language}.work",
        *other_flags,
    )
    options = f"--output={model_names.BUNDLED / name}", "--output_format=compact", "--overwrite"
    limit = [] if language == "en" else [f"--max_megabytes={MAX_MEGABYTES}"]
    common.arcbeam("export", f"--model={runs / name}", *options, *limit)


def main(arguments: list[str]) -> None:
    """Any arguments after `--` go to `arcbeam distill`."""
    os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")  # see docs/training.md
    for name in CHOSEN.value:
        build(name, Path(RUNS.value), arguments[1:])


if __name__ == "__main__":
    app.run(main)

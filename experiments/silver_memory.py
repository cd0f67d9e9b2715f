"""The peak memory of training `weiss` on the paper's amount of silver, all of it in one epoch.

python -m experiments.silver_memory --treebank=FOLDER --silver=FILE [--set=KEY=VALUE]

The file is repeated as often as it takes, each time with other long words, as new text would have.
"""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

from absl import app, flags

import parser
from experiments import common

TREEBANK = flags.DEFINE_string("treebank", None, "A folder such as en_ewt.", required=True)
SILVER = flags.DEFINE_string("silver", None, "Parsed text.", required=True)
WORDS = flags.DEFINE_integer("words", 10_000_000, "Of silver.")
SETTINGS = flags.DEFINE_multi_string("set", [], "KEY=VALUE, passed to `arcbeam train`.")


def repeated(path: str, num_words: int) -> Iterator[parser.Sentence]:
    for turn in itertools.count():
        for sentence in parser.read(path):
            sentence.forms = [form + "x" * turn * (len(form) > 6) for form in sentence.forms]
            yield sentence
            if (num_words := num_words - len(sentence)) <= 0:
                return


def main(_: list[str]) -> None:
    provenance, settings = common.provenance(), ["silver.ratio=1000", *SETTINGS.value]
    with tempfile.TemporaryDirectory() as scratch:
        silver, folder = Path(scratch, "silver.conllu"), Path(scratch, "model")
        with silver.open("w", encoding="utf-8") as file:
            file.writelines(s.to_conllu() for s in repeated(SILVER.value, WORDS.value))
        usage = common.arcbeam(
            "train",
            *(f"--{part}={common.split_file(TREEBANK.value, part)}" for part in ("train", "dev")),
            *(f"--model={folder}", "--preset=weiss", "--max_epochs=1", f"--silver={silver}"),
            *(f"--set={setting}" for setting in settings),
        )
        words = parser.load(folder).info["silver"]["words"]
    result = {**provenance, "silver_words": words, "settings": settings, **usage._asdict()}
    common.save_result("silver_memory", result)


if __name__ == "__main__":
    app.run(main)

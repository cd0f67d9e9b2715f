"""Times each language's bundled model beside `en`, on one core and on translations of one text.

python -m experiments.speed.languages --treebanks=FOLDER --texts=FOLDER [--models=NAME,...]

--texts has a folder for each language, with the files of `PARALLEL`: a paragraph to a line.
"""

import os
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from absl import app, flags
from xopen import xopen

import parser
from experiments import common
from experiments.raw_text import running_text
from experiments.speed import worker
from experiments.speed.systems import System
from parser.native import kernels

TREEBANKS = flags.DEFINE_string("treebanks", None, "The folder of the treebanks.", required=True)
TEXTS = flags.DEFINE_string("texts", None, "The folder of the languages' text.", required=True)
CHOSEN = flags.DEFINE_list("models", common.OTHER_LANGUAGES, "Which to time, besides en.")

PARALLEL = "ntrex.txt.xz", "opensource-guide.txt.xz"
INPUTS = {"words/s": "conllu", "words/s, raw text": "txt"}
ROUNDS = 9


def write_inputs(name: str, folder: Path) -> int:
    """Returns the number of words, as the model cuts them. Its treebank's dev set warms it."""
    lines: list[str] = []
    for file in PARALLEL:
        with xopen(Path(TEXTS.value, name, file), encoding="utf-8") as text:
            lines += text
    dev = common.split_file(Path(TREEBANKS.value, common.BUNDLED[name][0]), "dev")
    texts = {"test": running_text(list(parser.read(dev))), "text": "\n".join(lines)}
    folder.mkdir()
    for stem, raw in texts.items():
        sentences = parser.load(name).parse(raw)
        (folder / f"{stem}.txt").write_text(raw, encoding="utf-8")
        common.write_conllu(map(common.as_input, sentences), folder / f"{stem}.conllu")
    return sum(map(len, sentences))


def seconds(name: str, folder: Path, suffix: str) -> float:
    loaded = worker.warmed(System(name, "arcbeam", name, engine="native"), folder, suffix)
    return worker.seconds(loaded.parse_file, folder / f"text.{suffix}", folder / "text.out")


def main(_: list[str]) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    result = {**common.provenance(), "kernel": kernels.chosen()}
    with tempfile.TemporaryDirectory() as scratch:
        words = {name: write_inputs(name, Path(scratch, name)) for name in ("en", *CHOSEN.value)}
        rates = defaultdict(list)
        for _round in range(ROUNDS):
            for name, count in words.items():
                for label, suffix in INPUTS.items():
                    rates[name, label].append(count / seconds(name, Path(scratch, name), suffix))
    for name, count in words.items():
        medians = {label: round(statistics.median(rates[name, label])) for label in INPUTS}
        result[name] = {"words": count, **medians}
    common.save_result("speed-languages", result)


if __name__ == "__main__":
    app.run(main)

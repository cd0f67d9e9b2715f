"""Measures a model on what a benchmark misses: hard cases, new words, and the validator's rules.

python -m experiments.real_text --model=DIR --treebank=FOLDER [--other=FOLDER] --name=NAME

It scores the dev file of --treebank, which the model was trained on. With --other, an English
treebank that it was not trained on, it also scores that one's dev file and the real-text cases.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from absl import app, flags

import parser
from experiments import common
from experiments.raw_text import running_text
from experiments.real_text_cases import on_cases

MODEL = flags.DEFINE_string("model", None, "A model's folder or name.", required=True)
TREEBANK = flags.DEFINE_string("treebank", None, "The model's own treebank.", required=True)
OTHER = flags.DEFINE_string("other", None, "Another English treebank, such as en_gum.")
NAME = flags.DEFINE_string("name", None, "Names the result file.", required=True)


def on_new_words(
    gold: list[parser.Sentence], parsed: list[parser.Sentence], train: Path
) -> dict[str, Any]:
    """Scores the lemmas of the rightly tagged, lower-case, inflected words that `train` lacks."""
    known = {form.lower() for sentence in parser.read(train) for form in sentence.forms}
    hits = [
        word.lemma == right.lemma
        for sentences in zip(gold, parsed)
        for right, word in zip(*sentences)
        if right.form.isalpha() and right.form.islower() and right.form not in known
        if right.lemma not in (right.form, "_") and word.upos == right.upos
    ]
    return {"words": len(hits), "right lemma": round(100 * sum(hits) / len(hits), 2)}


def syntax_errors(path: Path) -> int:
    """Counts those that `udvalidate --level 3` finds in English."""
    command = [Path(sys.executable).with_name("udvalidate"), "--level=3", "--lang=en"]
    result = subprocess.run([*command, "--max-err=0", path], capture_output=True, text=True)
    return len(re.findall(r"\[L\d SYNTAX ", result.stdout + result.stderr))


def on_dev(model: parser.Model, treebank: str, folder: Path) -> dict[str, Any]:
    gold = list(parser.read(common.split_file(treebank, "dev")))
    gold_file = common.write_conllu(gold, folder / "gold.conllu")
    parses = {
        "gold words": model.parse(map(common.words_only, gold)),
        "raw text": model.parse(running_text(gold)),
    }
    files = {name: common.write_conllu(own, folder / name) for name, own in parses.items()}
    result: dict[str, Any] = {n: common.official_scores(gold_file, f) for n, f in files.items()}
    if treebank == OTHER.value:
        train = common.split_file(TREEBANK.value, "train")
        result["new inflected words"] = on_new_words(gold, parses["gold words"], train)
        result["syntax errors"] = {name: syntax_errors(file) for name, file in files.items()}
    return {f"{Path(treebank).name} dev, {name}": value for name, value in result.items()}


def main(_: list[str]) -> None:
    model = parser.load(MODEL.value)
    result = common.provenance() | {name: model.info.get(name) for name in ("text", "lexicon")}
    for treebank in filter(None, (TREEBANK.value, OTHER.value)):
        with tempfile.TemporaryDirectory() as folder:
            result |= on_dev(model, treebank, Path(folder))
    common.save_result(f"real_text-{NAME.value}", result | (on_cases(model) if OTHER.value else {}))


if __name__ == "__main__":
    app.run(main)

"""Scores bundled models as they are stored, and writes the scores that `arcbeam info` lists.

python -m experiments.bundled_scores --treebanks=FOLDER [--models=NAME,...]
"""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags

import parser
from experiments import common
from experiments.real_text_cases import on_cases
from experiments.scoring import score
from parser.pipeline import model_names

TREEBANKS = flags.DEFINE_string("treebanks", None, "The folder of the treebanks.", required=True)
CHOSEN = flags.DEFINE_list("models", list(common.BUNDLED), "Which of them to score.")

# Another treebank of the same language, which no model is trained on.
UNSEEN = {"en_ewt": "en_gum"}
LISTED_METRICS = ("UPOS", "Lemmas", "UAS", "LAS")


def calibration_error(model: parser.Model, path: Path) -> float:
    gold = list(parser.read(path))
    parsed = model.parse(map(common.words_only, gold), confidence=True)
    is_right = np.concatenate(list(map(common.hits, gold, parsed)))[:, 1]
    return common.calibration_error(np.array([w.confidence for s in parsed for w in s]), is_right)


def measure(name: str) -> dict[str, Any]:
    treebank, size = common.BUNDLED[name]
    model, folder = parser.load(model_names.Bundled(name)), Path(TREEBANKS.value, treebank)
    result = {"treebank": treebank, "size": size, **common.provenance()}
    result["bytes"] = common.model_bytes(name)
    files = {split: common.split_file(folder, split) for split in ("dev", "test")}
    if other := UNSEEN.get(treebank):
        files[f"{other} test"] = common.split_file(folder.with_name(other), "test")
        result |= on_cases(model)
    with tempfile.TemporaryDirectory() as parses:
        for label, path in files.items():
            result |= score(model, path, Path(parses), label)
            result[f"{label}, calibration error"] = calibration_error(model, path)
    return result | {key: model.info.get(key) for key in ("text", "vectors", "silver", "stages")}


def main(_: list[str]) -> None:
    listed = model_names.bundled_scores()
    for name in CHOSEN.value:
        common.save_result(name, result := measure(name))
        scores = {metric: result["test, raw text"][metric] for metric in LISTED_METRICS}
        listed[name] = {"treebank": result["treebank"], **scores}
    model_names.SCORES.write_text(json.dumps(listed, indent=2) + "\n")


if __name__ == "__main__":
    app.run(main)

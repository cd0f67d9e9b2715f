"""Compares the native engine with JAX, on models and on their compact exports.

python -m experiments.engines --treebank=FOLDER --models=FOLDER,...

Arcs and LAS are on dev. The calibration error is on test, since dev is what it was fitted to.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags

import parser
from experiments import common
from experiments.raw_text import running_text
from parser.pipeline.engine import JAX, NATIVE

TREEBANK = flags.DEFINE_string("treebank", None, "A folder such as en_ewt.", required=True)
MODELS = flags.DEFINE_list("models", None, "Folders of models as they are trained.", required=True)


def compare(name: str | Path, folder: Path) -> dict[str, Any]:
    dev, test = (list(parser.read(common.split_file(TREEBANK.value, s))) for s in ("dev", "test"))
    gold, parses = common.write_conllu(dev, folder / "gold.conllu"), []
    result: dict[str, Any] = {"MB": round(common.model_bytes(name) / 1e6, 2)}
    for engine in (JAX, NATIVE):
        model = parser.load(name, engine)
        parses.append(model.parse(map(common.words_only, dev)))
        scores = common.official_scores(
            gold, common.write_conllu(parses[-1], folder / "out.conllu")
        )
        raw = model.parse(running_text(dev))
        raw_scores = common.official_scores(gold, common.write_conllu(raw, folder / "out.conllu"))
        judged = model.parse(map(common.words_only, test), confidence=True)
        confidences = np.array([word.confidence for sentence in judged for word in sentence])
        is_right = np.concatenate(list(map(common.hits, test, judged)))[:, 1]
        error = common.calibration_error(confidences, is_right)
        result[engine] = {
            "LAS": scores["LAS"],
            "LAS, raw text": raw_scores["LAS"],
            "calibration error": error,
        }
    return result | {"equal arcs, %": round(parser.evaluate(*parses)["FullLAS"], 2)}


def main(_: list[str]) -> None:
    result = common.provenance()
    for name in MODELS.value:
        with tempfile.TemporaryDirectory() as scratch:
            small = Path(scratch, "compact")
            common.arcbeam(
                "export", f"--model={name}", f"--output={small}", "--output_format=compact"
            )
            for suffix, model in {"": name, ", compact": small}.items():
                result[Path(name).name + suffix] = compare(model, Path(scratch))
    common.save_result("engines", result)


if __name__ == "__main__":
    app.run(main)

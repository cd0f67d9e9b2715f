"""Combines the parses that `experiments.accuracy` left, with weights chosen on dev.

python -m experiments.combination runs/en_ewt-weiss runs/en_ewt-zhang_nivre runs/en_ewt-mst
"""

import itertools
import tempfile
from pathlib import Path

from absl import app

import parser
from experiments import common

WEIGHTS = (2, 3)


def main(argv: list[str]) -> None:
    runs = [Path(folder) for folder in argv[1:]]
    if len(runs) < 2:
        raise app.UsageError("name two or more run folders, the best first")
    result = {"runs": [run.name for run in runs], **common.provenance()}

    def parses(split: str) -> list[Path]:
        return [run / f"{split}.gold_words.conllu" for run in runs]

    def gold(split: str) -> Path:
        return runs[0] / f"{split}.gold.conllu"

    with tempfile.TemporaryDirectory() as folder:
        combined = Path(folder, "combined.conllu")

        def score(split: str, weights: tuple[int, ...]) -> dict[str, float]:
            common.write_conllu(parser.combine(parses(split), weights=weights), combined)
            return common.official_scores(gold(split), combined)

        candidates = itertools.product(WEIGHTS, repeat=len(runs))
        dev = {weights: score("dev", weights)["LAS"] for weights in candidates}
        weights = max(dev, key=dev.__getitem__)
        result["dev LAS by weights"] = {",".join(map(str, key)): las for key, las in dev.items()}
        result |= {"weights": weights, "test": score("test", weights)}
        alone = {path: common.official_scores(gold("test"), path)["LAS"] for path in parses("test")}
        result["test LAS alone"] = {path.parent.name: las for path, las in alone.items()}
        report = parser.evaluate(gold("test"), max(alone, key=alone.__getitem__), combined)
    result["LAS over the best"] = {k: round(v, 4) for k, v in report["bootstrap"]["LAS"].items()}
    common.save_result("combination", result)


if __name__ == "__main__":
    app.run(main)

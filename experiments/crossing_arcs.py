"""Scores the crossing arcs alone, in the test parses that `experiments.accuracy` left.

python -m experiments.crossing_arcs runs/hu_szeged-mst-eisner runs/hu_szeged-mst-chu_liu_edmonds
"""

from pathlib import Path

from absl import app

import parser
from experiments import common
from parser.corpus.trees import non_projective_words, tree_heads


def count(run: Path) -> dict[str, int]:
    counts = dict.fromkeys(("gold", "gold_found", "predicted", "predicted_right"), 0)
    files = (parser.read(run / f"test.{name}.conllu") for name in ("gold", "gold_words"))
    for gold, system in zip(*(map(tree_heads, file) for file in files)):
        for heads, total, hits in (
            (gold, "gold", "gold_found"),
            (system, "predicted", "predicted_right"),
        ):
            words = non_projective_words(heads)
            counts[total] += len(words)
            counts[hits] += sum(gold[word - 1] == system[word - 1] for word in words)
    return counts


def main(argv: list[str]) -> None:
    if len(argv) < 2:
        raise app.UsageError("name one or more run folders")
    counts = {run.name: count(run) for run in map(Path, argv[1:])}
    common.save_result("crossing_arcs", common.provenance() | counts)


if __name__ == "__main__":
    app.run(main)

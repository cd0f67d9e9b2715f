"""Section 5.4: what the perceptron gains for each label, and how it weighs P(y)."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import parser
from experiments import common
from experiments.reproduce.steps import Run, Step, Workspace
from experiments.scoring import decoders
from parser.features.actions import KIND_NAMES, SHIFT, Action, arc_actions

NUM_ACTIONS = 30


@dataclasses.dataclass(frozen=True)
class Inspection(Step):
    run: Run

    def needs(self) -> Sequence[Step]:
        return (self.run,)

    def output(self, workspace: Workspace) -> Path:
        return self.result(workspace)

    def build(self, workspace: Workspace) -> None:
        model = parser.load(self.run.folder(workspace))
        gold = list(parser.read(workspace.split("test")))
        result = common.provenance() | _by_label(model, gold) | _weights_on_p(model, gold)
        common.save_result(self.name, result, workspace.results)


def _by_label(model: parser.Model, gold: list[parser.Sentence]) -> dict[str, Any]:
    """The labelled F1 under each decoder, and the number of gold arcs."""
    words, result = list(map(common.words_only, gold)), {}
    for decoder, options in decoders(model).items():
        table = parser.evaluate(gold, model.parse(words, **options), by=["label"])["by_label"]
        result[decoder] = {label: round(row["LAS"], 2) for label, row in table.items()}
    return result | {"arcs": {label: row["gold"] for label, row in table.items()}}


def _weights_on_p(model: parser.Model, gold: list[parser.Sentence]) -> dict[str, Any]:
    """For the commonest actions. A row is the softmax's action, a column the action scored."""
    counts = Counter(arc for s in gold for arc in arc_actions(s.heads, s.deprels))
    counts[Action(SHIFT)] = counts.total()
    numbers = model.engine.components.parser.inventory_for("inspection").numbers
    actions = [action for action, _ in counts.most_common() if action in numbers][:NUM_ACTIONS]
    chosen = [numbers[action] for action in actions]
    weights = np.asarray(model.engine.weights["structured"]["p"], float)[np.ix_(chosen, chosen)]
    names = [f"{KIND_NAMES[kind]} {label}" if label != "root" else label for kind, label in actions]
    return {"actions": list(map(str.strip, names)), "weights": weights.round(1).tolist()}

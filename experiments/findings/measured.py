"""A grid's results, and how much of a difference between two runs is chance."""

import functools
import json
import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from experiments.reproduce.grid import Grid
from experiments.reproduce.steps import Run, Step

DEFAULT, GREEDY, SOFTMAX, PERCEPTRON = "gold words", "greedy", "softmax beam", "perceptron beam"
# The paper's domains, and the test sets that stand in for them.
DOMAINS = {"mixed genres": "en_gum test", "web": "test", "questions": "en_atis test"}


class UnmeasuredError(Exception):
    """A step has left no result file."""


class Measured:
    def __init__(self, grid: Grid, folder: Path) -> None:
        self.grid, self.folder = grid, folder

    def result(self, step: Step) -> dict[str, Any]:
        return _read(self.folder / f"{step.name}.json")

    def score(
        self, runs: Run | Sequence[Run], metric: str, decoder: str = DEFAULT, split: str = "test"
    ) -> float:
        """Of several runs, the mean. It is NaN until all of them are measured."""
        runs = [runs] if isinstance(runs, Run) else runs
        try:
            return statistics.fmean(self.result(run)[f"{split}, {decoder}"][metric] for run in runs)
        except UnmeasuredError:
            return math.nan

    def each(self, runs: Sequence[Run], metric: str, split: str = "test") -> list[float]:
        return [self.score(run, metric, split=split) for run in runs]

    def best_on_dev(self, runs: Sequence[Run]) -> Run:
        """An unmeasured run counts as the best, so that no score comes from a partial choice."""
        return runs[np.argmax(self.each(runs, "UAS", "dev"))]

    def spread(self, metric: str) -> float:
        """The standard deviation between seeds, pooled over the restarts of Table 3."""
        variances = (np.var(self.each(r, metric), ddof=1) for r in self.grid.depth.values())
        return math.sqrt(statistics.fmean(variances))

    def noise(self, metric: str) -> float:
        """Two runs that differ only in their seed are further apart once in twenty times."""
        return 1.96 * math.sqrt(2) * self.spread(metric)


@functools.cache
def _read(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        raise UnmeasuredError(path) from None

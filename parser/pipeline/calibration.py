"""Turns the evidence for an arc into the probability that its head and its label are right.

Two additive logistic models, fitted on dev, give P(head) and P(label | head). Each clue enters
through a piecewise linear function with knots at its quantiles, so the scale of a decoder's scores
does not matter.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from parser.features.vocabulary import Vocabulary

QUANTILES = (0, 0.01, 0.04, 0.1, 0.25, 0.5, 0.8, 0.97)
UNDISPUTED = 1e9  # the value of a clue where there was no rival
RIDGE, NEWTON_STEPS = 2.0, 12


class Evidence(NamedTuple):
    clues: np.ndarray  # [words, clues]
    labels: list[str]


class Calibration:
    def __init__(
        self,
        knots: Sequence[Sequence[float]],
        labels: Sequence[str],
        weights: Sequence[Sequence[float]] = (),
    ) -> None:
        self.knots, self.labels, self.weights = knots, Vocabulary(labels), weights

    @classmethod
    def fit(
        cls, evidence: Evidence, head_is_right: np.ndarray, label_is_right: np.ndarray
    ) -> "Calibration":
        knots = [
            np.unique(np.quantile(known, QUANTILES)).tolist() if len(known) else [0.0]
            for clue in evidence.clues.T
            for known in [clue[clue < UNDISPUTED]]
        ]
        calibration = cls(knots, sorted(set(evidence.labels)))
        design = calibration._design(evidence)
        cases = (design, head_is_right), (design[head_is_right], label_is_right[head_is_right])
        calibration.weights = [_logistic_regression(*case).round(4).tolist() for case in cases]
        return calibration

    def describe(self) -> dict[str, Any]:
        return {"knots": self.knots, "labels": self.labels.entries, "weights": self.weights}

    def probabilities(self, evidence: Evidence) -> np.ndarray:
        """Returns P(head) and P(label | head), as [2, words]."""
        return _sigmoid(np.array(self.weights) @ self._design(evidence).T)

    def _design(self, evidence: Evidence) -> np.ndarray:
        columns = []
        for clue, knots in zip(evidence.clues.T, self.knots):
            is_known = clue < UNDISPUTED
            columns += [is_known * np.interp(clue, knots, hat) for hat in np.eye(len(knots))]
            columns.append(~is_known)
        labels = np.eye(len(self.labels))[self.labels.encode(evidence.labels)]
        return np.column_stack([*columns, labels])


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def _logistic_regression(design: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    """Newton's method, with a ridge that keeps a small dev set from giving certainty."""
    weights = np.zeros(design.shape[1])
    for _ in range(NEWTON_STEPS):
        p = _sigmoid(design @ weights)
        hessian = (design.T * (p * (1 - p))) @ design + RIDGE * np.eye(len(weights))
        weights -= np.linalg.solve(hessian, design.T @ (p - is_right) + RIDGE * weights)
    return weights

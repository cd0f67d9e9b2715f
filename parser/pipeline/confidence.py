"""The probability that a word's head and label are right, from how narrowly they won.

Two additive logistic models, fitted on dev, give P(head) and P(label | head). Each clue enters
through a piecewise linear function with knots at its quantiles, so the scale of a decoder's scores
does not matter.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from parser.corpus.batching import offsets_of
from parser.corpus.trees import ROOT
from parser.corpus.vocabulary import Vocabulary
from parser.pipeline.parsers import Search
from parser.pipeline.ranking import Ranked, replay
from parser.pipeline.transition_parser import TransitionParser

QUANTILES = (0, 0.01, 0.04, 0.1, 0.25, 0.5, 0.8, 0.97)
UNDISPUTED = 1e9
RIDGE, NEWTON_STEPS = 2.0, 12


class Evidence(NamedTuple):
    clues: np.ndarray  # [words, clues]
    labels: list[str]


def gather_evidence(
    parser: TransitionParser,
    tokens: np.ndarray,
    lengths: np.ndarray,
    search: Search,
    beams: Sequence[Sequence[Ranked]],
) -> Evidence:
    """For the best tree of each beam."""
    trees = [beam[0].tree for beam in beams]
    steps = replay(parser, tokens, lengths, search, trees)
    offsets = offsets_of(lengths)
    first_word = offsets.repeat(lengths)

    def least(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """For each word, over the steps at which it stands in `positions`."""
        result, is_word = np.full(len(tokens), UNDISPUTED), positions > ROOT
        np.minimum.at(result, (first_word.repeat(2) + positions - 1)[is_word], values[is_word])
        return result

    as_first, as_second = (least(steps.kind_margin, side) for side in (steps.first, steps.second))
    narrowest = np.minimum(as_first, as_second)
    heads = np.fromiter(chain.from_iterable(tree.heads for tree in trees), int)
    words = np.arange(len(tokens)) - first_word + 1
    clues = [
        *(as_first, as_second, narrowest),
        *(least(margin, steps.dependent) for margin in (steps.kind_margin, steps.label_margin)),
        narrowest[first_word + np.where(heads == ROOT, words, heads) - 1],
        np.minimum.reduceat(narrowest, offsets).repeat(lengths),
        *np.concatenate([_gaps(beam[: search.beam_size]) for beam in beams], axis=1),
        np.abs(heads - words) * (heads != ROOT),
        lengths.repeat(lengths),
    ]
    labels = list(chain.from_iterable(tree.labels for tree in trees))
    return Evidence(np.column_stack(clues), labels)


def _gaps(beam: Sequence[Ranked]) -> np.ndarray:
    """How far behind is the first rival with another head, and the first with another label."""
    scores = np.maximum([rival.score for rival in beam], -UNDISPUTED)
    behind = scores[0] - scores[:, None]
    columns = map(np.array, zip(*(rival.tree for rival in beam)))
    return np.stack([np.where(c != c[0], behind, UNDISPUTED).min(axis=0) for c in columns])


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
        """P(head) and P(label | head), as [2, words]."""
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

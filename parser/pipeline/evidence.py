"""Gathers the clues from which confidences are computed: how narrowly each arc won."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from parser.corpus.trees import ROOT, Tree
from parser.features.batching import offsets_of
from parser.pipeline.calibration import UNDISPUTED, Evidence
from parser.pipeline.decoding import (
    Ranked,
    best_trees,
    choose_search,
    ranked_trees,
    replay,
    total_scores,
)
from parser.pipeline.engine import Engine, Lengths, Search


def trees_with_evidence(
    engine: Engine, inputs: Any, lengths: Lengths, search: Search
) -> tuple[list[Tree], Evidence]:
    """Returns the trees that `best_trees` gives, with their evidence.

    The rivals come from an unpruned beam, whose best tree may be another one. Calibration and
    parsing both call this, so that they see the same evidence.
    """
    beams = ranked_trees(engine, inputs, lengths, search)
    if search.beam_margin is None:
        trees = [beam[0].tree for beam in beams]
    else:
        trees = best_trees(engine, inputs, lengths, search)
    return trees, gather_evidence(engine, inputs, lengths, trees, beams)


def gather_evidence(
    engine: Engine,
    inputs: Any,
    lengths: Lengths,
    trees: Sequence[Tree],
    beams: Sequence[Sequence[Ranked]],
) -> Evidence:
    """Returns the evidence for each tree, whose rivals are the other trees of its beam."""
    search = choose_search(engine)
    steps = replay(engine, inputs, lengths, search, trees)
    replayed = map(Ranked, trees, total_scores(steps, lengths))
    gaps = [_gaps(_led_by(own, beam)[: search.beam_size]) for own, beam in zip(replayed, beams)]
    offsets = offsets_of(lengths)
    first_word = offsets.repeat(lengths)

    def least(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Returns each word's minimum over the steps at which it stands in `positions`."""
        result, is_word = np.full(len(first_word), UNDISPUTED), positions > ROOT
        np.minimum.at(result, (first_word.repeat(2) + positions - 1)[is_word], values[is_word])
        return result

    as_left = least(steps.kind_margin, steps.left_candidate)
    as_right = least(steps.kind_margin, steps.right_candidate)
    narrowest = np.minimum(as_left, as_right)
    heads = np.fromiter(chain.from_iterable(tree.heads for tree in trees), int)
    words = np.arange(len(first_word)) - first_word + 1
    clues = [
        as_left,
        as_right,
        narrowest,
        least(steps.kind_margin, steps.dependent),
        least(steps.label_margin, steps.dependent),
        narrowest[first_word + np.where(heads == ROOT, words, heads) - 1],
        np.minimum.reduceat(narrowest, offsets).repeat(lengths),
        *np.concatenate(gaps, axis=1),
        np.abs(heads - words) * (heads != ROOT),
        lengths.repeat(lengths),
    ]
    labels = list(chain.from_iterable(tree.labels for tree in trees))
    return Evidence(np.column_stack(clues), labels)


def _led_by(own: Ranked, beam: Sequence[Ranked]) -> list[Ranked]:
    """Moves a tree to the front of a beam. One that is in the beam keeps its score there."""
    same = [ranked for ranked in beam if ranked.tree == own.tree]
    return [*(same or [own]), *(ranked for ranked in beam if ranked.tree != own.tree)]


def _gaps(beam: Sequence[Ranked]) -> np.ndarray:
    """Returns each word's lead over the best rival with another head, and with another label."""
    scores = np.maximum([rival.score for rival in beam], -UNDISPUTED)
    behind = scores[0] - scores[:, None]
    columns = map(np.array, zip(*(rival.tree for rival in beam)))
    return np.stack([np.where(c != c[0], behind, UNDISPUTED).min(axis=0) for c in columns])

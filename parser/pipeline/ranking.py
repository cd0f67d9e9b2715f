"""More than the best tree: every tree in the last beam, and the scores along a given one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parser.corpus import batching, extra_roots, pseudo_projective
from parser.corpus.partial_trees import PartialTree
from parser.pipeline.parsers import Search, Tree
from parser.pipeline.transition_parser import Steps, TransitionParser
from parser.transitions.system import Action


class Ranked(NamedTuple):
    tree: Tree
    score: float


def ranked_trees(
    parser: TransitionParser,
    tokens: np.ndarray,
    lengths: np.ndarray,
    search: Search,
    given: Sequence[PartialTree] | None = None,
) -> list[list[Ranked]]:
    """Each sentence's distinct trees, best first. With `given`, scores include its penalties."""
    offsets = batching.offsets_of(lengths)
    beams: list[list[Ranked]] = [[] for _ in lengths]
    results = parser.run(parser.jitted_beam, tokens, lengths, search, parser.constraints(given))
    for batch, (heads, label_ids, scores) in results:
        for row in np.flatnonzero(batch.lengths):
            number, length = np.searchsorted(offsets, batch.words[row, 0]), batch.lengths[row]
            for place in np.flatnonzero(scores[row] > -np.inf):
                labels = parser.label_names[label_ids[row, place, :length]].tolist()
                tree = Tree(heads[row, place, :length].tolist(), labels)
                tree = parser.finish(tree, given[number] if given else None)
                if all(tree != other.tree for other in beams[number]):
                    beams[number].append(Ranked(tree, float(scores[row, place])))
    return beams


def replay(
    parser: TransitionParser,
    tokens: np.ndarray,
    lengths: np.ndarray,
    search: Search,
    trees: Sequence[Tree],
) -> Steps:
    """The steps of the trees' derivations, end to end. One that the model lacks scores -inf."""
    numbers = parser.inventory.numbers
    stand_ins = {action.kind: number for action, number in numbers.items()}

    def number_of(action: Action) -> tuple[int, bool]:
        plain = Action(action.kind, pseudo_projective.plain_label(action.label))
        number = numbers.get(action, numbers.get(plain))
        return (stand_ins[action.kind], False) if number is None else (number, True)

    searched = (pseudo_projective.lift(*extra_roots.fold(*tree)) for tree in trees)
    derivations = (parser.system.oracle(*tree) for tree in searched)
    actions, is_known = np.array([number_of(a) for each in derivations for a in each], np.int32).T
    by_word = actions.reshape(-1, 2)

    def actions_in(batch: batching.Batch) -> np.ndarray:
        return by_word[batch.words].reshape(len(batch.words), -1)

    results = parser.run(parser.jitted_steps, tokens, lengths, search, actions_in)
    steps = Steps(*(np.zeros(len(actions), part.dtype) for part in results[0][1]))
    for batch, parts in results:
        is_step = batch.words.repeat(2, axis=1) != batching.PADDING
        places = (2 * batch.words[:, :1] + np.arange(is_step.shape[1]))[is_step]
        for whole, part in zip(steps, parts):
            whole[places] = part[is_step]
    return steps._replace(score=np.where(is_known, steps.score, -np.inf))


def score_trees(
    parser: TransitionParser,
    tokens: np.ndarray,
    lengths: np.ndarray,
    search: Search,
    trees: Sequence[Tree],
) -> list[float]:
    scores = replay(parser, tokens, lengths, search, trees).score.astype(float)
    return np.add.reduceat(scores, 2 * batching.offsets_of(lengths)).tolist()

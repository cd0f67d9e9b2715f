"""Asks an engine for trees: the best one, all those of the last beam, or the steps of a given one.

The engine builds trees with one root, and most searches only projective ones. Here they get back
their crossing arcs, their further roots and any given arcs that the search could not make.
"""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from parser.base.arguments import check_choice
from parser.base.errors import ArcbeamError
from parser.corpus import extra_roots, pseudo_projective
from parser.corpus.partial_trees import PartialTree, impose
from parser.corpus.trees import Tree
from parser.features.actions import FALLBACK_LABELS, NO_WORD, RIGHT_ARC, Action, arc_actions
from parser.features.batching import offsets_of
from parser.features.given_arcs import given_table
from parser.features.parser_vocabulary import ParserVocabulary
from parser.pipeline.engine import Engine, Lengths, Search, Steps
from parser.pipeline.model_folder import SavedModel
from parser.pipeline.options import SOFTMAX, STRUCTURED

# A hypothesis this far behind in log probability almost never catches up.
BEAM_MARGIN = 3.0


class Ranked(NamedTuple):
    tree: Tree
    score: float


def choose_search(
    model: Engine | SavedModel,
    decoder: str | None = None,
    beam_size: int | None = None,
    beam_margin: float | None = None,
) -> Search:
    """Fills in the model's defaults, and rejects a search that the model cannot run."""
    parser, settings = model.components.parser, model.components.config.structured
    has_softmax, has_structured = "network" in model.weights, "structured" in model.weights
    if decoder is not None:
        check_choice("decoder", decoder, (SOFTMAX, STRUCTURED))
    if decoder == SOFTMAX and not has_softmax:
        raise ArcbeamError("this model is linear and has no softmax; use --decoder=structured")
    if decoder == STRUCTURED and not has_structured:
        raise ArcbeamError("this model has no structured layer; use --decoder=softmax")
    beam_size = parser.beam_size(beam_size, settings.beam_size)
    # The structured layer is trained for a beam: without one, the softmax is better and faster.
    if (beam_size == 1 and has_softmax) or not has_structured:
        decoder = decoder or SOFTMAX
    decoder = decoder or parser.beam_decoder or STRUCTURED
    if beam_margin is None:
        # A perceptron's scores have no fixed scale.
        has_scale = decoder == SOFTMAX or settings.method == "global"
        beam_margin = BEAM_MARGIN if has_scale else math.inf
    elif not beam_margin >= 0:
        raise ArcbeamError(f"beam_margin must be 0 or more, or inf, not {beam_margin}")
    prunes = beam_size > 1 and beam_margin < math.inf
    return Search(decoder, beam_size, beam_margin if prunes else None)


def best_trees(
    engine: Engine,
    inputs: Any,
    lengths: Lengths,
    search: Search,
    given: Sequence[PartialTree] | None = None,
) -> list[Tree]:
    parser = engine.components.parser
    arcs = engine.best_arcs(inputs, lengths, search, _table(parser, given))
    trees, label_ids = parser.trees(arcs, lengths), arcs[1]
    if given:
        return [_finished(engine, tree, part) for tree, part in zip(trees, given)]
    if len(marked := parser.is_marked.take(label_ids).nonzero()[0]):
        for number in set(lengths.cumsum().searchsorted(marked, side="right").tolist()):
            trees[number] = _finished(engine, trees[number])
    return trees


def ranked_trees(
    engine: Engine,
    inputs: Any,
    lengths: Lengths,
    search: Search,
    given: Sequence[PartialTree] | None = None,
) -> list[list[Ranked]]:
    """Returns each sentence's distinct trees, best first, with the scores that the search gave."""
    parser = engine.components.parser
    (heads, label_ids), scores = engine.beams(inputs, lengths, search, _table(parser, given))
    beams: list[list[Ranked]] = [[] for _ in lengths]
    for number, (beam, start) in enumerate(zip(beams, offsets_of(lengths).tolist())):
        words = slice(start, start + lengths[number])
        for place in np.flatnonzero(scores[number] > -np.inf):
            labels = parser.label_names[label_ids[words, place]].tolist()
            tree = Tree(heads[words, place].tolist(), labels)
            tree = _finished(engine, tree, given[number] if given else None)
            if all(tree != other.tree for other in beam):
                beam.append(Ranked(tree, float(scores[number, place])))
    return beams


def replay(
    engine: Engine, inputs: Any, lengths: Lengths, search: Search, trees: Sequence[Tree]
) -> Steps:
    """Returns the steps of the trees' derivations. An action that the model lacks scores -inf."""
    inventory = engine.components.parser.inventory_for("score")
    stand_ins = {action.kind: number for action, number in inventory.numbers.items()}

    def number_of(action: Action) -> tuple[int, bool]:
        plain = Action(action.kind, pseudo_projective.plain_label(action.label))
        number = inventory.numbers.get(action, inventory.numbers.get(plain))
        return (stand_ins[action.kind], False) if number is None else (number, True)

    searched = [pseudo_projective.lift(*extra_roots.fold(*tree)) for tree in trees]
    actions, is_known = np.array([number_of(a) for t in searched for a in arc_actions(*t)]).T
    heads = np.fromiter(chain.from_iterable(heads for heads, _ in searched), np.int32)
    steps = engine.steps(inputs, lengths, search, np.stack([heads, inventory.label_ids[actions]]))
    words = offsets_of(lengths).repeat(2 * lengths) + np.maximum(steps.dependent - 1, 0)
    is_lacking = (steps.dependent != NO_WORD) & (is_known[words] == 0)
    return steps._replace(score=np.where(is_lacking, -np.inf, steps.score))


def total_scores(steps: Steps, lengths: Lengths) -> list[float]:
    """Returns the score of each derivation."""
    return np.add.reduceat(steps.score.astype(float), 2 * offsets_of(lengths)).tolist()


def _table(parser: ParserVocabulary, given: Sequence[PartialTree] | None) -> np.ndarray | None:
    return None if given is None else given_table(given, parser.labels)


def _finished(engine: Engine, tree: Tree, given: PartialTree | None = None) -> Tree:
    parser, rules = engine.components.parser, engine.components.tree_rules
    if pseudo_projective.LIFTED in "".join(tree.labels):
        tree = Tree(*pseudo_projective.lower(*tree, rules.are_rivals))
    if given:
        tree = Tree(*impose(given, *tree, FALLBACK_LABELS[RIGHT_ARC]))
    return Tree(*extra_roots.unfold(*tree)) if parser.has_extra_roots else tree

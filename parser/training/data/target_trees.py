"""Trees in the form that a parser learns: with one root and, for most parsers, no crossing arc."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence

from parser.config.settings import Config
from parser.corpus import pseudo_projective
from parser.corpus.extra_roots import folded_tree
from parser.corpus.sentence import Sentence
from parser.corpus.trees import Tree
from parser.features.actions import Action, arc_actions
from parser.pipeline.kinds import kind_of


def gold_trees(config: Config, sentences: Sequence[Sentence]) -> list[Tree]:
    """Returns the trees to learn. A lifted label that is too rare to learn becomes plain."""
    trees = [_searchable(config, sentence) for sentence in sentences]
    counts = Counter(label for tree in trees for label in tree.labels)
    learned = {arc for arc in arcs_in(trees) if counts[arc.label] >= config.min_lift_count}
    return [_with_learned_labels(tree, learned) for tree in trees]


def silver_tree(config: Config, sentence: Sentence, gold_arcs: Container[Action]) -> Tree:
    """Returns the tree to learn. A lifted label that gold does not teach becomes plain."""
    return _with_learned_labels(_searchable(config, sentence), gold_arcs)


def arcs_in(trees: Iterable[Tree]) -> set[Action]:
    return {arc for tree in trees for arc in arc_actions(*tree)}


def _searchable(config: Config, sentence: Sentence) -> Tree:
    tree, crosses = folded_tree(sentence), kind_of(config).parser.builds_crossing_arcs(config)
    return tree if crosses else Tree(*pseudo_projective.lift(*tree))


def _with_learned_labels(tree: Tree, learned: Container[Action]) -> Tree:
    if pseudo_projective.LIFTED not in "".join(tree.labels):
        return tree
    plain = pseudo_projective.plain_label
    labels = [arc.label if arc in learned else plain(arc.label) for arc in arc_actions(*tree)]
    return Tree(tree.heads, labels)

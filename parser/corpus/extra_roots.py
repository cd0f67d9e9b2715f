"""Sentences with several words attached to 0, for searches that build one root.

The later roots hang under the first, with a mark before their labels that no label can hold.
"""

from collections.abc import Sequence
from typing import TypeVar

from parser.corpus.sentence import Sentence
from parser.corpus.trees import ROOT, Tree, tree_heads

Head = TypeVar("Head", int, int | None)

MARK = "\t"


def fold(heads: Sequence[Head], labels: Sequence[str]) -> tuple[list[Head], list[str]]:
    new_heads, new_labels = list(heads), list(labels)
    if new_heads.count(ROOT) > 1:
        first, *others = (place for place, head in enumerate(heads) if head == ROOT)
        for place in others:
            new_heads[place], new_labels[place] = first + 1, MARK + labels[place]
    return new_heads, new_labels


def unfold(heads: Sequence[int], labels: Sequence[str]) -> tuple[list[int], list[str]]:
    new_heads = [ROOT if MARK in label else head for head, label in zip(heads, labels)]
    return new_heads, [label.removeprefix(MARK) for label in labels]


def folded_tree(sentence: Sentence) -> Tree:
    """Returns the sentence's tree with a single root."""
    return Tree(*fold(tree_heads(sentence), sentence.deprels))

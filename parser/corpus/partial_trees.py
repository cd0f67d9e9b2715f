"""Heads and labels that are fixed before parsing. A head is None and a label `_` where free."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from parser.corpus.extra_roots import MARK, fold
from parser.corpus.phrases import children_of
from parser.corpus.sentence import EMPTY, Sentence
from parser.corpus.trees import ROOT, check_heads, find_cycle

Heads = Sequence[int | None]


class PartialTree(NamedTuple):
    heads: list[int | None]
    labels: list[str]


def given_arcs(
    sentence: Sentence, root_labels: Collection[str], several_roots: bool = False
) -> PartialTree:
    """Raises an InputError if no tree can hold them. A root's label stands for HEAD 0."""
    heads = [
        ROOT if head is None and label in root_labels else head
        for head, label in zip(sentence.heads, sentence.deprels)
    ]
    check_heads(sentence, heads, one_root=not several_roots)
    return PartialTree(*fold(heads, sentence.deprels))


def projective_part(heads: Heads) -> list[int | None]:
    """Frees the words whose arcs no projective tree holds beside the root's and shorter ones."""
    kept: list[int | None] = [None] * len(heads)
    # How far the kept arcs of each token extend.
    far_left, far_right = list(range(len(heads) + 1)), list(range(len(heads) + 1))
    arcs = [(head, word) for word, head in enumerate(heads, 1) if head is not None]
    for head, word in sorted(arcs, key=lambda arc: (arc[0] != ROOT, abs(arc[0] - arc[1]))):
        left, right = sorted((head, word))
        inside = slice(left + 1, right)
        crosses = min([left, *far_left[inside]]) < left or max([right, *far_right[inside]]) > right
        grandparent = kept[head - 1] if head != ROOT else None
        if not crosses and not (grandparent and left < grandparent < right):
            kept[word - 1] = head
            far_left[right] = min(far_left[right], left)
            far_right[left] = max(far_right[left], right)
    return kept


def extents(heads: Heads, beyond: int) -> tuple[list[int], list[int], list[int]]:
    """Returns each word's first child, last child and reach, or `beyond`, -1 and `beyond`.

    The reach is the leftmost token that an arc joins to the word or to an ancestor on its right.
    """
    first, last = [beyond] * (len(heads) + 1), [-1] * (len(heads) + 1)
    for word, head in enumerate(heads, 1):
        if head is not None:
            first[head], last[head] = min(first[head], word), word
    reach = []
    for word in range(1, len(heads) + 1):
        node: int | None = word
        leftmost = beyond
        while node is not None and node >= word:
            leftmost, node = min(leftmost, first[node]), heads[node - 1]
        reach.append(leftmost if node is None else min(leftmost, node))
    return first[1:], last[1:], reach


def impose(
    given: PartialTree, heads: Sequence[int], labels: Sequence[str], spare_label: str
) -> tuple[list[int], list[str]]:
    """Returns a tree with everything given, and as much of the parsed tree as fits.

    A free word that has to move climbs its parsed ancestors. If it was the parsed root, it gets
    `spare_label`.
    """
    old_root = heads.index(ROOT) + 1
    root = _choose_root(given, heads)
    new_heads = [parsed if head is None else head for head, parsed in zip(given.heads, heads)]
    new_labels = list(labels)
    if root != old_root:
        new_heads[root - 1] = ROOT
        new_heads[old_root - 1] = new_heads[old_root - 1] or root
        new_labels[root - 1], new_labels[old_root - 1] = labels[old_root - 1], spare_label
    # The given arcs hold no cycle, so each one has a free word, and that can only climb so far.
    while cycle := find_cycle(new_heads):
        word = next(word for word in cycle if given.heads[word - 1] is None)
        new_heads[word - 1] = heads[new_heads[word - 1] - 1] or root
    for place, (head, label) in enumerate(zip(*given)):
        parsed = new_labels[place]
        if label == MARK + EMPTY:
            label = parsed if MARK in parsed else MARK + new_labels[root - 1]
        elif label == EMPTY:
            # A word with a given head must not become a root.
            label = spare_label if head is not None and MARK in parsed else parsed
        new_labels[place] = label
    return new_heads, new_labels


def _choose_root(given: PartialTree, heads: Sequence[int]) -> int:
    """Returns the given root, or else the highest free word, preferring one without a label."""
    if ROOT in given.heads:
        return given.heads.index(ROOT) + 1
    level, free = [heads.index(ROOT) + 1], list[int]()
    children = children_of(heads)
    while level:
        free += [word for word in level if given.heads[word - 1] is None]
        level = [child for word in level for child in children[word]]
    return min(free, key=lambda word: given.labels[word - 1] != EMPTY)

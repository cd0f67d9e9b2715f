"""Pseudo-projective lifting and its inverse: the Head scheme of Nivre and Nilsson (2005).

A lifted arc is labelled with its own label and that of the head that it lost. The two are joined
by a space, which no label can hold.
"""

from collections import deque
from collections.abc import Callable, Sequence

from parser.corpus.phrases import children_of
from parser.corpus.trees import ROOT, non_projective_words, universal_label

LIFTED = " "


def lift(heads: Sequence[int], labels: Sequence[str]) -> tuple[list[int], list[str]]:
    """Moves crossing arcs up to their grandparents, shortest first, until none is left."""
    new_heads, new_labels = list(heads), list(labels)
    while words := non_projective_words(new_heads):
        word = min(words, key=lambda word: abs(word - new_heads[word - 1]))
        lost_head_label = universal_label(labels[heads[word - 1] - 1])
        new_labels[word - 1] = labels[word - 1] + LIFTED + lost_head_label
        new_heads[word - 1] = new_heads[new_heads[word - 1] - 1]
    return new_heads, new_labels


def lower(
    heads: Sequence[int],
    labels: Sequence[str],
    are_rivals: Callable[[str, str], bool] = lambda *_: False,
) -> tuple[list[int], list[str]]:
    """Moves each lifted arc down to the first word, breadth first, with the label it names.

    It passes over a word that has a child whose label is a rival of its own.
    """
    new_heads, new_labels = list(heads), [plain_label(label) for label in labels]
    children = children_of(heads)
    top_down = [ROOT]
    for word in top_down:
        top_down += children[word]
    for word in top_down[1:]:
        wanted = labels[word - 1].partition(LIFTED)[2]
        if not wanted:
            continue
        head = new_heads[word - 1]
        # The word's own subtree is left out, so no cycle can arise.
        siblings = [child for child in children[head] if child != word]
        # An arc to the sibling next door would cross nothing, so that one comes last.
        adjacent = _adjacent(word, [head, *siblings])
        queue = deque(sorted(siblings, key=lambda s: (s in adjacent, abs(s - word))))
        while queue:
            candidate = queue.popleft()
            others = (new_labels[child - 1] for child in children[candidate])
            if universal_label(new_labels[candidate - 1]) == wanted and not any(
                are_rivals(new_labels[word - 1], other) for other in others
            ):
                children[head] = siblings
                children[candidate].append(word)
                new_heads[word - 1] = candidate
                break
            queue += children[candidate]
    return new_heads, new_labels


def _adjacent(word: int, others: Sequence[int]) -> tuple[int, int]:
    """Returns the nearest of `others` on each side."""
    before = max((other for other in others if other < word), default=word)
    return before, min((other for other in others if other > word), default=word)


def plain_label(label: str) -> str:
    return label.partition(LIFTED)[0]

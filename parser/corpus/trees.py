"""Facts about trees. A tree is a list of heads: `heads[i]` for word i + 1, and 0 for ROOT."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from parser.corpus.phrases import children_of
from parser.corpus.sentence import EMPTY, Sentence

ROOT = 0


def is_partial(sentence: Sentence) -> bool:
    return None in sentence.heads or EMPTY in sentence.deprels


def check_tree(sentence: Sentence, *, one_root: bool = True) -> None:
    """Raises an InputError unless the sentence is one labelled tree."""
    for word, (head, label) in enumerate(zip(sentence.heads, sentence.deprels), 1):
        if head is None:
            raise sentence.error("HEAD is missing, and this input must be a full tree", word)
        if label == EMPTY:
            raise sentence.error("DEPREL is missing, and this input must be a full tree", word)
    check_heads(sentence, sentence.heads, one_root=one_root)


def check_heads(sentence: Sentence, heads: Sequence[int | None], *, one_root: bool = True) -> None:
    """Raises an InputError unless some tree has all the heads that are not None."""
    for word, head in enumerate(heads, 1):
        if head is not None and not 0 <= head <= len(sentence):
            cause = f"HEAD is {head}, out of range in a sentence that ends at word {len(sentence)}"
            raise sentence.error(cause, word)
    if cycle := find_cycle([head or ROOT for head in heads]):
        path = " -> ".join(map(str, [*cycle, cycle[0]][:20]))
        raise sentence.error(f"the heads form a cycle: {path}", cycle[0])
    roots = [word for word, head in enumerate(heads, 1) if head == ROOT]
    if one_root and len(roots) > 1:
        raise sentence.error(f"a second root: word {roots[0]} has HEAD 0 too", roots[1])


def tree_heads(sentence: Sentence) -> list[int]:
    """Returns the heads of a sentence that is known to be a tree."""
    return cast(list[int], sentence.heads)


def find_cycle(heads: Sequence[int]) -> list[int]:
    """Returns the words of some cycle, or an empty list."""
    visited_from = [-1] + [0] * len(heads)
    for start in range(1, len(heads) + 1):
        path, word = [], start
        while not visited_from[word]:
            visited_from[word] = start
            path.append(word)
            word = heads[word - 1]
        if visited_from[word] == start:
            return path[path.index(word) :]
    return []


def is_tree(heads: Sequence[int]) -> bool:
    in_range = all(0 <= head <= len(heads) for head in heads)
    return in_range and heads.count(ROOT) == 1 and not find_cycle(heads)


def non_projective_words(heads: Sequence[int]) -> list[int]:
    """Returns the words whose arc spans a word that its head does not dominate."""
    children = children_of(heads)
    preorder, pending = [], [ROOT]
    while pending:
        preorder.append(pending.pop())
        pending += children[preorder[-1]]
    rank, size = [0] * len(preorder), [1] * len(preorder)
    for place, word in reversed(list(enumerate(preorder))):
        rank[word] = place
        if word != ROOT:
            size[heads[word - 1]] += size[word]
    words = []
    for word, head in enumerate(heads, 1):
        between = rank[min(word, head) + 1 : max(word, head)]
        if between and (min(between) < rank[head] or max(between) >= rank[head] + size[head]):
            words.append(word)
    return words


def universal_label(label: str) -> str:
    """Returns the label without its subtype: `obl` for `obl:tmod`."""
    return label.partition(":")[0]


class Tree(NamedTuple):
    heads: list[int]
    labels: list[str]

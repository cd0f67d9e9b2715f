"""What every drawing of a tree needs: its arcs stacked in levels, and its errors."""

from collections.abc import Iterable
from typing import NamedTuple

from parser.base.errors import without_controls
from parser.corpus.sentence import Sentence
from parser.corpus.trees import universal_label


class Arc(NamedTuple):
    head: int
    dependent: int
    label: str
    level: int  # from 1, above every shorter arc that it overlaps


def stack_arcs(sentence: Sentence, words: Iterable[int]) -> list[Arc]:
    """Returns the arcs into `words` from other words, the shortest first."""
    pairs = [(sentence.heads[word - 1] or 0, word) for word in words]
    pairs = [(head, word) for head, word in pairs if 0 < head <= len(sentence) and head != word]
    heights, arcs = [0] * len(sentence), []  # over the gap after each word
    for head, word in sorted(pairs, key=lambda pair: abs(pair[0] - pair[1])):
        first, last = sorted((head, word))
        level = 1 + max(heights[first:last])
        heights[first:last] = [level] * (last - first)
        arcs.append(Arc(head, word, sentence.deprels[word - 1], level))
    return arcs


def wrong_words(sentence: Sentence, gold: Sentence | None) -> list[int]:
    return [
        word.id
        for word, wanted in zip(sentence, gold or ())
        if word.head != wanted.head or not _is_same_label(word.deprel, wanted.deprel)
    ]


def _is_same_label(first: str, second: str) -> bool:
    """Not every parser gives subtypes, so `obl` matches `obl:tmod`. Two subtypes must be alike."""
    return first == second or first == universal_label(second) or universal_label(first) == second


def printable(text: str, limit: int = 40) -> str:
    return without_controls(text if len(text) <= limit else text[: limit - 1] + "…")

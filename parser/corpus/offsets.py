"""Where a token and its words lie in the text, and how MISC records that."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parser.corpus.sentence import Sentence

Span = tuple[int, int]
Offsets = tuple[Sequence[int], Sequence[int]]

TOKEN_RANGE = re.compile(r"(?:^|\|)TokenRange=([0-9]{1,18}):([0-9]{1,18})(?:$|\|)")


def describe_span(start: int, end: int) -> str:
    return f"TokenRange={start}:{end}"


def in_misc(sentence: "Sentence") -> Offsets:
    """Returns the words' starts and ends. They are empty unless every token has its range."""
    spans: list[Span] = []
    for first, last, form, _, misc in sentence.tokens():
        if not (match := TOKEN_RANGE.search(misc)):
            return (), ()
        spans += word_spans(int(match[1]), int(match[2]), form, sentence.forms[first - 1 : last])
    return [start for start, _ in spans], [end for _, end in spans]


def word_spans(start: int, end: int, token: str, words: Sequence[str]) -> list[Span]:
    """A word gets its own characters if the token is its words joined, and else the token's."""
    if "".join(words) == token and end - start == len(token):
        return list(pairwise(accumulate(map(len, words), initial=start)))
    return [(start, end)] * len(words)

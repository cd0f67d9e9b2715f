"""Where a token and its words lie in the text, and how MISC records that."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

Span = tuple[int, int]

TOKEN_RANGE = re.compile(r"(?:^|\|)TokenRange=([0-9]{1,18}):([0-9]{1,18})(?:$|\|)")


def describe_span(start: int, end: int) -> str:
    return f"TokenRange={start}:{end}"


def span_in(misc: str) -> Span | None:
    match = TOKEN_RANGE.search(misc)
    return (int(match[1]), int(match[2])) if match else None


def word_spans(start: int, end: int, token: str, words: Sequence[str]) -> list[Span]:
    """A word gets its own characters if the token is its words joined, and else the token's."""
    if "".join(words) == token and end - start == len(token):
        return list(pairwise(accumulate(map(len, words), initial=start)))
    return [(start, end)] * len(words)

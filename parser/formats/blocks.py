"""Text as blocks of whole lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from parser.base.pauses import Pause

BYTE_ORDER_MARK = "\ufeff"
# A byte-order mark opens a line where files were concatenated.
DROPPED = re.compile("(?m)^\ufeff|\r\n")
LONE_RETURN = re.compile("\r(?!\n)")


class Block(NamedTuple):
    """Whole lines, and the number of the first. Once cleaned, each ends in a line feed."""

    line: int
    text: str
    dropped: Sequence[int] = ()  # each offset before which the input had one more character

    def with_line_feeds(self) -> "Block":
        """Translates the line ends, as `open` does."""
        if "\r" not in self.text:
            return self
        return Block(self.line, self.text.replace("\r\n", "\n").replace("\r", "\n"))

    def cleaned(self) -> "Block":
        """Leaves line feeds and no byte-order mark, and notes what it drops."""
        line, text, dropped = self
        if "\r" in text or BYTE_ORDER_MARK in text:
            text = LONE_RETURN.sub("\n", text)
            dropped = [match.end() - count for count, match in enumerate(DROPPED.finditer(text), 1)]
            text = DROPPED.sub(lambda match: match[0][1:], text)
        return Block(line, text + "\n" if text and text[-1] != "\n" else text, dropped)


Blocks = Iterator[Block | Pause]


def count_lines(text: str) -> int:
    """Counts the line ends, of any kind."""
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def numbered_lines(blocks: Iterable[Block]) -> Iterator[tuple[int, str]]:
    for block in blocks:
        yield from enumerate(block.text[:-1].split("\n"), block.line)

"""Finds the sentences of an input and leaves the reading, most of the work, to another process."""

import dataclasses
from collections.abc import Iterable, Iterator

from parser.corpus import conll, readers
from parser.corpus.errors import BadSentences
from parser.corpus.sentence import CHARS_PER_WORD, Columns, Sentence
from parser.corpus.source import Block


@dataclasses.dataclass(slots=True)
class Unread:
    """Its length counts the rows of CoNLL-U, so a multiword token is a word too."""

    columns: Columns | None  # None for a line of tokens
    text: str
    source: str
    line: int
    num_words: int

    def __len__(self) -> int:
        return self.num_words

    def bulk(self) -> int:
        """As `Sentence.bulk`, though a row is longer than its word."""
        return max(self.num_words, len(self.text) // (8 * CHARS_PER_WORD))

    def read(self) -> Sentence:
        if self.columns:
            return conll.parse_sentence(self.text.split("\n"), self.source, self.line, self.columns)
        return readers.sentence_of_words(readers.split_tokens(self.text), self.source, self.line)


def of_conll(blocks: Iterable[Block], source: str, renumber: bool = False) -> Iterator[Unread]:
    for first_line, lines, columns in conll.sentence_lines(
        blocks, source, BadSentences(), renumber
    ):
        text = "\n".join(lines)
        num_comments = text.startswith("#") + text.count("\n#")
        yield Unread(columns, text, source, first_line, len(lines) - num_comments)


def of_tokens(blocks: Iterable[Block], source: str) -> Iterator[Unread]:
    for number, line in readers.numbered_lines(blocks):
        if num_words := len(line.split()):
            yield Unread(None, line, source, number, num_words)

"""Finds the sentences of an input and leaves the reading, most of the work, to another process."""

import dataclasses
from collections.abc import Iterable, Iterator

from parser.corpus import conll, readers
from parser.corpus.errors import BadSentences
from parser.corpus.sentence import Sentence
from parser.corpus.source import Block


@dataclasses.dataclass(slots=True)
class Unread:
    """Its length counts the rows of CoNLL-U, so a multiword token is a word too."""

    is_conll: bool
    text: str
    source: str
    line: int
    num_words: int

    def __len__(self) -> int:
        return self.num_words

    def read(self) -> Sentence:
        if self.is_conll:
            return conll.parse_sentence(self.text.split("\n"), self.source, self.line)
        return readers.sentence_of_words(readers.split_tokens(self.text), self.source, self.line)


def of_conll(blocks: Iterable[Block], source: str) -> Iterator[Unread]:
    for first_line, lines in conll.sentence_lines(blocks, source, BadSentences()):
        text = "\n".join(lines)
        num_comments = text.startswith("#") + text.count("\n#")
        yield Unread(True, text, source, first_line, len(lines) - num_comments)


def of_tokens(blocks: Iterable[Block], source: str) -> Iterator[Unread]:
    for number, line in readers.numbered_lines(blocks):
        if num_words := len(line.split()):
            yield Unread(False, line, source, number, num_words)

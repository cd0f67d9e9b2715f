"""Finds the sentences of an input, and leaves the slow work of reading them to a worker."""

import abc
import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from parser.base.errors import BadSentences
from parser.corpus.document import Place
from parser.corpus.sentence import CHARS_PER_WORD, COLUMNS, Columns, Sentence
from parser.formats.blocks import Block, numbered_lines
from parser.formats.conllu import count_comments, parse_sentence, sentence_lines
from parser.formats.tokenized import sentence_of_words, split_tokens


@dataclasses.dataclass(slots=True)
class RawSentence(abc.ABC):
    """The lines of one sentence. In CoNLL-U, its length counts multiword tokens as words too."""

    text: str
    source: str
    line: int
    num_words: int
    columns: Columns = COLUMNS
    comments: Sequence[str] = ()
    place: Place | None = None

    def __len__(self) -> int:
        return self.num_words

    def __reduce__(self) -> tuple:
        """Several times as quick as a dataclass's own way. The text holds the comments too."""
        fields = self.text, self.source, self.line, self.num_words, self.columns
        return type(self), (*fields, (), self.place)

    def bulk(self) -> int:
        """Like `Sentence.bulk`, allowing for a row being longer than its word."""
        return max(self.num_words, len(self.text) // (8 * CHARS_PER_WORD))

    def read(self) -> Sentence:
        sentence = self._read()
        sentence.place = self.place
        return sentence

    @abc.abstractmethod
    def _read(self) -> Sentence: ...


class _Rows(RawSentence):
    def _read(self) -> Sentence:
        return parse_sentence(self.text.split("\n"), self.source, self.line, self.columns)


class _Line(RawSentence):
    def _read(self) -> Sentence:
        return sentence_of_words(split_tokens(self.text), self.source, self.line)


def cut_conll(
    blocks: Iterable[Block], source: str, renumber: bool = False
) -> Iterator[RawSentence]:
    for first_line, lines, columns in sentence_lines(blocks, source, BadSentences(), renumber):
        text, num_comments = "\n".join(lines), count_comments(lines)
        yield _Rows(
            text, source, first_line, len(lines) - num_comments, columns, lines[:num_comments]
        )


def cut_tokens(blocks: Iterable[Block], source: str) -> Iterator[RawSentence]:
    for number, line in numbered_lines(blocks):
        if num_words := len(line.split()):
            yield _Line(line, source, number, num_words)

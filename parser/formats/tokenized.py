"""Reads tokenised text: one sentence a line."""

import re
from collections.abc import Iterable, Iterator

from parser.base import limits
from parser.base.errors import BadSentences, InputError
from parser.corpus.nfc import nfc
from parser.corpus.sentence import Sentence
from parser.formats.source import Block

# Tokenizers keep a word such as `2 1/2` in one piece with a no-break space.
TOKEN = re.compile(r"\S+(?:[\u00a0\u2007\u202f]\S+)*")


def read_tokens(blocks: Iterable[Block], source: str, bad: BadSentences) -> Iterator[Sentence]:
    """Reads one sentence a line, split at white space. No line is a comment."""
    for number, line in numbered_lines(blocks):
        if words := split_tokens(line):
            try:
                yield sentence_of_words(words, source, number)
            except InputError as error:
                bad.handle(error)


def numbered_lines(blocks: Iterable[Block]) -> Iterator[tuple[int, str]]:
    for block in blocks:
        yield from enumerate(block.text[:-1].split("\n"), block.line)


def split_tokens(line: str) -> list[str]:
    return TOKEN.findall(nfc(line))


def sentence_of_words(words: list[str], source: str, line: int) -> Sentence:
    if len(words) > limits.MAX_SENTENCE_WORDS:
        raise InputError(source, line, limits.sentence_too_long())
    if max(map(len, words), default=0) > limits.MAX_WORD_CHARS:
        raise InputError(source, line, limits.WORD_TOO_LONG)
    sentence = Sentence.unannotated(words)
    sentence.source, sentence.line = source, line
    return sentence

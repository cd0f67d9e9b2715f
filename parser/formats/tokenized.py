"""Reads tokenised text: one sentence a line, or one word a line."""

import re
from collections.abc import Iterable, Iterator

from parser.base import limits
from parser.base.errors import BadSentences, InputError
from parser.base.pauses import PAUSE, Pause, between_pauses
from parser.corpus.nfc import nfc
from parser.corpus.sentence import Sentence
from parser.formats.blocks import Block, Blocks, numbered_lines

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


def read_vertical(blocks: Blocks, source: str, bad: BadSentences) -> Iterator[Sentence | Pause]:
    """Reads the first field of each line as a word. A blank line ends a sentence."""
    words: list[str] = []
    first_line = 0

    def finished() -> Iterator[Sentence]:
        try:
            if "" in words:
                line = first_line + words.index("")
                raise InputError(source, line, "the line has no word before its first tab")
            yield sentence_of_words(words[:], source, first_line)
        except InputError as error:
            bad.handle(error)
        words.clear()

    for item in between_pauses(numbered_lines, blocks):
        if item is PAUSE:
            yield item
        elif not item[1].strip():
            yield from finished() if words else ()
        elif len(words) <= limits.MAX_SENTENCE_WORDS:
            first_line = first_line if words else item[0]
            words.append(" ".join(split_tokens(item[1].partition("\t")[0])))
        elif not bad.skip:
            break
    yield from finished() if words else ()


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

"""Reads tokenised lines and whole treebanks."""

import re
from collections.abc import Iterable, Iterator

from parser.corpus import limits, trees
from parser.corpus.arguments import checked
from parser.corpus.conll import read_conll
from parser.corpus.errors import BadSentences, InputError
from parser.corpus.normalization import nfc
from parser.corpus.sentence import EMPTY, Sentence
from parser.corpus.source import Block, PathLike, Source

# Tokenizers keep a word such as `2 1/2` in one piece with a no-break space.
TOKEN = re.compile(r"\S+(?:[\u00a0\u2007\u202f]\S+)*")
# The tags that a real `_` may have.
SYMBOL_TAGS = frozenset({"PUNCT", "SYM", "X", "NFP"})


def read_tokens(blocks: Iterable[Block], source: str, bad: BadSentences) -> Iterator[Sentence]:
    """One sentence a line, split at white space. No line is a comment."""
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


@checked
def read(
    path: PathLike, *, encoding: str = "utf-8", skip_invalid: bool = False
) -> Iterator[Sentence]:
    """Streams the sentences of a CoNLL-U or CoNLL-X file, compressed or not."""
    source, bad = Source(path, encoding), BadSentences(skip_invalid)

    def sentences() -> Iterator[Sentence]:
        yield from read_conll(source.blocks(), source.name, bad)
        bad.report()

    return sentences()


def read_trees(source: Source, bad: BadSentences) -> Iterator[Sentence]:
    """Sentences that must each have their words, heads and labels, as gold data does."""
    return bad.passing(read_conll(source.blocks(), source.name, bad), _check_gold)


def _check_gold(sentence: Sentence) -> None:
    if sentence.forms.count(EMPTY) == len(sentence) and set(sentence.upos) - SYMBOL_TAGS:
        cause = "the words are withheld: each is _, so nothing can be learned from them"
        raise sentence.error(f"{cause}; the treebank's README says how to restore them")
    trees.check_tree(sentence, one_root=False)

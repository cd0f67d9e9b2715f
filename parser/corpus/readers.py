"""Tells the input formats apart, and reads tokenised lines and whole treebanks."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from parser.corpus import limits, trees
from parser.corpus.conll import read_conll
from parser.corpus.errors import ArcbeamError, BadSentences, InputError, quote
from parser.corpus.sentence import Sentence
from parser.corpus.source import Block, PathLike, Source

CONLL_SUFFIXES = frozenset({".conllu", ".conll", ".conllx", ".conll-u", ".conll-x"})
SNIFF_CHARS = 1 << 16
# Tokenizers keep a word such as `2 1/2` in one piece with a no-break space.
TOKEN = re.compile(r"\S+(?:[\u00a0\u2007\u202f]\S+)*")
_ID = r"[0-9]+(?:[-.][0-9]+)?"
CONLL_COMMENT = re.compile(r"# ?(?:(?:sent_id|text|global\.columns) ?=|new(?:doc|par)(?:$| id))")
TABBED_ROW = re.compile(rf" *{_ID} *\t")
UPOS_TAGS = "ADJ|ADP|ADV|AUX|CCONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SCONJ|SYM|VERB|X"
_GAP, _CELL = r"[ \t,;]+", r"[^ \t,;]+"
# A row that has lost its tabs: an id and a word, then a lemma and a tag, or blank cells.
SPACED_ROW = re.compile(
    rf" *{_ID}{_GAP}\S+?{_GAP}(?:{_CELL}{_GAP}(?:{UPOS_TAGS}|_){_GAP}.*(?<![^ \t,;])_(?![^ \t,;])"
    rf"|(?:{_CELL}{_GAP}){{4}}[0-9]+{_GAP}{_CELL}(?:{_GAP}_|$))"
)


def sniff_conll(source: Source, blocks: Iterator[Block]) -> tuple[bool, Iterator[Block]]:
    """Whether the input is CoNLL, however damaged, and its blocks from the start again."""
    if source.suffix in CONLL_SUFFIXES:
        return True, blocks
    head: list[Block] = []
    for block in blocks:
        head.append(block)
        if source.interactive or sum(len(block.text) for block in head) >= SNIFF_CHARS:
            break
    return looks_like_conll("".join(block.text for block in head)), itertools.chain(head, blocks)


def looks_like_conll(text: str) -> bool:
    # Rows are short, and the patterns should not search a megabyte of prose.
    lines = [line[:2000].rstrip() for line in text.split("\n") if line.strip()]
    if any(CONLL_COMMENT.match(line) or SPACED_ROW.match(line) for line in lines):
        return True
    rows = [line for line in lines if TABBED_ROW.match(line)]
    if any(row.count("\t") >= 7 for row in rows):
        return True
    # Rows that lost columns differ from a numbered list in holding one word each.
    num_content_lines = sum(line[0] != "#" for line in lines)
    one_word_rows = sum(" " not in row.split("\t")[1] for row in rows)
    return one_word_rows * 2 > num_content_lines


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
    return TOKEN.findall(unicodedata.normalize("NFC", line))


def sentence_of_words(words: list[str], source: str, line: int) -> Sentence:
    if len(words) > limits.MAX_SENTENCE_WORDS:
        raise InputError(source, line, limits.sentence_too_long())
    if max(map(len, words), default=0) > limits.MAX_WORD_CHARS:
        raise InputError(source, line, limits.WORD_TOO_LONG)
    sentence = Sentence.from_words(words)
    sentence.source, sentence.line = source, line
    return sentence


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
    """Sentences that must each be a complete labelled tree, as gold data is."""
    for sentence in read_conll(source.blocks(), source.name, bad):
        try:
            trees.check_tree(sentence)
        except InputError as error:
            bad.handle(error)
        else:
            yield sentence


def aligned(
    names: Sequence[str], parses: Sequence[Iterable[Sentence]]
) -> Iterator[tuple[Sentence, ...]]:
    """Each sentence as every parse has it. They must have the same words."""
    for number, group in enumerate(itertools.zip_longest(*parses), 1):
        if None in group:
            raise ArcbeamError(f"{names[group.index(None)]}: ends before sentence {number}")
        _check_same_words(group)
        yield group


def _check_same_words(group: Sequence[Sentence]) -> None:
    first = group[0]
    for other in (other for other in group if other.forms != first.forms):
        for word, (wanted, found) in enumerate(
            itertools.zip_longest(first.forms, other.forms, fillvalue=""), 1
        ):
            if wanted != found:
                where = f"the sentence at {first.source}:{first.line} has {quote(wanted)}"
                raise other.error(f"word {word} is {quote(found)}, but {where}", word)

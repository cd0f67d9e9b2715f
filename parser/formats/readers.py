"""The table of input formats."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from parser.base.errors import ArcbeamError, BadSentences
from parser.corpus.sentence import Sentence
from parser.formats.conllu import read_conll
from parser.formats.raw_sentences import RawSentence, cut_conll, cut_tokens
from parser.formats.sniff import CONLL_SUFFIXES, sniff_conll
from parser.formats.source import Block, Source
from parser.formats.tokenized import read_tokens

AUTO = "auto"


class Input(NamedTuple):
    """A source whose format is settled."""

    source: Source
    format: str
    blocks: Iterator[Block]
    is_guess: bool  # neither the user nor the extension named the format


class Reading(NamedTuple):
    """What a reader needs besides its input."""

    bad: BadSentences
    # Turns raw text into sentences, which takes a model.
    segment: Callable[[Input], Iterator[Sentence]] | None = None
    renumber: bool = False  # whether to drop a `sent_id` that only counts through its file


class Reader(NamedTuple):
    read: Callable[[Input, Reading], Iterator[Sentence]]
    # Finds the sentences without reading them, if the format allows that.
    cut: Callable[[Input, Reading], Iterator[RawSentence]] | None = None
    is_raw_text: bool = False


def _read_conllu(opened: Input, reading: Reading) -> Iterator[Sentence]:
    name, skipped = opened.source.name, reading.bad.count
    sentences = read_conll(opened.blocks, name, reading.bad, renumber=reading.renumber)
    if (first := next(sentences, None)) is not None:
        yield from itertools.chain([first], sentences)
    elif opened.is_guess and reading.bad.count > skipped:
        # Skipping must not make a whole text vanish because its format was guessed wrongly.
        cause = "looks like CoNLL-U, but no sentence of it is valid"
        raise ArcbeamError(f"{name}: {cause}; for prose, pass --input_format=text")


def _cut_conllu(opened: Input, reading: Reading) -> Iterator[RawSentence]:
    return cut_conll(opened.blocks, opened.source.name, reading.renumber)


def _read_tokens(opened: Input, reading: Reading) -> Iterator[Sentence]:
    return read_tokens(opened.blocks, opened.source.name, reading.bad)


def _cut_tokens(opened: Input, reading: Reading) -> Iterator[RawSentence]:
    return cut_tokens(opened.blocks, opened.source.name)


def _read_text(opened: Input, reading: Reading) -> Iterator[Sentence]:
    if reading.segment is None:
        raise ArcbeamError(f"--input_format={opened.format} needs a --model to tokenise with")
    return reading.segment(opened)


READERS = {
    "conllu": Reader(_read_conllu, _cut_conllu),
    "tokens": Reader(_read_tokens, _cut_tokens),
    "text": Reader(_read_text, is_raw_text=True),
}
INPUT_FORMATS = (AUTO, *READERS)


def open_input(source: Source, input_format: str = AUTO, *, prose: str = "text") -> Input:
    """Settles the format. With `auto`, input that is not CoNLL gets the format `prose`."""
    if input_format != AUTO:
        return Input(source, input_format, source.blocks(), is_guess=False)
    if source.suffix in CONLL_SUFFIXES:
        return Input(source, "conllu", source.blocks(), is_guess=False)
    is_conll, blocks = sniff_conll(source)
    return Input(source, "conllu" if is_conll else prose, blocks, is_guess=True)


def read_input(opened: Input, reading: Reading) -> Iterator[Sentence]:
    return READERS[opened.format].read(opened, reading)

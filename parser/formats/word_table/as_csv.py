"""Writes the word table as CSV, in which no cell runs as a spreadsheet's formula."""

import re
from collections.abc import Iterable, Sequence
from typing import IO

from parser.corpus.document import as_text
from parser.corpus.sentence import Sentence
from parser.formats.word_table.columns import Layout, sentence_of_each_word, word_table

# Spreadsheets skip white space before a formula, and East Asian ones accept full-width signs.
FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@－＋＝＠]")
NEEDS_QUOTES = re.compile('[,"\\r\\n]')
HARMLESS = re.compile(r"(?s).|-+|\++|[-+][.,]?[0-9][0-9.,]*+(?:[eE][-+]?[0-9]+)?%?")


def encode_csv(sentences: Sequence[Sentence], layout: Layout) -> bytes:
    """Returns a whole table, whose header is its first line.

    Each distinct value is quoted once. `csv.writer` would scan a sentence again for each word.
    """
    columns, owners = word_table(sentences, layout), sentence_of_each_word(sentences).tolist()
    cells: list[Iterable[str]] = []
    for column in columns:
        values = list(map(as_text, column.values)) if column.is_per_sentence else column.values
        written = list(map({value: _cell(value) for value in set(values)}.__getitem__, values))
        cells.append(map(written.__getitem__, owners) if column.is_per_sentence else written)
    header = ",".join(_cell(column.name) for column in columns)
    return "\n".join([header, *map(",".join, zip(*cells)), ""]).encode()


def write_csv(tables: Iterable[bytes], file: IO[bytes]) -> None:
    for number, table in enumerate(tables):
        file.write(table.partition(b"\n")[2] if number else table)


def _cell(value: str | float | None) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if FORMULA.match(value) and not HARMLESS.fullmatch(value):
        value = f"'{value}"
    return '"' + value.replace('"', '""') + '"' if NEEDS_QUOTES.search(value) else value

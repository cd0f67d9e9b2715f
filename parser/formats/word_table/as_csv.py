"""Writes the word table as CSV, in which no cell runs as a spreadsheet's formula."""

import csv
import re
import types
from collections.abc import Iterable, Sequence
from typing import IO, Any

from parser.corpus.document import as_text
from parser.corpus.sentence import Sentence
from parser.formats.word_table.columns import Layout, sentence_of_each_word, word_table

# Spreadsheets skip white space before a formula, and East Asian ones accept full-width signs.
FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@－＋＝＠]")
HARMLESS = re.compile(r"(?s).|-+|\++|[-+][.,]?[0-9][0-9.,]*+(?:[eE][-+]?[0-9]+)?%?")


def encode_csv(sentences: Sequence[Sentence], layout: Layout) -> bytes:
    """Returns a whole table, whose header is its first line."""
    columns, owners = word_table(sentences, layout), sentence_of_each_word(sentences).tolist()
    cells: list[Iterable[Any]] = []
    for _, kind, values, is_per_sentence in columns:
        if is_per_sentence:
            cells.append(map([_inert(as_text(value)) for value in values].__getitem__, owners))
        elif kind is str:
            cells.append(map({value: _inert(value) for value in set(values)}.__getitem__, values))
        else:
            cells.append(values)
    # The writer quotes a lone CR only if its rows end in one, so we change their ends afterwards.
    lines: list[str] = []
    writer = csv.writer(types.SimpleNamespace(write=lines.append), lineterminator="\r\n")
    writer.writerow(_inert(column.name) for column in columns)
    writer.writerows(zip(*cells))
    return "".join([f"{line[:-2]}\n" for line in lines]).encode()


def write_csv(tables: Iterable[bytes], file: IO[bytes]) -> None:
    for number, table in enumerate(tables):
        file.write(table.partition(b"\n")[2] if number else table)


def _inert(cell: str | None) -> str | None:
    return f"'{cell}" if cell and FORMULA.match(cell) and not HARMLESS.fullmatch(cell) else cell

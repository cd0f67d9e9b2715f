"""Converts the rows of CoNLL-U Plus to the usual ten columns, and back."""

from collections.abc import Iterable, Mapping, Sequence

from parser.base.errors import InputError, plural
from parser.corpus.sentence import COLUMNS, EMPTY, Columns, Sentence, comment_key

KEY = "global.columns"


def declared_in(lines: Sequence[str], source: str, first_line: int) -> Columns | None:
    """Returns the columns that a sentence's comments name, for it and those after it."""
    for number, line in enumerate(lines, first_line):
        if line[0] != "#":
            break
        if comment_key(line) == KEY:
            written = line.partition("=")[2].split()
            names = tuple(n.upper() if n.upper() in COLUMNS else n for n in written)
            if "FORM" not in names or len(set(names)) < len(names):
                raise InputError(source, number, f"{KEY} must name FORM, and no column twice")
            return names
    return None


def to_usual(
    rows: Sequence[str], columns: Columns, source: str, first_line: int
) -> tuple[list[str], dict[str, dict[str, str]]]:
    """Returns the rows in ten columns, and their other cells by ID and column."""
    usual, others = [], {}
    for place, row in enumerate(rows):
        values = row.split("\t")
        if len(values) != len(columns):
            cause = f"{plural(len(values), 'column')} where {KEY} names {len(columns)}"
            raise InputError(source, first_line + place, f"{cause}, split by tabs")
        cells = {"ID": str(place + 1)} | dict(zip(columns, values))
        identifier = cells["ID"].strip(" ")
        usual.append("\t".join(cells.pop(name, EMPTY) for name in COLUMNS))
        others[identifier] = cells
    return usual, others


def from_usual(row: str, columns: Columns, others: Mapping[str, Mapping[str, str]]) -> str:
    cells = dict(zip(COLUMNS, row.split("\t")))
    cells |= others.get(cells["ID"], {})
    return "\t".join(cells.get(name, EMPTY) for name in columns)


def widened(columns: Columns, needed: Iterable[str]) -> Columns:
    """Appends those of the `needed` columns that are missing."""
    return columns + tuple(name for name in needed if name not in columns)


def make_usual(sentence: Sentence) -> None:
    sentence.columns, sentence.other_cells = COLUMNS, {}
    sentence.drop_comments(KEY)


def declare(sentences: Iterable[Sentence], previous: Columns) -> Columns:
    """Names the columns wherever they change, even if the sentence that did so was skipped.

    Returns the last sentence's columns.
    """
    for sentence in sentences:
        if sentence.columns != previous or sentence.columns != COLUMNS:
            sentence.drop_comments(KEY)
        if sentence.columns != previous:
            sentence.comments.insert(0, f"# {KEY} = {' '.join(sentence.columns)}")
            previous = sentence.columns
    return previous

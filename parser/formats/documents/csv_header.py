"""Finds a table's delimiter and its header, which may stand below a title or notes."""

import functools
import itertools
import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass

from parser.base.limits import MAX_DOCUMENT_CHARS
from parser.base.pauses import PAUSE, Pause, without_pauses
from parser.formats.documents.csv_records import NEVER_CLOSED, Line, read_records
from parser.formats.documents.rows import TEXT_NAME, Wanted, distinct

DELIMITERS = ",;\t|"
NO_DELIMITER = "\U0010fffe"  # for a table of one column; it is no character of Unicode
# Of the lines that are not blank: how many can be above the header, and how many are looked at.
MAX_TITLE_LINES, HEAD_LINES = 50, 200
LINE = operator.attrgetter("line")

Head = list[Line | Pause]


@dataclass
class Header:
    line: int
    cells: list[str]
    delimiter: str

    @functools.cached_property
    def names(self) -> list[str]:
        filled = [number for number, cell in enumerate(self.cells, 1) if cell.strip()]
        return distinct(self.cells[: filled[-1]])

    @property
    def is_spaced(self) -> bool:
        """Whether a space follows each delimiter, and so belongs to no cell."""
        return len(self.cells) > 1 and all(cell.startswith(" ") for cell in self.cells[1:])

    def fits(self, cells: list[str]) -> bool:
        """Empty cells may follow the last column."""
        width = len(self.names)
        return len(cells) == width or (len(cells) > width and not "".join(cells[width:]).strip())


def read_head(lines: Iterator[Line | Pause], wanted: Wanted) -> tuple[Head, Header | None]:
    """Reads the first lines, or fewer if a pipe falls silent after a header."""
    head, filled, size = Head(), 0, 0
    for item in lines:
        head.append(item)
        if item is PAUSE:
            header = _find(head, wanted)
            if header and (len(header.names) > 1 or wanted.text_candidates(header.names)):
                return head, header
        else:
            filled, size = filled + bool(item[1].strip()), size + len(item[1])
            if filled >= HEAD_LINES or size > MAX_DOCUMENT_CHARS:
                break
    return head, _find(head, wanted)


def _find(head: Head, wanted: Wanted) -> Header | None:
    """Returns the header that has a text column or, failing that, the likeliest one to list."""

    def has_text(header: Header) -> bool:
        return bool(wanted.text_candidates(header.names))

    # For each delimiter, the first row that most of the rows below it fit.
    fitting: list[tuple[float, Header]] = []
    # Rows that name a text column. Faulty rows below one must not hide it.
    naming: list[Header] = []
    for delimiter in DELIMITERS:
        rows = _rows(head, delimiter)
        share, first = _first_fitting(rows)
        fitting += [(share, first)] if first else []
        last_line = first.line if first and wanted.text is None else math.inf
        above = (row for row in rows[:MAX_TITLE_LINES] if row.line <= last_line)
        naming += [row for row in above if len(row.names) > 1 and has_text(row)]
    fitting.sort(key=lambda pair: -len(pair[1].names))
    single = _rows(head, NO_DELIMITER)[:MAX_TITLE_LINES]
    # Prose has any number of commas in a line. Above rows of one length, `Feedback` is a title.
    is_table = any(share == 1 for share, _ in fitting)
    sure = Wanted(wanted.text or TEXT_NAME) if is_table else wanted
    naming += [row for row in single if sure.text_candidates(row.names)]
    choices = itertools.chain(
        (header for share, header in fitting if share and has_text(header)),
        sorted(naming, key=LINE),
        sorted((header for _, header in fitting), key=LINE),
        single,
    )
    return next(choices, None)


def _rows(head: Head, delimiter: str) -> list[Header]:
    """Stops at an open quote, since the head may end inside a cell of many lines."""
    records = without_pauses(read_records(iter(head), delimiter))
    whole = itertools.takewhile(lambda record: record.fault != NEVER_CLOSED, records)
    return [Header(record.line, record.cells, delimiter) for record in whole if not record.fault]


def _first_fitting(rows: list[Header]) -> tuple[float, Header | None]:
    """Also returns the share of the rows below that fit it. One row alone counts as half."""
    for place, row in enumerate(rows[:MAX_TITLE_LINES], 1):
        if len(row.cells) > 1 and not row.cells[0].startswith("# "):
            fits = [len(other.cells) > 1 and row.fits(other.cells) for other in rows[place:]]
            if 2 * sum(fits) >= len(fits):
                return sum(fits) / max(len(fits), 2), row
    return 0, None

"""Splits the lines of a CSV or TSV into records, with Python's `csv`."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from parser.base.limits import MAX_DOCUMENT_CHARS
from parser.base.pauses import PAUSE, Pause, without_pauses
from parser.formats.blocks import BYTE_ORDER_MARK, Block

QUOTING = 'put such a cell in quotes, and write a " inside it as ""'
NEVER_CLOSED = f"a cell opens with a quote that is never closed; {QUOTING}"
CLOSED_EARLY = f"a cell opens with a quote, and does not end at the next one; {QUOTING}"

Line = tuple[int, str]


class Record(NamedTuple):
    line: int
    cells: list[str]
    fault: str = ""


def verbatim_lines(blocks: Iterable[Block]) -> Iterator[Line]:
    """They keep their ends, so that offsets index a cell as other programs read it."""
    for block in blocks:
        for number, text in enumerate(io.StringIO(block.text, newline=""), block.line):
            yield number, text.removeprefix(BYTE_ORDER_MARK)


def read_records(
    lines: Iterator[Line | Pause], delimiter: str, *, is_spaced: bool = False, width: int = 0
) -> Iterator[Record | Pause]:
    """Skips empty rows. After a fault in the quotes, it goes on with the very next line."""
    unread, taken = deque[Line](), list[Line]()

    def feed() -> Iterator[str]:
        """Yields the lines of one record, for as long as the reader asks."""
        size = 0
        while line := (unread.popleft() if unread else next(without_pauses(lines), None)):
            taken.append(line)
            if (size := size + len(line[1])) > MAX_DOCUMENT_CHARS:
                raise OverflowError
            yield line[1]

    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARS))
    dialect = csv.reader((), delimiter=delimiter, skipinitialspace=is_spaced, strict=True).dialect
    while item := (unread.popleft() if unread else next(lines, None)):
        if item is PAUSE:
            yield item
            continue
        unread.appendleft(item)
        taken.clear()
        cells, fault = list[str](), ""
        try:
            cells = next(csv.reader(feed(), dialect))
        except OverflowError:
            limit = f"the limit of {MAX_DOCUMENT_CHARS:,} characters"
            fault = f"the row is longer than {limit}; is a closing quote missing?"
        except csv.Error as error:
            fault = NEVER_CLOSED if "end of data" in str(error) else CLOSED_EARLY
        # Many programs write TSV without any quoting, so a quote may just be part of the text.
        doubtful = taken[:1] if fault else taken if len(taken) > 1 else []
        widths = {text.count("\t") + 1 for _, text in doubtful}
        is_unquoted = delimiter == "\t" and widths == {width}
        if fault or is_unquoted:
            unread.extendleft(reversed(taken[1:]))
        if is_unquoted:
            cells, fault = item[1].rstrip("\r\n").split("\t"), ""
        if fault or any(map(str.strip, cells)):
            yield Record(item[0], cells, fault)

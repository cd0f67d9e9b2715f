"""Reads CSV and TSV, as spreadsheets and programs save them."""

import itertools
from collections.abc import Iterator

from parser.base.errors import BadSentences, InputError, plural
from parser.base.pauses import PAUSE, Pause, between_pauses, without_pauses
from parser.formats.blocks import Blocks
from parser.formats.documents.csv_header import DELIMITERS, read_head
from parser.formats.documents.csv_records import Record, read_records, verbatim_lines
from parser.formats.documents.raw_document import RawDocument
from parser.formats.documents.rows import ColumnTypes, Rows, Wanted
from parser.formats.source import Source


class DelimitedTable:
    """The constructor reads as far as the header."""

    def __init__(self, source: Source, blocks: Blocks, wanted: Wanted) -> None:
        lines = between_pauses(verbatim_lines, blocks)
        head, header = read_head(lines, wanted)
        self._rows = header and Rows(header.names, wanted, source, header.line)
        if header:
            below = (item for item in head if item is PAUSE or item[0] >= header.line)
            self._header, self._lines = header, itertools.chain(below, lines)
        elif any(text.strip(f' {DELIMITERS}"\r\n') for _, text in without_pauses(head)):
            raise InputError(source.name, 1, "no row can be read as the header of a table")

    def columns(self) -> ColumnTypes:
        return dict.fromkeys(self._rows.metadata_names, str) if self._rows else {}

    def documents(self, bad: BadSentences) -> Iterator[RawDocument | Pause]:
        if not (rows := self._rows):
            return
        header, numbers = self._header, itertools.count(1)
        records = read_records(
            self._lines, header.delimiter, is_spaced=header.is_spaced, width=len(header.cells)
        )
        for record in records:
            if record is PAUSE:
                yield record
            elif record.fault or not header.fits(record.cells):
                next(numbers)
                cause = record.fault or self._misfit(record.cells)
                bad.handle(InputError(rows.source.name, record.line, cause), "row")
            elif not self._is_header(record):
                row = dict(zip(header.names, record.cells))
                yield rows.document(row, record.line, next(numbers))

    def _is_header(self, record: Record) -> bool:
        """The header stands again where files were concatenated."""
        header = self._header
        return record.line == header.line or (
            len(header.names) > 1 and record.cells == header.cells
        )

    def _misfit(self, cells: list[str]) -> str:
        width = len(self._header.names)
        suspect = "a line break" if len(cells) < width else repr(self._header.delimiter)
        counts = f"the row has {plural(len(cells), 'cell')}, and the header {width}"
        return f"{counts}; if a cell holds {suspect}, put it in quotes"

"""Reads Parquet, a batch of rows at a time. A row's number stands for its line."""

import contextlib
import io
import shutil
import tempfile
from collections.abc import Iterator
from typing import Any

from parser.base.errors import BadSentences, InputError
from parser.base.extras import import_extra
from parser.formats.blocks import Blocks
from parser.formats.documents.raw_document import RawDocument
from parser.formats.documents.rows import ColumnTypes, Rows, Wanted, distinct
from parser.formats.source import ReadError, Source

BATCH_ROWS, BUFFER_BYTES = 1024, 1 << 20


def import_pyarrow() -> Any:
    import_extra("pyarrow.parquet", "tables")
    return import_extra("pyarrow", "tables")


class ParquetTable:
    def __init__(self, source: Source, _: Blocks, wanted: Wanted) -> None:
        self._source, self._wanted, self._row = source, wanted, 1

    def columns(self) -> ColumnTypes:
        with self._open() as (file, names, rows):
            types = dict(zip(names, file.schema_arrow.types))
            return {name: _type_of(types[name]) for name in rows.metadata_names}

    def documents(self, bad: BadSentences) -> Iterator[RawDocument]:
        with self._open() as (file, names, rows):
            size = self._source.size
            for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
                for cells in zip(*(column.to_pylist() for column in batch.columns)):
                    try:
                        yield rows.document(dict(zip(names, cells)), self._row, self._row)
                    except InputError as error:
                        bad.handle(error, "row")
                    self._row += 1
                self._source.bytes_read = size * (self._row - 1) // file.metadata.num_rows

    @contextlib.contextmanager
    def _open(self) -> Iterator[tuple[Any, list[str], Rows]]:
        parquet = import_pyarrow().parquet
        try:
            with self._source.binary() as stream, contextlib.ExitStack() as stack:
                if not (isinstance(getattr(stream, "raw", None), io.FileIO) and stream.seekable()):
                    # Parquet is read from its end, which a pipe or a decompressor cannot do.
                    spool = stack.enter_context(tempfile.TemporaryFile())
                    shutil.copyfileobj(stream, spool)
                    stream = spool
                file = parquet.ParquetFile(stream, buffer_size=BUFFER_BYTES, pre_buffer=False)
                names = distinct(file.schema_arrow.names)
                yield file, names, Rows(names, self._wanted, self._source, 1)
        except ReadError as error:
            raise InputError(self._source.name, self._row, str(error)) from None


def _type_of(arrow_type: Any) -> Any:
    """Numbers, times and decimals keep their kind. All else is written as text."""
    types = import_pyarrow().types
    if types.is_dictionary(arrow_type):
        return _type_of(arrow_type.value_type)
    if types.is_temporal(arrow_type) or types.is_decimal(arrow_type) or types.is_uint64(arrow_type):
        return arrow_type
    kinds = {
        bool: types.is_boolean,
        int: types.is_integer,
        float: types.is_floating,
        None: types.is_null,
    }
    return next((kind for kind, matches in kinds.items() if matches(arrow_type)), str)

"""Writes the word table as Parquet."""

import contextlib
from collections.abc import Iterable, Sequence
from typing import IO, Any

from parser.corpus.document import as_text
from parser.corpus.sentence import Sentence
from parser.formats.documents.parquet import import_pyarrow
from parser.formats.word_table.columns import Column, Layout, sentence_of_each_word, word_table


def encode_arrow(sentences: Sequence[Sentence], layout: Layout) -> bytes:
    """Returns a whole table as an Arrow stream, which costs nothing to read again."""
    pyarrow = import_pyarrow()
    columns, owners = word_table(sentences, layout), sentence_of_each_word(sentences)
    arrays = [_array(c).take(owners) if c.is_per_sentence else _array(c) for c in columns]
    batch = pyarrow.record_batch(arrays, [column.name for column in columns])
    sink = pyarrow.BufferOutputStream()
    with pyarrow.ipc.new_stream(sink, batch.schema) as stream:
        stream.write_batch(batch)
    return sink.getvalue().to_pybytes()


def write_parquet(tables: Iterable[bytes], file: IO[bytes]) -> None:
    """Each table becomes a row group."""
    pyarrow, writer = import_pyarrow(), None
    with contextlib.ExitStack() as stack:
        for data in tables:
            table = pyarrow.ipc.open_stream(data).read_all()
            writer = writer or stack.enter_context(
                pyarrow.parquet.ParquetWriter(file, table.schema, store_schema=False)
            )
            writer.write_table(table)


def _array(column: Column) -> Any:
    pyarrow, (_, kind, values, is_per_sentence) = import_pyarrow(), column
    if is_per_sentence and kind is str:
        values = list(map(as_text, values))
    elif is_per_sentence and kind is float:
        values = [None if value is None else float(value) for value in values]
    # A long cell, repeated for each word, can pass the 2 GB of a plain string column.
    known = {str: "large_string", int: "int64", float: "float64", bool: "bool"}
    return pyarrow.array(values, known.get(kind, kind))

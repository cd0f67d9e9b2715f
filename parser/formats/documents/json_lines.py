"""Reads JSON Lines: one object a line. The first one's keys settle the text and id columns."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from parser.base.arguments import describe
from parser.base.errors import BadSentences, InputError
from parser.base.pauses import PAUSE, Pause, between_pauses, without_pauses
from parser.formats.blocks import Blocks, numbered_lines
from parser.formats.documents.raw_document import RawDocument
from parser.formats.documents.rows import ColumnTypes, Rows, Wanted, common_type
from parser.formats.source import Source

# Half of an emoji is what remains where a program has cut a string. UTF-8 cannot hold it.
SURROGATE, ESCAPED_SURROGATE = re.compile("[\ud800-\udfff]"), re.compile(r"\\u[dD][89a-fA-F]")
ADVICE = "JSON Lines has one whole object a line, and jq -c '.[]' makes that of an array"
MAX_DEPTH = 100
DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


class JsonLinesTable:
    def __init__(self, source: Source, blocks: Blocks, wanted: Wanted) -> None:
        self._source, self._wanted = source, wanted
        self._lines = between_pauses(lambda part: numbered_lines(map(source.clean, part)), blocks)

    def columns(self) -> ColumnTypes:
        """Reads the whole file, since any row may bring a new key."""
        types: ColumnTypes = {}
        for raw in without_pauses(self.documents(_Ignored())):
            for name, value in raw.document.metadata.items():
                types[name] = common_type(types.get(name), _type_of(value))
        return types

    def documents(self, bad: BadSentences) -> Iterator[RawDocument | Pause]:
        rows, numbers = None, itertools.count(1)
        for item in self._lines:
            if item is PAUSE:
                yield item
            elif item[1].strip():
                (line, text), number, row = item, next(numbers), None
                try:
                    row = _object_in(text, self._source.name, line)
                    rows = rows or Rows(list(row), self._wanted, self._source, line)
                    yield rows.document(row, line, number)
                except InputError as error:
                    if row and rows is None:  # skipping cannot find the text column
                        raise
                    bad.handle(error, "row")


class _Ignored(BadSentences):
    def handle(self, error: InputError, unit: str = "sentence") -> None:
        """The parse itself will meet the same row."""


def _object_in(text: str, source: str, line: int) -> dict[str, Any]:
    try:
        row = DECODER.decode(text)
        if text.count("[") + text.count("{") > MAX_DEPTH and _is_too_deep(row):
            raise RecursionError
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at').lower()}"
        raise InputError(source, line, f"{cause}; {ADVICE}") from None
    except RecursionError:
        raise InputError(source, line, f"the row nests more than {MAX_DEPTH} deep") from None
    except ValueError:
        raise InputError(source, line, "a number has thousands of digits") from None
    if not isinstance(row, dict):
        raise InputError(source, line, f"the row is {describe(row)}; {ADVICE}")
    if ESCAPED_SURROGATE.search(text):
        row = DECODER.decode(SURROGATE.sub("\ufffd", json.dumps(row, ensure_ascii=False)))
    return row


def _is_too_deep(row: Any) -> bool:
    level = [row]
    for _ in range(MAX_DEPTH):
        lists = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        )
        level = list(itertools.chain.from_iterable(lists))
    return bool(level)


def _type_of(value: Any) -> type | None:
    if value is None:
        return None
    is_number = isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63)
    return type(value) if is_number else str

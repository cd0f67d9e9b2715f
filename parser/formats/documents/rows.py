"""Makes documents of a table's rows: one column is the text, one the id, the rest metadata."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from parser.base.arguments import describe
from parser.base.errors import BadSentences, InputError, quote
from parser.base.pauses import Pause
from parser.corpus.document import Document, as_text
from parser.formats.documents.raw_document import RawDocument
from parser.formats.source import Source

# The type of each metadata column: bool, int, float, str, a type of Arrow, or None if not known.
ColumnTypes = dict[str, Any]

# Names are compared in lower case, without spaces and punctuation.
TEXT_NAME = "text"
OTHER_TEXT_NAMES = frozenset(
    """abstract article body comment comments commenttext content contents description document
    feedback fulltext message paragraph post response review reviewbody reviews reviewtext sentence
    sentences texts tweet tweettext utterance""".split()
)
ID_NAMES = ("docid", "documentid", "id", "textid")
MAX_LISTED = 30
NAME_THE_TEXT = "pass --text_column=NAME"


class Wanted(NamedTuple):
    """The columns that the user has named."""

    text: str | None = None
    id: str | None = None

    def text_candidates(self, names: Collection[str]) -> list[str]:
        if self.text is not None:
            return _named(self.text, names)
        return _named(TEXT_NAME, names) or [n for n in names if _key(n) in OTHER_TEXT_NAMES]

    def id_candidates(self, names: Collection[str], text: str) -> Iterator[str]:
        """The likeliest comes first."""
        usual = *ID_NAMES, f"{_key(text).removesuffix(TEXT_NAME)}id"
        for name in usual if self.id is None else [self.id]:
            yield from _named(name, names)


class Rows:
    """The constructor picks the columns, and raises an InputError at `line` if it cannot."""

    def __init__(self, names: Sequence[str], wanted: Wanted, source: Source, line: int) -> None:
        self.source = source

        def fault(cause: str) -> InputError:
            listed = ", ".join(map(quote, names[:MAX_LISTED])) + " ..." * (len(names) > MAX_LISTED)
            return InputError(source.name, line, f"{cause}; the columns are {listed or 'none'}")

        texts = wanted.text_candidates(names)
        if len(texts) > 1:
            raise fault(f"{' or '.join(map(quote, texts))} could be the text, so {NAME_THE_TEXT}")
        if not texts and wanted.text is None:
            raise fault(f"no column has a usual name for text, so {NAME_THE_TEXT}")
        if not texts:
            raise fault(f"--text_column: there is no column {wanted.text!r}")
        (self.text,) = texts
        others = [name for name in names if name != self.text]
        self.id = next(wanted.id_candidates(others, self.text), None)
        if self.id is None and wanted.id is not None:
            raise fault(f"--id_column: there is no column {wanted.id!r} beside the text")
        self.metadata_names = [name for name in others if name != self.id]

    def document(self, row: dict[str, Any], line: int, number: int) -> RawDocument:
        """Takes the text and the id out of `row`, which becomes the metadata.

        A row without an id is named by its `number`.
        """
        if self.text not in row:
            raise InputError(self.source.name, line, f"the row has no {quote(self.text)}")
        text, own_id = row.pop(self.text), row.pop(self.id, None) if self.id else None
        if not isinstance(text, str | None):
            cause = f"{quote(self.text)} holds {describe(text)}, which is no text"
            raise InputError(self.source.name, line, cause)
        if not as_text(own_id):
            name = self.source.document_id
            own_id = f"{name}#{number}" if name else str(number)
        return RawDocument(Document(text or "", own_id, row), self.source.name, line)


class Table(Protocol):
    """Each format's class is made from a source, its verbatim blocks and a `Wanted`."""

    def columns(self) -> ColumnTypes:
        """Returns the metadata's columns. It may use the table up."""

    def documents(self, bad: BadSentences) -> Iterator[RawDocument | Pause]: ...


def distinct(names: Sequence[str]) -> list[str]:
    """Names a column that has no name by its number, and numbers the repeats of a name."""
    found: dict[str, None] = {}
    for number, written in enumerate(names, 1):
        name = " ".join(written.split()) or f"column_{number}"
        while name in found:
            name += " (2)"
        found[name] = None
    return list(found)


def common_type(first: Any, second: Any) -> Any:
    if first is None or second is None:
        return second if first is None else first
    both = {first, second}
    return first if len(both) == 1 else float if both == {int, float} else str


def _named(name: str, names: Collection[str]) -> list[str]:
    """The exact spelling wins."""
    return [name] if name in names else [n for n in names if _key(n) == _key(name) != ""]


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())

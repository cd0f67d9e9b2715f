"""A document, and the comments by which CoNLL-U carries its id and metadata."""

import datetime
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from parser.corpus.escapes import UNSAFE_IN_COMMENT, escape
from parser.corpus.nfc import nfc

if TYPE_CHECKING:
    from parser.corpus.sentence import Sentence

METADATA = "meta::"


@dataclass(slots=True)
class Document:
    """One text, such as a row of a table or a file. `Sentence.span` indexes `text`."""

    text: str
    id: Any = None
    metadata: dict[str, Any] = field(default_factory=dict)
    sentences: list["Sentence"] = field(default_factory=list)


class Place(NamedTuple):
    """Where a sentence stands in its document. Paragraphs and sentences count from 1."""

    document: Document  # without its sentences, which are streamed
    paragraph: int
    sentence: int
    # Of a row, a page or a file in a folder: its number in the run. See `identify`.
    document_number: int = 0
    is_last: bool = False  # known only for raw text


def gather(sentences: Iterable["Sentence"]) -> Iterator[Document]:
    """Groups sentences by their places, and yields each document as soon as it is complete."""
    current, found = Document(""), None
    for sentence in sentences:
        place = sentence.place
        assert place
        if found and place.document is not current:
            yield found
            found = None
        current = place.document
        found = found or Document(current.text, current.id, current.metadata)
        if sentence.forms:
            found.sentences.append(sentence)
        if place.is_last:
            yield found
            found = None
    if found:
        yield found


def opening_comments(document: Document) -> list[str]:
    name = as_text(document.id)
    comments = [f"# newdoc id = {_escape(name)}" if name else "# newdoc"]
    for key, value in document.metadata.items():
        if text := as_text(value):
            name = _escape(str(key)).replace("=", r"\u003D")
            comments.append(f"# {METADATA}{name} = {_escape(text)}")
    return comments


def as_json(value: Any) -> Any:
    """Returns an id or a metadata value in the types of JSON."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value.hex() if isinstance(value, bytes) else str(value)


def as_text(value: Any) -> str | None:
    """Returns an id or a metadata value as a cell holds it."""
    if type(value) in (str, int):
        return str(value)
    value = as_json(value)
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)


def _escape(text: str) -> str:
    return nfc(escape(text, UNSAFE_IN_COMMENT))

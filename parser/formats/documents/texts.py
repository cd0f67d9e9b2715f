"""Reads the texts that a Python caller passes: strings, missing values or `Document`s."""

import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from parser.base.arguments import describe, is_list_like
from parser.base.errors import ArcbeamError, BadSentences, InputError
from parser.corpus.document import Document
from parser.formats.documents.raw_document import RawDocument

NAME = "<texts>"


def read_texts(
    texts: Any, bad: BadSentences, strip_markup: Callable[[str], str] | None
) -> Iterator[RawDocument]:
    """Checks `texts` at once, and then yields one document for each, even for one that is skipped.

    A text's id is its label in a Series, and else its position.
    """
    if not is_list_like(texts) or getattr(texts, "ndim", 1) != 1 or hasattr(texts, "columns"):
        advice = 'pass a list of strings, or one column of a table, as frame["text"]'
        raise ArcbeamError(f"{describe(texts)} is no list of texts; {advice}")
    is_series = hasattr(texts, "index") and hasattr(texts, "items")

    def documents() -> Iterator[RawDocument]:
        for number, (label, item) in enumerate(texts.items() if is_series else enumerate(texts), 1):
            given = item if isinstance(item, Document) else Document(item)
            text: Any = given.text
            if not isinstance(text, str) and not _is_missing(text):
                cause = f"text {number} is {describe(text)}, and not a string"
                bad.handle(InputError(NAME, number, cause), "text")
            own_id = label if given.id is None else given.id
            document = Document(
                str(text) if isinstance(text, str) else "", own_id, {**given.metadata}
            )
            yield RawDocument(document, NAME, number, strip_markup=strip_markup)

    return documents()


def _is_missing(value: Any) -> bool:
    if value is None or isinstance(value, float | np.floating):
        return value is None or math.isnan(value)
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)

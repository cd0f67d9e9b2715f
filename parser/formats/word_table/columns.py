"""The columns of the word table. Their names are those of R's udpipe wherever it has one."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from parser.corpus.document import Document, Place
from parser.corpus.sentence import EMPTY, Sentence, column, lengths_of


class Layout(NamedTuple):
    """The columns that a table has beside those of every table."""

    has_confidence: bool = False
    has_rank: bool = False
    metadata: Mapping[str, Any] = {}  # as `ColumnTypes`


class Column(NamedTuple):
    name: str
    type: Any
    values: Sequence[Any]  # None for no value
    is_per_sentence: bool = False  # if so, each value stands for all the words of its sentence


def word_table(
    sentences: Sequence[Sentence], layout: Layout, documents: Sequence[Document] | None = None
) -> list[Column]:
    """The sentences must have places. `documents` has one for each, to use instead of its own."""
    places = [cast(Place, sentence.place) for sentence in sentences]
    documents = [place.document for place in places] if documents is None else documents
    columns = [
        Column("doc_id", str, [document.id for document in documents], True),
        Column("paragraph_id", int, [place.paragraph for place in places], True),
        Column("sentence_id", int, [place.sentence for place in places], True),
        Column("sent_id", str, [sentence.comment("sent_id") for sentence in sentences], True),
        Column("sentence", str, [sentence.text for sentence in sentences], True),
        *_word_columns(sentences),
    ]
    if layout.has_confidence:
        words = list(itertools.chain.from_iterable(sentences))
        columns.append(Column("confidence", float, [word.confidence for word in words]))
        columns.append(Column("head_confidence", float, [word.head_confidence for word in words]))
    if layout.has_rank:
        columns.append(Column("rank", int, [sentence.rank for sentence in sentences], True))
        columns.append(Column("score", float, [sentence.score for sentence in sentences], True))
    # SQL and spreadsheets ignore a name's case.
    taken = {column.name for column in columns}
    for key, kind in layout.metadata.items():
        name = " ".join(str(key).split())
        while not name or name.casefold() in taken:
            name = f"meta_{name}"
        taken.add(name.casefold())
        columns.append(Column(name, kind or str, [d.metadata.get(key) for d in documents], True))
    return columns


def sentence_of_each_word(sentences: Sequence[Sentence]) -> np.ndarray:
    return np.arange(len(sentences)).repeat(lengths_of(sentences))


def _word_columns(sentences: Sequence[Sentence]) -> Iterator[Column]:
    def cells(name: str) -> list[str | None]:
        return [None if value == EMPTY else value for value in column(sentences, name)]

    starts, ends = list[int | None](), list[int | None]()
    for sentence in sentences:
        for found, own in zip((starts, ends), sentence.word_offsets()):
            found += own or [None] * len(sentence)
    forms, heads, upos = column(sentences, "forms"), column(sentences, "heads"), cells("upos")
    # The lemma `_` is a value only where the word is one.
    lemmas = [
        form if form == EMPTY and not lemma else lemma
        for form, lemma in zip(forms, cells("lemmas"))
    ]
    lengths = lengths_of(sentences)
    firsts = (lengths.cumsum() - lengths).repeat(lengths)
    yield Column("start", int, starts)
    yield Column("end", int, ends)
    yield Column("token_id", int, (np.arange(len(forms)) - firsts + 1).tolist())
    yield Column("token", str, forms)
    yield Column("lemma", str, lemmas)
    yield Column("upos", str, upos)
    yield from (Column(name, str, cells(name)) for name in ("xpos", "feats"))
    yield Column("head_token_id", int, heads)
    yield Column("dep_rel", str, cells("deprels"))
    yield from (Column(name, str, cells(name)) for name in ("deps", "misc"))
    sizes = lengths.repeat(lengths).tolist()
    parents = [
        first + head - 1 if head and head <= size else -1
        for first, head, size in zip(firsts.tolist(), heads, sizes)
    ]
    for name, values in {"token": forms, "lemma": lemmas, "upos": upos}.items():
        yield Column(f"{name}_parent", str, list(map([*values, None].__getitem__, parents)))

"""`to_dataframe`: the word table in pandas."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from parser.base.arguments import describe, is_list_like
from parser.base.errors import ArcbeamError
from parser.base.extras import import_extra
from parser.corpus.document import Document
from parser.corpus.sentence import Sentence
from parser.formats.documents.places import placed
from parser.formats.word_table.columns import Column, Layout, sentence_of_each_word, word_table


def to_dataframe(documents: Iterable[Document | Sentence] | Document | Sentence) -> Any:
    """Returns a data frame with a row for each word of the documents, or of the sentences."""
    pandas = import_extra("pandas", "tables")
    if isinstance(documents, Document | Sentence):
        documents = [documents]
    if not is_list_like(documents):
        raise _not_parsed(documents)
    pairs = list(_sentences(documents))
    sentences, owners = [sentence for sentence, _ in pairs], [document for _, document in pairs]
    layout = Layout(
        has_confidence=any(sentence[0].confidence is not None for sentence in sentences),
        has_rank=any(sentence.rank for sentence in sentences),
        metadata=dict.fromkeys(key for document in owners for key in document.metadata),
    )
    rows = sentence_of_each_word(sentences)

    def series(column: Column) -> Any:
        has_gaps = column.type is int and None in column.values
        kind = "Int64" if has_gaps else column.type if column.type in (int, float) else None
        values = pandas.Series(column.values, dtype=kind)
        return values.take(rows).reset_index(drop=True) if column.is_per_sentence else values

    return pandas.DataFrame({c.name: series(c) for c in word_table(sentences, layout, owners)})


def _sentences(items: Iterable[Any]) -> Iterator[tuple[Sentence, Document]]:
    """Yields each sentence with its document. One without a place is copied, and given one."""

    def is_loose(item: Any) -> bool:
        return isinstance(item, Sentence) and item.place is None

    for are_loose, group in itertools.groupby(items, is_loose):
        for item in placed(map(Sentence.copy, group)) if are_loose else group:
            if isinstance(item, Document):
                yield from ((sentence, item) for sentence, _ in _sentences(item.sentences))
            elif not isinstance(item, Sentence):
                raise _not_parsed(item)
            elif item.place and item.forms:
                yield item, item.place.document


def _not_parsed(value: Any) -> ArcbeamError:
    advice = "pass what parse_texts, parse_documents or parse returns"
    return ArcbeamError(f"{describe(value)} is neither a Document nor a Sentence; {advice}")

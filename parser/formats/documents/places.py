"""Finds the documents and paragraphs of input that is already divided into sentences."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from parser.base.pauses import Pause
from parser.corpus.document import Document, Place
from parser.corpus.sentence import Sentence, comment_key
from parser.formats.raw_sentences import RawSentence

Item = TypeVar("Item", bound=Sentence | RawSentence | Pause)


def placed(sentences: Iterable[Item], document_id: str | None = None) -> Iterator[Item]:
    """Gives each sentence its place, by `# newdoc` and `# newpar`. The id is that of the file."""
    document, paragraph, number = Document("", document_id), 0, 0
    for sentence in sentences:
        if not isinstance(sentence, Pause):
            opens_paragraph = False
            for comment in sentence.comments:
                if "new" not in comment[:8]:
                    continue
                key = comment_key(comment)
                if key in ("newdoc", "newdoc id"):
                    name = comment.partition("=")[2].strip() or document_id
                    document, paragraph, number = Document("", name), 0, 0
                opens_paragraph |= key in ("newpar", "newpar id")
            paragraph, number = max(paragraph + opens_paragraph, 1), number + 1
            sentence.place = Place(document, paragraph, number)
        yield sentence

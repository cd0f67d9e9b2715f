"""Turns a treebank back into the raw text that it was made from."""

from collections.abc import Iterable

from parser.corpus.sentence import Sentence
from parser.corpus.spacing import paragraphs


def running_text(sentences: Iterable[Sentence]) -> str:
    """A treebank as raw text: sentences joined by a space, paragraphs by a blank line."""
    texts = (" ".join(sentence.text for sentence in group) for group in paragraphs(sentences))
    return "\n\n".join(texts) + "\n"

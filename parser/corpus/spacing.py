"""The white space around tokens, as MISC records it, and paragraphs."""

from collections.abc import Iterable, Iterator

from parser.corpus.escapes import escape
from parser.corpus.nfc import nfc
from parser.corpus.sentence import NO_SPACE_AFTER, Sentence, opens


def describe_gap(gap: str) -> str:
    """Returns the MISC attribute for what follows a token. A single space needs none."""
    return "" if gap == " " else f"SpacesAfter={escape(gap)}" if gap else NO_SPACE_AFTER


def unspaced(text: str) -> str:
    return "".join(nfc(text).split())


def unspaced_text(sentence: Sentence) -> str:
    """Returns the text without white space, which is the same however it is tokenised."""
    forms = [t.form for t in sentence.tokens()] if sentence.multiword_tokens else sentence.forms
    return unspaced(" ".join(forms))


def paragraphs(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    """Groups sentences by `# newdoc` and `# newpar`."""
    paragraph: list[Sentence] = []
    for sentence in sentences:
        if paragraph and opens(sentence, "newdoc", "newpar"):
            yield paragraph
            paragraph = []
        paragraph.append(sentence)
    if paragraph:
        yield paragraph

"""The white space around tokens, as MISC records it, and the text that sentences came from."""

import re
from collections.abc import Iterable, Iterator

from parser.corpus.sentence import NO_SPACE_AFTER, Sentence, has_space_after, starts

ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": "\\\\"}
UNESCAPES = {escaped: character for character, escaped in ESCAPES.items()}
ESCAPED = re.compile(r"\\u[0-9A-Fa-f]{4}|\\[strnp\\]")
TO_ESCAPE = re.compile(r"[\s|\\]")


def escape(text: str) -> str:
    return TO_ESCAPE.sub(lambda m: ESCAPES.get(m[0]) or f"\\u{ord(m[0]):04X}", text)


def unescape(text: str) -> str:
    return ESCAPED.sub(lambda m: UNESCAPES.get(m[0]) or chr(int(m[0][2:], 16)), text)


def describe_gap(gap: str) -> str:
    """The MISC attribute for what follows a token. A single space needs none."""
    return "" if gap == " " else f"SpacesAfter={escape(gap)}" if gap else NO_SPACE_AFTER


def rebuild_text(sentences: Iterable[Sentence]) -> str:
    """The text that was tokenised, from the tokens and the spacing in their MISC."""
    pieces = []
    for sentence in sentences:
        for token in sentence.tokens():
            misc = dict(item.partition("=")[::2] for item in token.misc.split("|"))
            gap = misc.get("SpacesAfter", " " * has_space_after(token.misc))
            form = unescape(misc["SpacesInToken"]) if "SpacesInToken" in misc else token.form
            pieces += [unescape(misc.get("SpacesBefore", "")), form, unescape(gap)]
    return "".join(pieces)


def paragraphs(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    """Groups sentences by `# newdoc` and `# newpar`."""
    paragraph: list[Sentence] = []
    for sentence in sentences:
        if paragraph and starts(sentence, "newdoc", "newpar"):
            yield paragraph
            paragraph = []
        paragraph.append(sentence)
    if paragraph:
        yield paragraph


def running_text(sentences: Iterable[Sentence]) -> str:
    """A treebank as raw text: sentences joined by a space, paragraphs by a blank line."""
    texts = (" ".join(sentence.text for sentence in group) for group in paragraphs(sentences))
    return "\n\n".join(texts) + "\n"

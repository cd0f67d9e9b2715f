"""The normalised forms in which models see a word."""

import re

from parser.base.limits import MAX_FEATURE_CHARS
from parser.corpus.nfc import nfc

DIGIT = re.compile(r"\d")
STRAIGHT_QUOTES = str.maketrans("‘’‚“”„", "'''" + '"""')
# Of e-mail or the web, or just a host's name or number.
ADDRESS = re.compile(r"\S@\S|://\w|\w\w\.[^\W\d]{2}|\w\.\w{2,20}/|\d(?:\.\d{1,3}){3}")


def is_address(text: str) -> bool:
    return bool(ADDRESS.search(text))


def straighten_quotes(form: str) -> str:
    """Replaces typographic quotes, which most text has and most treebanks lack."""
    return form if form.isascii() else form.translate(STRAIGHT_QUOTES)


def clip_word(form: str) -> str:
    """Returns the word in NFC. The middle of a very long one goes, since no feature reads it."""
    if len(form) > MAX_FEATURE_CHARS:
        form = form[: MAX_FEATURE_CHARS // 2] + form[-MAX_FEATURE_CHARS // 2 :]
    return form if form.isascii() else straighten_quotes(nfc(form))


def normalize_word(form: str) -> str:
    """Returns the word in lower case, with straight quotes and every digit as 0."""
    word = clip_word(form).lower()
    return word if word.isalpha() else DIGIT.sub("0", word)


def vector_key(form: str) -> str:
    """Returns the word under which a pretrained vector is filed.

    All kinds of space are alike in it.
    """
    return normalize_word(" ".join(form.split()))

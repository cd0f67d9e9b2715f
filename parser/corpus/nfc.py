"""Unicode's normal form NFC, which CoNLL-U requires."""

import re
import unicodedata
from itertools import groupby

# No combining mark is ASCII, a letter or white space.
MANY_MARKS = re.compile(r"[^\x00-\x7f\w\s]{32,}")


def nfc(text: str) -> str:
    """Normalises in linear time. Python sorts combining marks slowly, so we sort long runs."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", MANY_MARKS.sub(_in_canonical_order, text))


def _in_canonical_order(run: re.Match[str]) -> str:
    decomposed = "".join(unicodedata.normalize("NFD", character) for character in run[0])
    groups = groupby(decomposed, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)

"""Finds the stretches that no boundary may cut: addresses, dates, codes, a user's abbreviations."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from parser.text.atoms import DIGIT, SIGN, Atoms

_PATH = r"""(?:[^<>"()\[\]{}]|\([^()]{0,200}\)){0,900}(?:[\w/=#%&+~-]|\([^()]{0,200}\))"""
_LABEL = r"[^\W_][\w-]{0,62}+"
_HOST = rf"(?:{_LABEL}\.){{1,8}}"
ADDRESS = "address"
# Any but the first holds only if the treebank does not contradict it.
SHAPES = {
    ADDRESS: "|".join(
        [
            rf"(?<![^\W_])(?i:[a-z]{{2,10}}://|www\d?\.){_PATH}",
            rf"(?<![\w.+%-])(?:mailto:)?\w[\w.+%'-]{{0,63}}+@{_HOST}(?:[a-z]{{2,24}}|[A-Z]{{2,24}}|{_LABEL})\b",
            rf"(?<![\w.@-]){_HOST}[a-z]{{2,24}}(?::\d{{2,5}})?/(?:{_PATH})?",
            rf"(?<![\w.@-]){_HOST}(?:com|org|net|edu|gov|info|io|co\.[a-z]{{2}})(?:\.[a-z]{{2}})?\b",
            r"(?<![\w.@-])(?:[a-z\d][a-z\d-]{1,62}+\.){2,8}[a-z]{2,6}\b",
            r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?::\d{2,5})?\b",
        ]
    ),
    "hashtag": r"(?<![\w&#])#\d{0,4}[^\W\d]\w{1,140}",
    "mention": r"(?<![\w@])@[^\W\d]\w{1,60}",
    "ISO date": r"(?<![\w-])\d{4}-[01]\d-[0-3]\d(?![\d-])",
    "date": r"(?<![\w/])\d{1,4}/\d\d?/\d{2,4}(?![\d/])",
    "fraction": r"(?<![\w/.])\d\d?/\d\d?(?![\d/])",
    "time": r"(?<![\w:])\d\d?(?::[0-5]\d){1,2}(?![\d:])",
    "number with points": r"(?<![\w.,])\d{1,12}+(?:\.\d{1,12}+){1,6}(?:,\d\d?(?![\d,]))?",
    "number with commas": r"(?<![\w.,])(?:\d{1,3}(?:,\d{3}){1,6}(?:\.\d{1,12})?|\d{1,9},\d\d?)"
    r"(?!,?\d)",
    "identifier": r"(?<!\w)[^\W_]{1,40}+(?:_[^\W_]{1,40}+){1,12}",
    "code": r"(?<!\w)(?:[A-Z][A-Za-z]{0,2}[A-Z]{1,4}|[A-Z]|[a-z])"
    r"\d{1,5}+(?:[A-Z]{1,4}+\d{0,5}+){0,6}(?!\w)",
}


class Shapes:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._pattern = re.compile("|".join(f"({SHAPES[name]})" for name in [ADDRESS, *names]))

    def find(self, text: str, atoms: Atoms) -> Iterator[tuple[int, int, str]]:
        """Yields the offsets and the name of each."""
        names = ["", ADDRESS, *self.names]
        for start, end in _candidates(atoms):
            for match in self._pattern.finditer(text[start:end]):
                yield start + match.start(), start + match.end(), names[match.lastindex or 0]


def _candidates(atoms: Atoms) -> Iterator[tuple[int, int]]:
    """Yields the unspaced stretches in which a letter or a digit follows another atom."""
    is_usable = atoms.classes <= SIGN
    goes_on = ~atoms.is_spaced & is_usable & np.append(is_usable[1:], False)
    lasts = np.flatnonzero(~goes_on)
    inner = np.flatnonzero(goes_on[:-1] & (atoms.classes[1:] <= DIGIT))
    chosen = np.unique(np.searchsorted(lasts, inner))
    firsts = np.append(0, lasts + 1)[chosen]
    return zip(atoms.starts[firsts].tolist(), atoms.ends[lasts[chosen]].tolist())


def abbreviation_pattern(abbreviations: Sequence[str]) -> re.Pattern[str] | None:
    """Matches each one with its final stop, also with a capital, and with any inner spacing."""
    stems = {item.strip().removesuffix(".") for item in abbreviations} - {""}
    stems |= {form for stem in stems for form in (stem[0].upper() + stem[1:], stem.upper())}
    ordered = sorted(stems, key=lambda stem: (-len(stem), stem))
    choices = (r"\s{0,3}".join(map(re.escape, stem.split())) for stem in ordered)
    return re.compile(rf"(?<!\w)(?:{'|'.join(choices)})\.") if stems else None

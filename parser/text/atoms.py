"""Cuts text into atoms, the smallest pieces that a token can be made of.

An atom is a run of letters, a run of digits or any other grapheme cluster. In a script that is
written without spaces, every letter is an atom. Which scripts those are is learned from the
treebank. An invisible character joins the atom that it touches, and alone it is white space.
"""

import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import regex

from parser.base import compiled
from parser.text.folding import INVISIBLE, Folding

# A SIGN is ASCII, and a SINGLE is any other character that makes no run.
UNSEEN, SPACE, LETTER, DIGIT, SIGN, SINGLE, MARK, HIDDEN = range(8)
# Characters that make a cluster with what follows them, or with only some of what precedes.
JOINING = r"[\p{GCB=ZWJ}\p{GCB=RI}\p{GCB=PP}\p{GCB=L}\p{GCB=V}\p{GCB=T}\p{InCB=Linker}]"
JOINED_CLUSTER = regex.compile(rf"(?=\S[\p{{GCB=EX}}\p{{GCB=SM}}]{{0,8}}{JOINING}|{JOINING})\X")
EXTENDING = regex.compile(r"[\p{M}\p{GCB=EX}\p{GCB=SM}]")
# A script is unspaced if more than this share of its tokens run on into the next one's letters.
UNSPACED_SHARE = 0.1


class Atoms(NamedTuple):
    """Offsets into a text, and the line breaks between each atom and the next."""

    starts: np.ndarray
    ends: np.ndarray
    line_breaks: np.ndarray
    classes: np.ndarray

    @property
    def is_spaced(self) -> np.ndarray:
        """Whether white space follows. The last atom counts as spaced."""
        return np.append(self.starts[1:] > self.ends[:-1], True)[: len(self.starts)]

    def merged(self, goes_on: np.ndarray) -> "Atoms":
        """Makes one of each marked atom and the next."""
        is_first = np.append(True, ~goes_on[:-1])
        ends, line_breaks = self.ends[~goes_on], self.line_breaks[~goes_on]
        return Atoms(self.starts[is_first], ends, line_breaks, self.classes[is_first])


def slices(text: str, starts: np.ndarray, ends: np.ndarray) -> list[str]:
    if compiled.strings:
        return compiled.strings.slices(text, starts, ends)
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist())]


def script(character: str) -> str:
    """Returns the first word of the character's Unicode name: LATIN, CJK, THAI ..."""
    return unicodedata.name(character, "UNNAMED").partition(" ")[0]


def find_unspaced_scripts(neighbours: Iterable[tuple[str, str]]) -> list[str]:
    """Returns the scripts without spaces, given each token and the character that follows it."""
    total: Counter[str] = Counter()
    run_on: Counter[str] = Counter()
    for token, following in neighbours:
        if letters := [character for character in token[-4:] if character.isalpha()]:
            name = script(letters[-1])
            total[name] += 1
            ends_in_letter = unicodedata.category(token[-1])[0] in "LM"
            run_on[name] += ends_in_letter and following.isalpha()
    return sorted(name for name in total if run_on[name] > UNSPACED_SHARE * total[name])


class Atomizer:
    def __init__(self, unspaced_scripts: Sequence[str], folding: Folding) -> None:
        self.unspaced_scripts, self._folding = list(unspaced_scripts), folding
        self._classes = np.full(sys.maxunicode + 1, UNSEEN, np.int8)
        self._is_joining = np.zeros(sys.maxunicode + 1, bool)

    def split(self, text: str) -> Atoms:
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        classes = self._classes.take(codes)
        for code in (unseen := set(codes[classes == UNSEEN].tolist())):
            self._is_joining[code] = bool(regex.match(JOINING, chr(code)))
            self._classes[code] = self._classify(chr(code))
        if unseen:
            classes = self._classes.take(codes)
        joined = np.zeros(len(codes) + 1, bool)  # to the character before
        if (classes >= MARK).any():
            classes, joined[:-1] = _attached(classes)
        if not text.isascii() and self._is_joining.take(codes).any():
            for cluster in JOINED_CLUSTER.finditer(text):
                joined[cluster.start() + 1 : cluster.end()] = True
        is_space = classes == SPACE
        joined[1:-1] |= (classes[1:] == classes[:-1]) & (classes[1:] <= DIGIT)
        joined[1:-1] &= ~is_space[1:] & ~is_space[:-1]
        starts = np.flatnonzero(~is_space & ~joined[:-1])
        ends = np.flatnonzero(~is_space & ~joined[1:]) + 1
        line_feeds_before = np.searchsorted(
            np.flatnonzero(codes == 10), np.append(starts, len(text))
        )
        return Atoms(starts, ends, np.diff(line_feeds_before), classes[starts])

    def _classify(self, character: str) -> int:
        category = unicodedata.category(character)
        if character.isspace():
            return SPACE
        if INVISIBLE.match(character):
            return HIDDEN
        if EXTENDING.match(character):
            return MARK
        is_letter = category[0] == "L" and self._folding.word(character) != "'"
        if is_letter and script(character) not in self.unspaced_scripts:
            return LETTER
        return DIGIT if category == "Nd" else SIGN if character.isascii() else SINGLE


def _attached(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gives marks and invisible characters the class of their atom, and says which are joined."""
    places, is_hidden, is_own = np.arange(len(classes)), classes == HIDDEN, classes < MARK
    before = np.append(classes, SPACE)[np.maximum.accumulate(np.where(is_own, places, -1))]
    visible = np.minimum.accumulate(np.where(is_hidden, len(classes), places)[::-1])[::-1]
    # After white space, a mark is an atom, and an invisible character goes with what follows it.
    after = np.append(np.where(classes == MARK, SINGLE, classes), SPACE)[visible]
    is_leading = is_hidden & (before == SPACE)
    joined = ~is_own | np.append(False, is_leading[:-1])
    joined[:1] = False
    return np.where(before == SPACE, np.where(is_own, SPACE, after), before), joined

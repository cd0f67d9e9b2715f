"""Cuts text into atoms, the smallest pieces that a token can be made of.

An atom is a run of letters, a run of digits or any other character, with its combining marks. In
a script that is written without spaces, every letter is an atom. Which scripts those are is
learned from the treebank.
"""

import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

UNSEEN, SPACE, LETTER, DIGIT, SINGLE, MARK = range(6)
ZERO_WIDTH_JOINER = 0x200D
ATTACHED_TO_PREVIOUS = frozenset("\u00ad\u200c\u200d") | set(map(chr, range(0x1F3FB, 0x1F400)))
# A script is unspaced if more than this share of its tokens run on into the next one's letters.
UNSPACED_SHARE = 0.1


class Atoms(NamedTuple):
    """Offsets into a text, and the line breaks between each atom and the next."""

    starts: np.ndarray
    ends: np.ndarray
    line_breaks: np.ndarray

    @property
    def is_spaced(self) -> np.ndarray:
        """Whether white space follows. The last atom counts as spaced."""
        return np.append(self.starts[1:] > self.ends[:-1], True)[: len(self.starts)]


def slices(text: str, starts: np.ndarray, ends: np.ndarray) -> list[str]:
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
    def __init__(self, unspaced_scripts: Sequence[str]) -> None:
        self.unspaced_scripts = list(unspaced_scripts)
        self._classes = np.full(sys.maxunicode + 1, UNSEEN, np.int8)

    def split(self, text: str) -> Atoms:
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        for code in np.unique(codes[self._classes[codes] == UNSEEN]).tolist():
            self._classes[code] = self._classify(chr(code))
        classes = self._classes[codes]
        is_space, is_mark = classes == SPACE, classes == MARK
        if is_mark.any():
            classes = classes[np.maximum.accumulate(np.arange(len(codes)) * ~is_mark)]
            classes[(classes == SPACE) & is_mark] = MARK
        same_run = (classes[1:] == classes[:-1]) & (classes[1:] != SINGLE)
        joined = (same_run | is_mark[1:] | (codes[:-1] == ZERO_WIDTH_JOINER)) & ~is_space[1:]
        joined = np.concatenate([[False], joined & ~is_space[:-1], [False]])[: len(codes) + 1]
        starts = np.flatnonzero(~is_space & ~joined[:-1])
        ends = np.flatnonzero(~is_space & ~joined[1:]) + 1
        line_feeds_before = np.searchsorted(
            np.flatnonzero(codes == 10), np.append(starts, len(text))
        )
        return Atoms(starts, ends, np.diff(line_feeds_before))

    def _classify(self, character: str) -> int:
        category = unicodedata.category(character)
        if character.isspace():
            return SPACE
        if category[0] == "M" or character in ATTACHED_TO_PREVIOUS:
            return MARK
        if category[0] == "L" and script(character) not in self.unspaced_scripts:
            return LETTER
        return DIGIT if category == "Nd" else SINGLE

"""Brings a stream of text into NFC, as CoNLL-U demands, without losing track of offsets."""

import bisect
import re
import unicodedata
from itertools import pairwise

import numpy as np

# An ASCII character never composes with the one before it, so NFC acts within these stretches.
NON_ASCII = re.compile(r"(?s).?[^\x00-\x7f]+")


class Normalizer:
    def __init__(self, track_offsets: bool) -> None:
        self._track_offsets = track_offsets
        self._length = 0
        # From each of these offsets in the normalised text on, the original is this far ahead.
        self._offsets, self._shifts = [0], [0]

    def normalize(self, text: str) -> str:
        """The next piece of the stream, which must end a line."""
        normalized = unicodedata.normalize("NFC", text)
        if self._track_offsets and normalized != text:
            origin = self._length + self._shifts[-1]
            for match in NON_ASCII.finditer(text):
                if not unicodedata.is_normalized("NFC", match[0]):
                    self._note_changes(match[0], origin + match.start())
        self._length += len(normalized)
        return normalized

    def original_offsets(self, offsets: np.ndarray) -> np.ndarray:
        changes = np.searchsorted(self._offsets, offsets, side="right") - 1
        return offsets + np.array(self._shifts)[changes]

    def forget_before(self, offset: int) -> None:
        first_kept = bisect.bisect_right(self._offsets, offset) - 1
        del self._offsets[:first_kept], self._shifts[:first_kept]

    def _note_changes(self, text: str, origin: int) -> None:
        for start, end in pairwise(_independent_cuts(text)):
            if lost := end - start - len(unicodedata.normalize("NFC", text[start:end])):
                self._shifts.append(self._shifts[-1] + lost)
                self._offsets.append(origin + end - self._shifts[-1])


def _independent_cuts(text: str) -> list[int]:
    """The places where normalising the two sides apart changes nothing."""
    cuts = [0]
    for place, character in enumerate(text[1:], 1):
        if not unicodedata.combining(unicodedata.normalize("NFD", character)[0]):
            parts = text[cuts[-1] : place], character, text[cuts[-1] : place + 1]
            before, alone, together = (unicodedata.normalize("NFC", part) for part in parts)
            if before + alone == together:
                cuts.append(place)
    return [*cuts, len(text)]

"""Brings a stream of text into NFC, and maps offsets back to the original text."""

import bisect
import re
import unicodedata
from itertools import pairwise

from parser.corpus.nfc import nfc
from parser.formats.blocks import Block

# An ASCII character never composes with the one before it, so NFC acts within these stretches.
NON_ASCII = re.compile(r"(?s).?[^\x00-\x7f]+")


class _Shifts:
    """From each of `offsets` in a text on, the text that it was made from is `shifts` ahead."""

    def __init__(self) -> None:
        self.offsets, self.shifts = [0], [0]

    def add(self, offset: int, lost: int) -> None:
        self.offsets.append(offset)
        self.shifts.append(self.shifts[-1] + lost)

    def undo(self, offsets: list[int]) -> list[int]:
        changes, shifts = self.offsets, self.shifts
        if len(changes) == 1 and not shifts[0]:
            return offsets
        return [offset + shifts[bisect.bisect_right(changes, offset) - 1] for offset in offsets]

    def forget_before(self, offset: int) -> None:
        first_kept = bisect.bisect_right(self.offsets, offset) - 1
        del self.offsets[:first_kept], self.shifts[:first_kept]


class Normalizer:
    def __init__(self) -> None:
        self._length = 0
        self._by_reader, self._by_nfc = _Shifts(), _Shifts()

    def normalize(self, block: Block) -> str:
        """Normalises the next block of the stream."""
        text, normalized = block.text, nfc(block.text)
        origin = self._length + self._by_nfc.shifts[-1]
        for offset in block.dropped:
            self._by_reader.add(origin + offset, 1)
        for match in NON_ASCII.finditer(text) if normalized != text else ():
            if not unicodedata.is_normalized("NFC", match[0]):
                self._note_changes(match[0], origin + match.start())
        self._length += len(normalized)
        return normalized

    def original_offsets(self, offsets: list[int]) -> list[int]:
        return self._by_reader.undo(self._by_nfc.undo(offsets))

    def forget_before(self, offset: int) -> None:
        self._by_nfc.forget_before(offset)
        self._by_reader.forget_before(offset + self._by_nfc.shifts[0])

    def _note_changes(self, text: str, origin: int) -> None:
        for start, end in pairwise(_independent_cuts(text)):
            if lost := end - start - len(nfc(text[start:end])):
                self._by_nfc.add(origin + end - self._by_nfc.shifts[-1] - lost, lost)


def _independent_cuts(text: str) -> list[int]:
    """Returns the places where normalising the two sides apart changes nothing."""
    cuts = [0]
    for place, character in enumerate(text[1:], 1):
        if not unicodedata.combining(unicodedata.normalize("NFD", character)[0]):
            parts = text[cuts[-1] : place], character, text[cuts[-1] : place + 1]
            before, alone, together = map(nfc, parts)
            if before + alone == together:
                cuts.append(place)
    return [*cuts, len(text)]

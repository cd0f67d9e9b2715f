"""What a line break says: whether it only wraps the text, or ends a heading or a list's item."""

from collections.abc import Sequence

import numpy as np

from parser.text.atoms import LETTER, Atoms, slices
from parser.text.folding import Folding
from parser.text.word_list import WordList

# A longer line is not wrapped, and its length does not matter.
MAX_LINE_CHARS = 120
LENGTH_BINS = [16, 32, 50, MAX_LINE_CHARS]
# How much room would be left if the next line's first word moved up.
ROOM_BINS = [0, 12]
NUM_LINE_KINDS = 1 + (len(LENGTH_BINS) + 1) * (len(ROOM_BINS) + 1)
SOFT_HYPHEN = "\xad"


def line_kinds(atoms: Atoms, is_last: np.ndarray) -> np.ndarray:
    """Returns 0 for each atom, except before a line break that the paragraph goes on after.

    The longer of the lines before and after shows how wide the page is.
    """
    kinds = np.zeros(len(is_last), np.int32)
    lasts = np.flatnonzero((atoms.line_breaks > 0) | is_last)
    if not (is_inner := ~is_last[lasts]).any():
        return kinds
    firsts, spaces = np.append(0, lasts[:-1] + 1), np.flatnonzero(atoms.is_spaced)
    lengths = np.minimum(atoms.ends[lasts] - atoms.starts[firsts], MAX_LINE_CHARS)
    first_words = atoms.ends[spaces[np.searchsorted(spaces, firsts)]] - atoms.starts[firsts]
    widths = np.maximum(np.roll(lengths * is_inner, 1), np.roll(lengths, -1))
    room = widths - lengths - 1 - np.roll(first_words, -1)
    own = np.digitize(lengths, LENGTH_BINS) * (len(ROOM_BINS) + 1) + np.digitize(room, ROOM_BINS)
    kinds[lasts[is_inner]] = 1 + own[is_inner]
    return kinds


def hyphens_at_line_ends(text: str, atoms: Atoms) -> list[int]:
    """Returns the atoms that end a line with a hyphen, where letters stand on both sides."""
    places = np.flatnonzero((atoms.line_breaks[:-1] == 1) & (atoms.classes[1:] == LETTER))
    ends = atoms.ends[places].tolist()
    return [
        place
        for place, end in zip(places.tolist(), ends)
        if text[end - 1] in f"-‐{SOFT_HYPHEN}" and text[max(end - 2, 0)].isalpha()
    ]


def with_mended_words(text: str, atoms: Atoms, folding: Folding, words: WordList | None) -> Atoms:
    """Makes one atom of a word that is hyphenated at a line's end, unless it has that hyphen."""
    goes_on = np.zeros(len(atoms.starts), bool)
    for place in hyphens_at_line_ends(text, atoms):
        halves = np.array([place - 1, place + 1])
        if text[atoms.ends[place] - 1] == SOFT_HYPHEN:
            goes_on[place] = True
        elif words and _is_one_word(
            folding.words(slices(text, atoms.starts[halves], atoms.ends[halves])), words
        ):
            goes_on[place - 1 : place + 1] = True
    return atoms.merged(goes_on) if goes_on.any() else atoms


def _is_one_word(halves: Sequence[str], words: WordList) -> bool:
    if words.frequency("".join(halves)):
        return True
    return halves[1].islower() and not any(map(words.frequency, halves))

"""For text without spaces: which listed words end at each gap, begin after it, or cross it."""

import numpy as np

from parser.text.atoms import Atoms, slices
from parser.text.word_list import WordList

# The words of each group of lengths, in atoms, make one feature.
LENGTHS = ((2,), (3,), (4,), (5, 6, 7, 8))
MAX_LENGTH = LENGTHS[-1][-1]
# From these numbers of binary digits in its count, a word is listed, is known, and is common.
GRADES = np.array([1, 3, 6])
NUM_GRADES = len(GRADES) + 1
NUM_IDS = len(LENGTHS) * NUM_GRADES**3


def stretch_ids(text: str, atoms: Atoms, words: WordList) -> np.ndarray:
    """Returns [atoms, LENGTHS] of ids below NUM_IDS, for the gap after each atom."""
    count = len(atoms.starts)
    ends, begins, crosses = np.zeros((3, len(LENGTHS), count), np.int32)
    for group, lengths in enumerate(LENGTHS):
        for length in (length for length in lengths if length <= count):
            stretches = slices(text, atoms.starts[: count - length + 1], atoms.ends[length - 1 :])
            frequencies = words.frequencies(stretches)
            firsts = np.flatnonzero(frequencies)
            grades = GRADES.searchsorted(frequencies[firsts], side="right")
            for offset in range(-1, length):
                kind = begins if offset < 0 else crosses if offset < length - 1 else ends
                # The gap before the first atom falls on the last, which is reset below.
                kind[group, firsts + offset] = np.maximum(kind[group, firsts + offset], grades)
    begins[:, atoms.is_spaced] = 0
    groups = np.arange(len(LENGTHS))[:, None]
    return (((groups * NUM_GRADES + ends) * NUM_GRADES + begins) * NUM_GRADES + crosses).T

"""Tells a person's annotation from a model's guesses, by attributes in MISC.

`pick` gives each word `Guess`, a checksum of each of its columns, and marks the doubtful words.
Training reads such a file into sentences in which `Unchecked` names what nobody has vouched for.
"""

import base64
import hashlib
from collections.abc import Collection, Sequence

import numpy as np

from parser.base.errors import quote
from parser.corpus.sentence import EMPTY, Sentence, column

GUESS, UNCHECKED, MARK = "Guess=", "Unchecked=", "Mark=check"
CHECKED, NONE, MARKED, ALL = "checked", "none", "marked", "all"
GUESSED_COLUMNS = ("lemmas", "upos", "xpos", "feats", "heads", "deprels")
CHECKSUM_CHARS = 3


def mark(sentence: Sentence, doubtful: Collection[int]) -> None:
    """Records the whole parse as a guess. `doubtful` holds ids of words."""
    for place in range(len(sentence)):
        added = [MARK] * (place + 1 in doubtful) + [GUESS + "".join(_checksums(sentence, place))]
        sentence.misc[place] = "|".join([*added, *_other_attributes(sentence.misc[place])])
    sentence.drop_comments(CHECKED)
    sentence.comments.append(f"# {CHECKED} = {NONE}")


def keep_checked(sentence: Sentence) -> None:
    """Empties every cell that is still the model's guess, and that nobody has confirmed.

    A word is checked if it was changed, or has lost its `Guess`. So are the marked words of a
    sentence in which anything was changed. The `checked` comment can confirm more.
    """
    if GUESS not in "".join(sentence.misc):
        return
    state = (sentence.comment(CHECKED) or NONE).lower()
    if state not in (NONE, MARKED, ALL):
        raise sentence.error(f"`# {CHECKED}` is {quote(state)}; write {NONE}, {MARKED} or {ALL}")
    changes = [_changed_columns(sentence, place) for place in range(len(sentence))]
    confirms_marks = state == MARKED or any(changes)
    for place, changed in enumerate(changes):
        attributes = sentence.misc[place].split("|")
        sentence.misc[place] = "|".join(_other_attributes(sentence.misc[place])) or EMPTY
        if not (changed or state == ALL or (confirms_marks and MARK in attributes)):
            stale = set(GUESSED_COLUMNS)
        else:  # these were guessed for the old UPOS
            stale = {"lemmas", "xpos", "feats"} - changed if "upos" in changed else set()
        for name in stale if state != ALL else ():
            getattr(sentence, name)[place] = None if name == "heads" else EMPTY
        if stale and state != ALL and sentence.upos[place] != EMPTY:
            note_unchecked(sentence, place, sorted(stale))


def note_unchecked(sentence: Sentence, place: int, names: Sequence[str]) -> None:
    misc, added = sentence.misc[place], UNCHECKED + ",".join(names)
    sentence.misc[place] = added if misc == EMPTY else f"{misc}|{added}"


def are_unchecked(sentences: Sequence[Sentence], name: str) -> np.ndarray:
    """Says of each word whether its cell in this column is only a guess."""
    found = np.zeros(sum(map(len, sentences)), bool)
    if UNCHECKED in "".join(misc := column(sentences, "misc")):
        found[:] = [name in own.partition(UNCHECKED)[2] for own in misc]
    return found


def _checksums(sentence: Sentence, place: int) -> list[str]:
    cells = (str(getattr(sentence, name)[place]).encode() for name in GUESSED_COLUMNS)
    digests = (base64.b32encode(hashlib.blake2s(cell).digest()) for cell in cells)
    return [digest[:CHECKSUM_CHARS].decode().lower() for digest in digests]


def _changed_columns(sentence: Sentence, place: int) -> set[str]:
    recorded = f"|{sentence.misc[place]}".partition(f"|{GUESS}")[2]
    starts = range(0, len(GUESSED_COLUMNS) * CHECKSUM_CHARS, CHECKSUM_CHARS)
    pairs = zip(GUESSED_COLUMNS, _checksums(sentence, place), starts)
    return {name for name, own, start in pairs if not recorded.startswith(own, start)}


def _other_attributes(misc: str) -> list[str]:
    return [
        own for own in misc.split("|") if own not in (EMPTY, MARK) and not own.startswith(GUESS)
    ]

"""What `Morphemes` reads of each character, as hashes, for many words at once."""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np
from jaxtyping import Int

from parser.features.id_rows import IdRows
from parser.text.lemmas.hashed_spans import HashedSpans, Numbers, mixed

MIN_MORPHEME_COUNT, MAX_MORPHEME_CHARS = 2, 6
KNOWN_BITS = 22
MAX_COUNT_BITS, MAX_AFFIX_CHARS, MAX_PLACE = 5, 5, 7
WINDOWS = (0, 1), (1, 2), (-1, 1), (0, 2), (1, 3), (-1, 2), (0, 3), (-2, 1)  # around a character
DIGIT, ASCII, OTHER = 1, 2, 3
KINDS = np.array([DIGIT if chr(code).isdigit() else ASCII for code in range(128)] + [OTHER])


class Known:
    """Says of a hash how common its morpheme is: 0 for none, and 1 more for each doubling."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        common = {m: n for m, n in counts.items() if n >= MIN_MORPHEME_COUNT}
        self._levels = np.zeros(2**KNOWN_BITS, np.int8)
        levels = [min(count.bit_length(), MAX_COUNT_BITS) for count in common.values()]
        self._levels[HashedSpans(list(common)).words() >> 64 - KNOWN_BITS] = levels

    def __call__(self, hashes: Numbers) -> Numbers:
        return self._levels.take(hashes >> 64 - KNOWN_BITS)


def tag_features(separator: str) -> IdRows:
    """Such a treebank's XPOS has a tag for each morpheme."""

    def of_xpos(xpos: str) -> list[int]:
        tags = xpos.split(separator)
        parts = xpos, tags[0], " ".join(tags[:2]), " ".join(tags[-2:])
        return [len(tags), *(zlib.crc32(part.encode(errors="replace")) >> 1 for part in parts)]

    return IdRows(of_xpos)


def character_features(
    text: HashedSpans, tags: Int[np.ndarray, "words features"], known: Known
) -> Int[np.ndarray, "features characters"]:
    here, starts, ends = np.arange(len(text.codes)), text.starts, text.ends
    count, whole, first, opening, last = tags[text.owners].T
    before, after = np.minimum(here + 1 - starts, MAX_PLACE), np.minimum(ends - here - 1, MAX_PLACE)

    def near(values: Numbers, offset: int) -> Numbers:
        places = here + offset
        return values.take(places, mode="clip") * ((starts <= places) & (places < ends))

    codes = {offset: near(text.codes, offset) for offset in range(-2, 3)}
    kinds = KINDS.take(text.codes, mode="clip")
    head = text.between(starts, np.minimum(here + 1, starts + MAX_AFFIX_CHARS))
    rest = text.between(here + 1, np.minimum(here + 1 + MAX_AFFIX_CHARS, ends))
    stem, tail = known(text.between(starts, here + 1)), known(text.between(here + 1, ends))
    features: list[Sequence[Numbers]] = [
        *([codes[offset] for offset in range(*window)] for window in WINDOWS),
        [near(kinds, offset) for offset in range(-1, 3)],
        [head],
        [rest],
        [rest, last],
        [codes[0], rest, last],
        [codes[0], whole],
        [codes[1], whole],
        [before, after, whole],
        [before, after, count],
        [before, first, after > 0],
        [before, stem, tail > 0, count],
        [before, stem > 0, after, opening],
        [text.between(starts, ends), before, whole],
    ]
    for size in range(1, 5):
        stop = np.minimum(here + size, ends)
        level = known(text.between(here, stop)) * (stop == here + size)
        found = (4 * level + 2 * (here == starts) + (stop == ends)) * (level > 0)
        features += [near(found, 1 - size)], [near(found, 1)]
        if size > 1:
            features.append([np.max([near(found, -back) for back in range(size - 1)], axis=0)])
    return np.stack([mixed(number, *parts) for number, parts in enumerate(features, 1)])

"""Checksums by which a model knows the sentences that it was trained on, without holding them.

A short sentence could be guessed, and recurs by chance, so it is summed with its neighbours.
"""

import base64
import binascii
import hashlib
import struct
from collections.abc import Iterable, Iterator, Sequence

from parser.base.errors import ArcbeamError
from parser.corpus.sentence import Sentence
from parser.corpus.spacing import unspaced_text

MIN_WORDS = 10
CHECKSUM_BYTES = 4

Checksums = frozenset[bytes]


def checksums_of(files: Iterable[Sequence[Sentence]]) -> Checksums:
    return frozenset(checksum for sentences in files for checksum, _ in _passages(sentences))


def are_among(sentences: Sequence[Sentence], checksums: Checksums) -> list[bool]:
    """Returns, for each sentence of a file, whether one of the checksums covers it."""
    found = [False] * len(sentences)
    for checksum, span in _passages(sentences) if checksums else ():
        if checksum in checksums:
            found[span] = [True] * (span.stop - span.start)
    return found


def encode(checksums: Checksums) -> str:
    return base64.b64encode(b"".join(sorted(checksums))).decode()


def decode(text: str, source: str) -> Checksums:
    try:
        data = base64.b64decode(text, validate=True)
        return frozenset(checksum for (checksum,) in struct.iter_unpack(f"{CHECKSUM_BYTES}s", data))
    except (binascii.Error, struct.error, ValueError, TypeError):
        raise ArcbeamError(f"{source}: the record of training sentences is damaged") from None


def _passages(sentences: Sequence[Sentence]) -> Iterator[tuple[bytes, slice]]:
    """Yields a checksum for each sentence, extended by its neighbours to MIN_WORDS words."""
    spellings = list(map(unspaced_text, sentences))
    for start, sentence in enumerate(sentences):
        end, num_words = start + 1, len(sentence)
        while num_words < MIN_WORDS and end < len(sentences):
            end, num_words = end + 1, num_words + len(sentences[end])
        while num_words < MIN_WORDS and start:
            start, num_words = start - 1, num_words + len(sentences[start - 1])
        if num_words >= MIN_WORDS:
            text = "\n".join(spellings[start:end]).encode()
            yield hashlib.blake2b(text, digest_size=CHECKSUM_BYTES).digest(), slice(start, end)

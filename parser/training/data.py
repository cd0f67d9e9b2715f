"""Reads and checks all the training input before any training starts."""

import dataclasses
import functools
import hashlib
import logging
from collections.abc import Sequence
from itertools import chain

from parser.corpus import limits
from parser.corpus.errors import ArcbeamError, BadSentences, plural
from parser.corpus.passages import Checksums, are_among
from parser.corpus.readers import read_trees
from parser.corpus.sentence import Sentence
from parser.corpus.source import PathLike, Source

logger = logging.getLogger(__name__)

HELD_OUT_EVERY = 10
MAX_HELD_OUT = 2000
MAX_HELD_OUT_RUN = 20
# With fewer, LAS is uncertain by more than five points either way.
MIN_DEV_WORDS = 250


@dataclasses.dataclass
class Data:
    treebanks: list[list[Sentence]]  # one for each training file
    dev: list[Sentence]

    @functools.cached_property
    def train(self) -> list[Sentence]:
        return list(chain.from_iterable(self.treebanks))

    def fingerprint(self) -> str:
        """Depends on the sentences alone, not on the names or encodings of their files."""
        digest = hashlib.sha256()
        for sentences in (*self.treebanks, self.dev):
            for sentence in sentences:
                digest.update(sentence.to_conllu().encode())
            digest.update(b"\n")
        return digest.hexdigest()


def read_data(
    train: Sequence[PathLike],
    dev: Sequence[PathLike],
    *,
    encoding: str,
    skip_invalid: bool,
    max_words: int,
    seen: Checksums | None,
) -> Data:
    """No dev sentence is among `seen`: those that another model of this run has learned.

    With None, the split is that of a run of format version 1.
    """
    if not train:
        raise ArcbeamError("name at least one training file")
    sources = [Source(path, encoding) for path in (*train, *dev)]
    bad = BadSentences(skip_invalid)
    files = [_read_file(source, bad, max_words) for source in sources]
    bad.report()
    treebanks, dev_files = files[: len(train)], files[len(train) :]
    if dev:
        return Data(treebanks, _unseen(dev_files, seen or frozenset()))
    data = hold_out(treebanks, seen or frozenset())
    if seen is None:
        data.dev = data.dev or data.train
    elif not is_enough(data.dev):
        return Data(treebanks, [])
    total = sum(map(len, treebanks))
    logger.info("no dev file: holding out %d of %d sentences", len(data.dev), total)
    return data


def is_enough(dev: Sequence[Sentence]) -> bool:
    return sum(map(len, dev)) >= MIN_DEV_WORDS


def _unseen(files: list[list[Sentence]], seen: Checksums) -> list[Sentence]:
    kept = [s for file in files for s, is_seen in zip(file, are_among(file, seen)) if not is_seen]
    if dropped := sum(map(len, files)) - len(kept):
        cause = "that the continued model or the silver's teacher was trained on"
        logger.warning("dev: leaving out %s %s", plural(dropped, "sentence"), cause)
    return kept


def _read_file(source: Source, bad: BadSentences, max_words: int) -> list[Sentence]:
    sentences = []
    for sentence in read_trees(source, bad):
        if len(sentence) > max_words:
            bad.handle(sentence.error(limits.sentence_too_long(max_words)))
        else:
            sentences.append(sentence)
    if not sentences:
        raise ArcbeamError(f"{source.name}: the file holds no usable sentence")
    return sentences


def hold_out(treebanks: list[list[Sentence]], seen: Checksums) -> Data:
    """A tenth of each file, at most 2,000 sentences in all, in runs that keep some context."""
    total = sum(map(len, treebanks))
    every = max(HELD_OUT_EVERY, -(-total // MAX_HELD_OUT))
    data = Data([], [])
    for sentences in treebanks:
        run = min(MAX_HELD_OUT_RUN, max(1, len(sentences) // (5 * every)))
        is_held = [
            number // run % every == every - 1 and not is_seen
            for number, is_seen in enumerate(are_among(sentences, seen))
        ]
        data.treebanks.append([s for s, held in zip(sentences, is_held) if not held])
        data.dev += [s for s, held in zip(sentences, is_held) if held]
    return data

"""The gold sentences of a run: read, checked, and split into training and dev."""

import dataclasses
import functools
import hashlib
import logging
from collections.abc import Iterator, Sequence
from itertools import chain

from parser.base import limits
from parser.base.errors import ArcbeamError, BadSentences, plural
from parser.base.paths import PathLike
from parser.corpus.passages import Checksums, are_among
from parser.corpus.sentence import Sentence
from parser.formats.source import Source
from parser.formats.treebank_files import read_gold

logger = logging.getLogger(__name__)

HELD_OUT_EVERY = 10
MAX_HELD_OUT = 2000
MAX_HELD_OUT_RUN = 20
# With fewer, LAS is uncertain by more than five points either way.
MIN_DEV_WORDS = 250


@dataclasses.dataclass
class Treebanks:
    files: list[list[Sentence]]  # the training sentences, file by file
    dev: list[Sentence]
    is_dev_checked: bool = True  # a run of format version 1 did not check its dev set

    @functools.cached_property
    def train(self) -> list[Sentence]:
        return list(chain.from_iterable(self.files))

    def fingerprint(self) -> str:
        """Returns a checksum of the sentences, whatever the names and encodings of their files."""
        digest = hashlib.sha256()
        for sentences in (*self.files, self.dev):
            for sentence in sentences:
                digest.update(sentence.to_conllu().encode())
            digest.update(b"\n")
        return digest.hexdigest()


def read_treebanks(
    paths: Sequence[PathLike], *, encoding: str, skip_invalid: bool, max_words: int
) -> list[list[Sentence]]:
    sources, bad = [Source(path, encoding) for path in paths], BadSentences(skip_invalid)
    files = [list(usable_trees(source, bad, max_words)) for source in sources]
    for source, sentences in zip(sources, files):
        if not sentences:
            raise ArcbeamError(f"{source.name}: the file holds no usable sentence")
    bad.report()
    return files


def usable_trees(source: Source, bad: BadSentences, max_words: int) -> Iterator[Sentence]:
    def check_length(sentence: Sentence) -> None:
        if len(sentence) > max_words:
            raise sentence.error(limits.sentence_too_long(max_words))

    return bad.passing(read_gold(source, bad), check_length)


def split_treebanks(
    train: list[list[Sentence]], dev: list[list[Sentence]], seen: Checksums | None = frozenset()
) -> Treebanks:
    """Takes dev from the `dev` files or, if there are none, holds it out of `train`.

    Dev gets no sentence among `seen`, which a continued model or a teacher has learned. With None,
    the split is the unchecked one with which a run of format version 1 began.
    """
    if dev:
        return Treebanks(train, _unseen(dev, seen or frozenset()), is_dev_checked=seen is not None)
    data = _hold_out(train, seen or frozenset())
    if seen is None:
        data.dev, data.is_dev_checked = data.dev or data.train, False
    elif not is_enough(data.dev):
        return Treebanks(train, [])
    logger.info("no dev file: holding out %d of %d sentences", len(data.dev), sum(map(len, train)))
    return data


def is_enough(dev: Sequence[Sentence]) -> bool:
    return sum(map(len, dev)) >= MIN_DEV_WORDS


def _unseen(files: list[list[Sentence]], seen: Checksums) -> list[Sentence]:
    kept = [s for file in files for s, is_seen in zip(file, are_among(file, seen)) if not is_seen]
    if dropped := sum(map(len, files)) - len(kept):
        cause = "that the continued model or the silver's teacher was trained on"
        logger.warning("dev: leaving out %s %s", plural(dropped, "sentence"), cause)
    return kept


def _hold_out(treebanks: list[list[Sentence]], seen: Checksums) -> Treebanks:
    """Holds out a tenth of each file, at most 2,000 sentences in all, in consecutive blocks."""
    total = sum(map(len, treebanks))
    every = max(HELD_OUT_EVERY, -(-total // MAX_HELD_OUT))
    data = Treebanks([], [])
    for sentences in treebanks:
        run = min(MAX_HELD_OUT_RUN, max(1, len(sentences) // (5 * every)))
        is_held = [
            number // run % every == every - 1 and not is_seen
            for number, is_seen in enumerate(are_among(sentences, seen))
        ]
        data.files.append([s for s, held in zip(sentences, is_held) if not held])
        data.dev += [s for s, held in zip(sentences, is_held) if held]
    return data

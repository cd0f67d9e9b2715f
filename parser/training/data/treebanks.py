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
from parser.corpus import guesses
from parser.corpus.passages import Checksums, are_among
from parser.corpus.sentence import EMPTY, Sentence
from parser.corpus.trees import check_tree, is_partial
from parser.formats.source import Source
from parser.formats.treebank_files import read_gold, read_partial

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
    train: Sequence[PathLike],
    dev: Sequence[PathLike],
    *,
    encoding: str,
    skip_invalid: bool,
    max_words: int,
) -> tuple[list[list[Sentence]], list[list[Sentence]]]:
    """Returns the sentences of each file. Only those for training may be annotated in part."""
    bad = BadSentences(skip_invalid)

    def read(path: PathLike, is_dev: bool) -> list[Sentence]:
        source = Source(path, encoding)
        found = _within(read_partial(source, bad), bad, max_words)
        sentences = list(bad.passing(found, _check_dev) if is_dev else found)
        if not sentences:
            raise ArcbeamError(f"{source.name}: the file holds no usable sentence")
        return _annotated(sentences, source.name)

    files = [read(path, False) for path in train], [read(path, True) for path in dev]
    bad.report()
    return files


def usable_trees(source: Source, bad: BadSentences, max_words: int) -> Iterator[Sentence]:
    return _within(read_gold(source, bad), bad, max_words)


def _within(sentences: Iterator[Sentence], bad: BadSentences, max_words: int) -> Iterator[Sentence]:
    def check_length(sentence: Sentence) -> None:
        if len(sentence) > max_words:
            raise sentence.error(limits.sentence_too_long(max_words))

    return bad.passing(sentences, check_length)


def _check_dev(sentence: Sentence) -> None:
    if is_partial(sentence) and sentence.comment(guesses.CHECKED):
        advice = f"correct them all, and write `# {guesses.CHECKED} = {guesses.ALL}`"
        raise sentence.error(f"dev needs whole trees, and some words are unchecked; {advice}")
    check_tree(sentence, one_root=False)


def _annotated(sentences: list[Sentence], name: str) -> list[Sentence]:
    def has_any(sentence: Sentence) -> bool:
        return {*sentence.heads, *sentence.deprels, *sentence.upos} != {None, EMPTY}

    if not (kept := list(filter(has_any, sentences))):
        cause = "has no annotation to learn from: every HEAD, DEPREL and UPOS is missing"
        if sentences[0].comment(guesses.CHECKED):
            comment = f"`# {guesses.CHECKED} = {guesses.MARKED}`"
            cause = f"nothing is checked yet; correct marked words, or confirm them by {comment}"
        raise sentences[0].error(cause)
    if left := len(sentences) - len(kept):
        logger.warning("%s: leaving out %s with nothing checked", name, plural(left, "sentence"))
    return kept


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
            number // run % every == every - 1 and not (is_seen or is_partial(sentences[number]))
            for number, is_seen in enumerate(are_among(sentences, seen))
        ]
        data.files.append([s for s, held in zip(sentences, is_held) if not held])
        data.dev += [s for s, held in zip(sentences, is_held) if held]
    return data

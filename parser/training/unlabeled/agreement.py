"""Runs the teachers of tri-training on the same sentences, and finds where they agree.

A teacher is a model, or a CoNLL file with another tool's parse.
"""

import dataclasses
import functools
import json
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from parser.base.errors import BadSentences
from parser.base.paths import PathLike
from parser.corpus import trees
from parser.corpus.extra_roots import folded_tree
from parser.corpus.sentence import CONFIDENCE, EMPTY, Sentence
from parser.corpus.side_by_side import aligned
from parser.features import batching
from parser.formats import conllu_plus
from parser.formats.conllu import read_conll
from parser.formats.source import Source, StringSource
from parser.formats.treebank_files import read_sentences
from parser.loading import load
from parser.pipeline import model_names
from parser.pipeline.model import Model

# A longer sentence is not parsed. No two teachers would agree on it, and it would take long.
MAX_WORDS = 500
NO_ENGINE = "file"


class Labelled(NamedTuple):
    """A stretch of the input: how much it was, and its agreed sentences as the first teacher's."""

    num_sentences: int
    num_words: int
    agreed: list[Sentence]

    def to_bytes(self) -> bytes:
        text = "".join(sentence.to_conllu() for sentence in self.agreed)
        return json.dumps([self.num_sentences, self.num_words, text], ensure_ascii=False).encode()

    @classmethod
    def read(cls, path: Path) -> "Labelled":
        with Source(path).binary() as stream:
            num_sentences, num_words, text = json.load(stream)
        agreed = read_conll(StringSource(text).blocks(), str(path), BadSentences())
        return cls(num_sentences, num_words, list(agreed))


def is_file(teacher: PathLike) -> bool:
    """Returns whether a teacher is given as its output, and not as a model."""
    is_bundled = isinstance(teacher, model_names.Bundled)
    return not is_bundled and Path(teacher).exists() and not Path(teacher).is_dir()


def _mean_confidence(sentence: Sentence) -> float:
    """Averages the words' confidences. Their minimum would keep only short sentences."""
    confidences = []
    for word in sentence:
        try:
            confidence = word.confidence
        except ValueError:
            confidence = None
        if confidence is None or not 0 <= confidence <= 1:
            wanted = f"{CONFIDENCE}= with a probability in MISC, as `parse --confidence` writes it"
            raise sentence.error(f"--min_confidence needs {wanted}", word.id)
        confidences.append(confidence)
    return statistics.fmean(confidences)


@dataclasses.dataclass(frozen=True)
class AgreementTask:
    """With a file among the teachers, `sources` is that file: its sentences bring their trees."""

    sources: Sequence[Source]
    teachers: Sequence[PathLike]
    engines: Sequence[str]  # one for each teacher
    shard_words: int
    min_confidence: float
    options: dict[str, Any]  # for reading
    precision: str

    def absolute(self) -> "AgreementTask":
        teachers = [
            Path(p).absolute() if is_file(p) else model_names.pinned(p) for p in self.teachers
        ]
        sources = [source.absolute() for source in self.sources]
        return dataclasses.replace(self, sources=sources, teachers=teachers)

    def compare_files(self) -> Iterator[Labelled]:
        """When every teacher is a file there is nothing to parse, and so nothing to save."""
        for window in batching.windows(self._groups(), self.shard_words, lambda g: len(g[0])):
            yield Labelled(len(window), sum(len(g[0]) for g in window), self._agreed(window))

    def shards(self) -> Iterator[list[Sentence]]:
        sentences: Iterable[Sentence]
        if any(map(is_file, self.teachers)):
            sentences = (sentence for (sentence,) in self._groups())
        else:
            run = self.model(0).start_run(until="tokenize", **self.options)
            sentences = run.parse(run.read.files(self.sources), batching.WINDOW_WORDS)
        return batching.windows(sentences, self.shard_words)

    def worker(self) -> Callable[[list[Sentence]], bytes]:
        models = [None if is_file(p) else self.model(n) for n, p in enumerate(self.teachers)]

        def label(shard: list[Sentence]) -> bytes:
            short = [sentence for sentence in shard if len(sentence) <= MAX_WORDS]
            parses = [
                model.parse(
                    short, confidence=self.needs_confidence(number), precision=self.precision
                )
                if model
                else short
                for number, model in enumerate(models)
            ]
            agreed = self._agreed(zip(*parses))
            return Labelled(len(shard), sum(map(len, shard)), agreed).to_bytes()

        return label

    def model(self, teacher_number: int) -> Model:
        return load(self.teachers[teacher_number], self.engines[teacher_number])

    def needs_confidence(self, teacher_number: int) -> bool:
        return teacher_number == 0 and self.min_confidence > 0

    def agree(self, parses: Sequence[Sentence]) -> bool:
        """Returns whether the heads and labels are the same, and make a tree.

        Another tool may leave words on 0 when its parse fails, and that is no tree. A model gives
        several roots only as its treebank did.
        """
        first, last, least = parses[0], parses[-1], self.min_confidence
        return (
            len(first) <= MAX_WORDS
            and (first.heads, first.deprels) == (last.heads, last.deprels)
            and None not in first.heads
            and EMPTY not in first.deprels
            and trees.is_tree(
                folded_tree(first).heads if self._has_a_model else trees.tree_heads(first)
            )
            and (not least or _mean_confidence(first) >= least)
        )

    @functools.cached_property
    def _has_a_model(self) -> bool:
        return not all(map(is_file, self.teachers))

    def _agreed(self, groups: Iterable[Sequence[Sentence]]) -> list[Sentence]:
        """Each group is one sentence as each teacher has it."""
        agreed = [group[0] for group in groups if self.agree(group)]
        for sentence in agreed:
            conllu_plus.make_usual(sentence)
        return agreed

    def _groups(self) -> Iterator[tuple[Sentence, ...]]:
        bad = BadSentences(self.options["skip_invalid"])
        parses = [read_sentences(source, bad) for source in self.sources]
        yield from aligned([source.name for source in self.sources], parses, bad)
        bad.report()

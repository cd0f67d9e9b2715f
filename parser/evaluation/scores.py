"""`evaluate`: streams gold and a system's output, and adds up their scores."""

import itertools
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from parser.base.arguments import checked
from parser.base.errors import ArcbeamError, BadSentences
from parser.base.paths import PathLike
from parser.corpus import side_by_side
from parser.corpus.sentence import Sentence
from parser.corpus.spacing import unspaced_text
from parser.corpus.trees import check_tree
from parser.evaluation.alignment import difference
from parser.evaluation.breakdown import BREAKDOWNS, Breakdown
from parser.evaluation.comparison import Comparison, Counts
from parser.evaluation.significance import counts_by_sentence, paired_bootstrap
from parser.features import batching
from parser.formats.objects import as_sentence
from parser.formats.source import Source
from parser.formats.treebank_files import read_sentences

logger = logging.getLogger(__name__)

Parses = PathLike | Iterable[PathLike] | Iterable[Sentence]

WINDOW_WORDS = 5000
TESTED = ("UAS", "LAS")
# A system is taken to have stopped before parsing if it opens with this many headless sentences.
HEADLESS_SENTENCES = 1000


@checked
def evaluate(
    gold: Parses,
    system: Parses,
    other: Parses | None = None,
    *,
    exclude_punct: bool = False,
    by: str | Sequence[str] = (),
    encoding: str = "utf-8",
    skip_invalid: bool = False,
) -> dict[str, Any]:
    """Returns the CoNLL 2018 metrics and `FullLAS`, each an F1 in percent.

    Takes files or sentences. Each name in `by` adds a table `by_label`, `by_length`, `by_genre` or
    `by_file`. A second system adds its own scores as `other`, and a paired test of UAS and LAS as
    `bootstrap`.
    """
    by = [by] if isinstance(by, str) else list(by)
    if unknown := set(by) - set(BREAKDOWNS):
        raise ArcbeamError(f"by must name some of {', '.join(BREAKDOWNS)}, not {min(unknown)!r}")
    bad = BadSentences(skip_invalid)
    given = [gold, system] if other is None else [gold, system, other]
    inputs = [_Input(parses, encoding, bad, is_gold=not side) for side, parses in enumerate(given)]

    def explain(stretch: side_by_side.Stretch) -> ArcbeamError:
        for side in inputs:
            if not side.last:
                return ArcbeamError(f"{side.name}: holds no sentence to score")
        return difference(stretch, [side.last for side in inputs if side.last])

    tallies = [_Tally(exclude_punct, by, () if other is None else TESTED) for _ in inputs[1:]]
    stretches = side_by_side.stretches(inputs, bad, unspaced_text, explain)
    for window in batching.windows(stretches, WINDOW_WORDS, lambda s: sum(map(len, s[0]))):
        wanted, *outputs = (list(itertools.chain(*side)) for side in zip(*window))
        for tally, output in zip(tallies, outputs):
            tally.add(Comparison(wanted, output))
    bad.report()
    if not tallies[0].counts:
        if bad.count:
            raise ArcbeamError("no valid sentence is left to score")
        logger.warning("the input is empty, so there is nothing to score")
        return {}
    report = tallies[0].report()
    if other is not None:
        report["other"] = tallies[1].report()
        report["bootstrap"] = {
            metric: paired_bootstrap(*(np.concatenate(t.by_sentence[metric]) for t in tallies))
            for metric in TESTED
        }
    return report


class _Tally:
    """One system's counts so far. Those of the `tested` metrics are also kept by sentence."""

    def __init__(self, exclude_punct: bool, by: Sequence[str], tested: Sequence[str]) -> None:
        self.exclude_punct, self.tables = exclude_punct, {name: Breakdown(name) for name in by}
        self.counts = defaultdict[str, Counts](Counts)
        self.by_sentence: dict[str, list[np.ndarray]] = {metric: [] for metric in tested}

    def add(self, comparison: Comparison) -> None:
        judgements = comparison.judgements(self.exclude_punct)
        counts = comparison.span_counts() | {name: j.counts() for name, j in judgements.items()}
        for name, count in counts.items():
            self.counts[name] = self.counts[name].plus(count)
        for table in self.tables.values():
            table.add(comparison, judgements)
        for metric, parts in self.by_sentence.items():
            parts.append(counts_by_sentence(comparison, judgements[metric]))

    def report(self) -> dict[str, Any]:
        tables = {f"by_{name}": table.rows() for name, table in self.tables.items()}
        return {name: count.f1 for name, count in self.counts.items()} | tables


class _Input:
    """The valid sentences of one argument. `name` and `last` say where the reading has come to."""

    def __init__(self, parses: Parses, encoding: str, bad: BadSentences, is_gold: bool) -> None:
        self.parses, self.encoding, self.bad, self.is_gold = parses, encoding, bad, is_gold
        self.name = "the input"
        self.last: Sentence | None = None

    def __iter__(self) -> Iterator[Sentence]:
        sentences, opening = self._read(), list[Sentence]()
        for sentence in itertools.islice(sentences, HEADLESS_SENTENCES):
            opening.append(sentence)
            if _has_heads(sentence):
                break
        is_parsed = self.is_gold or any(map(_has_heads, opening))

        def check(sentence: Sentence) -> None:
            if is_parsed or _has_heads(sentence):
                check_tree(sentence, one_root=False)

        for sentence in self.bad.passing(itertools.chain(opening, sentences), check):
            self.last = sentence
            yield sentence

    def _read(self) -> Iterator[Sentence]:
        is_one = isinstance(self.parses, str | os.PathLike)
        for item in [self.parses] if is_one else self.parses:  # type: ignore[union-attr]
            if isinstance(item, str | os.PathLike):
                source = Source(item, self.encoding)
                self.name = source.name
                yield from read_sentences(source, self.bad)
            else:
                yield as_sentence(item)


def _has_heads(sentence: Sentence) -> bool:
    return sentence.heads.count(None) < len(sentence)

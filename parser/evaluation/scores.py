"""`evaluate`: reads gold and a system's output, and gathers their scores."""

import logging
import os
from collections.abc import Iterable, Sequence
from typing import Any

from parser.corpus.conll import read_conll
from parser.corpus.errors import ArcbeamError, BadSentences, InputError
from parser.corpus.sentence import Sentence
from parser.corpus.source import PathLike, Source
from parser.corpus.trees import check_tree
from parser.evaluation.alignment import Corpus, Span
from parser.evaluation.breakdown import BREAKDOWNS, break_down
from parser.evaluation.comparison import Comparison
from parser.evaluation.significance import counts_by_sentence, paired_bootstrap

logger = logging.getLogger(__name__)

Parses = PathLike | Iterable[PathLike] | Iterable[Sentence]


def evaluate(
    gold: Parses,
    system: Parses,
    other: Parses | None = None,
    *,
    exclude_punct: bool = False,
    by: Sequence[str] = (),
    encoding: str = "utf-8",
    skip_invalid: bool = False,
) -> dict[str, Any]:
    """The CoNLL 2018 metrics by name, each an F1 in percent. Takes files or sentences.

    Each name in `by` adds a table `by_label`, `by_length`, `by_genre` or `by_file`. A second system
    adds its own scores as `other`, and a paired test of UAS and LAS as `bootstrap`.
    """
    by = [by] if isinstance(by, str) else by
    if unknown := set(by) - set(BREAKDOWNS):
        raise ArcbeamError(f"by must name some of {', '.join(BREAKDOWNS)}, not {min(unknown)!r}")
    bad = BadSentences(skip_invalid)
    inputs = [gold, system] if other is None else [gold, system, other]
    names, corpora = zip(*(_read(parses, encoding, bad) for parses in inputs))
    if not any(corpora) and not bad.count:
        logger.warning("the input is empty, so there is nothing to score")
        return {}
    if not all(corpora):
        raise ArcbeamError(f"{names[corpora.index([])]}: holds no sentence to score")
    gold_sentences, *outputs = _checked(list(corpora), bad)
    bad.report()
    comparisons = [Comparison(gold_sentences, output) for output in outputs]
    report, *others = (_report(comparison, exclude_punct, by) for comparison in comparisons)
    if others:
        report["other"], report["bootstrap"] = others[0], {}
        for metric in ("UAS", "LAS"):
            counts = (
                counts_by_sentence(c, c.judgements(exclude_punct)[metric]) for c in comparisons
            )
            report["bootstrap"][metric] = paired_bootstrap(*counts)
    return report


def _report(comparison: Comparison, exclude_punct: bool, by: Sequence[str]) -> dict[str, Any]:
    judgements = comparison.judgements(exclude_punct)
    counts = comparison.span_counts() | {name: j.counts() for name, j in judgements.items()}
    tables = {f"by_{name}": break_down(comparison, name, judgements) for name in by}
    return {name: count.f1 for name, count in counts.items()} | tables


def _read(parses: Parses, encoding: str, bad: BadSentences) -> tuple[str, list[Sentence]]:
    """A name for messages, and the sentences."""
    sentences: list[Sentence] = []
    name = "the input"
    for item in [parses] if isinstance(parses, str | os.PathLike) else parses:
        if isinstance(item, Sentence):
            sentences.append(item)
        elif isinstance(item, str | os.PathLike):
            source = Source(item, encoding)
            sentences += read_conll(source.blocks(), name := source.name, bad)
        else:
            sentences.append(Sentence.from_tokenlist(item))
    return name, sentences


def _checked(corpora: list[list[Sentence]], bad: BadSentences) -> list[list[Sentence]]:
    """Checks the trees. A skipped sentence is dropped on every side, so the texts still match."""
    dropped: set[Span] = set()
    for side, sentences in enumerate(corpora):
        # A system that stopped before parsing has no heads at all, and scores 0 for them.
        if side and all(head is None for sentence in sentences for head in sentence.heads):
            continue
        faulty = []
        for number, sentence in enumerate(sentences):
            try:
                check_tree(sentence, one_root=False)
            except InputError as error:
                bad.handle(error)
                faulty.append(number)
        if faulty:
            spans = Corpus.of(sentences).sentence_spans
            dropped.update(spans[number] for number in faulty)
    if not dropped:
        return corpora
    kept = [
        [
            s
            for s, span in zip(sentences, Corpus.of(sentences).sentence_spans)
            if span not in dropped
        ]
        for sentences in corpora
    ]
    if not all(kept):
        raise ArcbeamError("no valid sentence is left to score")
    return kept

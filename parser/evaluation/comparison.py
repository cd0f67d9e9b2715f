"""Judges each word of a system's output against gold, by each of the CoNLL 2018 metrics."""

import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from parser.corpus.sentence import EMPTY, Sentence, Word
from parser.corpus.trees import universal_label
from parser.evaluation.alignment import ROOT_INDEX, Corpus, Span, align

CONTENT_LABELS = frozenset(
    """acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl fixed
    flat goeswith iobj list nmod nsubj nummod obj obl orphan parataxis reparandum root vocative
    xcomp""".split()
)
FUNCTION_LABELS = frozenset({"aux", "case", "cc", "clf", "cop", "det", "mark"})
UNIVERSAL_FEATURES = frozenset(
    """Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood NumType Number Person
    Polarity Polite Poss PronType Reflex Tense VerbForm Voice""".split()
)
# UD's tag, and the five Penn Treebank tags that English evaluations leave out.
PUNCTUATION_TAGS = frozenset({"PUNCT", "``", "''", ":", ",", "."})


class Counts(NamedTuple):
    correct: int = 0
    gold: int = 0
    system: int = 0

    def plus(self, other: "Counts") -> "Counts":
        return Counts(*map(operator.add, self, other))

    @property
    def f1(self) -> float:
        return 200 * self.correct / max(1, self.gold + self.system)

    @property
    def precision(self) -> float:
        return 100 * self.correct / max(1, self.system)

    @property
    def recall(self) -> float:
        return 100 * self.correct / max(1, self.gold)


class Judgement(NamedTuple):
    """Masks over the gold words and the system's: which are right, and which count at all."""

    correct: np.ndarray  # over gold words
    gold: np.ndarray
    system: np.ndarray

    def within(self, gold: np.ndarray, system: np.ndarray) -> "Judgement":
        return Judgement(self.correct & gold, self.gold & gold, self.system & system)

    def counts(self) -> Counts:
        return Counts(*(int(mask.sum()) for mask in self))


class Comparison:
    def __init__(self, gold: Sequence[Sentence], system: Sequence[Sentence]) -> None:
        self.gold, self.system = Corpus.of(gold), Corpus.of(system)
        self.to_gold = align(self.gold, self.system)

    def span_counts(self) -> dict[str, Counts]:
        def count(gold: list[Span], system: list[Span]) -> Counts:
            return Counts(len(set(gold) & set(system)), len(gold), len(system))

        return {
            "Tokens": count(self.gold.token_spans, self.system.token_spans),
            "Sentences": count(self.gold.sentence_spans, self.system.sentence_spans),
        }

    def judgements(self, exclude_punct: bool = False) -> dict[str, Judgement]:
        """With `exclude_punct`, attachment scores skip punctuation, as in the paper."""
        judged = dict(self._judgements)
        if exclude_punct:
            gold = ~_mask(self.gold, is_punctuation)
            system = ~_mask(self.system, is_punctuation)
            system[list(self.to_gold)] = gold[list(self.to_gold.values())]
            judged |= {
                name: judged[name].within(gold, system) for name in ("UAS", "LAS", "FullLAS")
            }
        return judged

    @functools.cached_property
    def _judgements(self) -> dict[str, Judgement]:
        def same(view: Callable[[Word], object]) -> np.ndarray:
            return self._where(lambda g, s: view(gold[g].row) == view(system[s].row))

        gold, system = self.gold.words, self.system.words
        counterpart = {ROOT_INDEX: ROOT_INDEX, **self.to_gold}
        gold_children, system_children = (
            _function_children(self.gold),
            _function_children(self.system),
        )
        upos, xpos, feats = same(lambda w: w.upos), same(lambda w: w.xpos), same(_features)
        lemma = same(lambda w: w.lemma) | self._where(lambda g, _: gold[g].row.lemma == EMPTY)
        head = self._where(lambda g, s: counterpart.get(system[s].head) == gold[g].head)
        label = same(lambda w: universal_label(w.deprel))
        arc, morphology = head & label, label & upos & feats
        children = self._where(
            lambda g, s: (
                gold_children[g] == [counterpart.get(child) for child in system_children[s]]
                and all(morphology[child] for child in gold_children[g])
            )
        )
        everything = np.ones(len(gold), bool), np.ones(len(system), bool)
        content = _mask(self.gold, _is_content), _mask(self.system, _is_content)
        over_all = {"Words": self._where(lambda g, s: True), "UPOS": upos, "XPOS": xpos}
        over_all |= {"UFeats": feats, "AllTags": upos & xpos & feats, "Lemmas": lemma}
        over_all |= {"UAS": head, "LAS": arc, "FullLAS": head & same(lambda w: w.deprel)}
        over_content = {"CLAS": arc, "MLAS": arc & morphology & children, "BLEX": arc & lemma}
        return {name: Judgement(right, *everything) for name, right in over_all.items()} | {
            name: Judgement(right, *everything).within(*content)
            for name, right in over_content.items()
        }

    def _where(self, test: Callable[[int, int], bool]) -> np.ndarray:
        """Marks the gold words that are aligned and, with their counterpart, pass the test."""
        mask = np.zeros(len(self.gold.words), bool)
        mask[[g for s, g in self.to_gold.items() if test(g, s)]] = True
        return mask

    def gold_sentence_of_system_words(self) -> np.ndarray:
        starts = [span.start for span in self.gold.sentence_spans]
        return np.searchsorted(starts, [word.span.start for word in self.system.words], "right") - 1


def is_punctuation(word: Word) -> bool:
    return (word.xpos if word.upos == EMPTY else word.upos) in PUNCTUATION_TAGS


def _is_content(word: Word) -> bool:
    return universal_label(word.deprel) in CONTENT_LABELS


def _mask(corpus: Corpus, test: Callable[[Word], bool]) -> np.ndarray:
    return np.array([test(word.row) for word in corpus.words], bool)


def _features(word: Word) -> list[str]:
    pairs = word.feats.split("|")
    return sorted(pair for pair in pairs if pair.partition("=")[0] in UNIVERSAL_FEATURES)


def _function_children(corpus: Corpus) -> dict[int, list[int]]:
    children = defaultdict(list)
    for place, word in enumerate(corpus.words):
        if universal_label(word.row.deprel) in FUNCTION_LABELS:
            children[word.head].append(place)
    return children

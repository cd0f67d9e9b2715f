"""Attachment scores by label, by arc length, by genre and by file."""

import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from parser.corpus.sentence import Sentence, Word, opens
from parser.corpus.trees import universal_label
from parser.evaluation.comparison import Comparison, Counts, Judgement

BREAKDOWNS = ("label", "length", "genre", "file")
LENGTH_BINS = {"1": 1, "2": 2, "3": 3, "4": 4, "5-6": 6, "7-9": 9, "10-14": 14, "15+": np.inf}
ID_PREFIX = re.compile(r"[^\W\d_]+")


def length_bin(word: Word) -> str:
    if not word.head:
        return "root" if word.head == 0 else "_"
    return next(
        name for name, longest in LENGTH_BINS.items() if abs(word.id - word.head) <= longest
    )


class Breakdown:
    """For each group: its words, its UAS and LAS as F1, and the precision and recall of LAS.

    By label or length a system's word falls in the group that the system gave it. By label,
    UAS is therefore a recall: the share of the gold words that found their head.
    """

    def __init__(self, by: str) -> None:
        self.by = by
        self._counts = defaultdict[tuple[str, str], Counts](Counts)  # by group and metric
        self._declared: str | None = None

    def add(self, comparison: Comparison, judgements: dict[str, Judgement]) -> None:
        corpora = comparison.gold, comparison.system
        if self.by in ("label", "length"):
            name_of: Callable[[Word], str] = length_bin if self.by == "length" else _label
            gold, system = (np.array([name_of(word.row) for word in c.words]) for c in corpora)
        else:
            sentences = comparison.gold.sentences
            names = np.array(
                [self._genre(s) if self.by == "genre" else s.source for s in sentences]
            )
            gold = names[[word.sentence for word in comparison.gold.words]]
            system = names[comparison.gold_sentence_of_system_words()]
        for group in {*gold.tolist(), *system.tolist()}:
            for metric in ("UAS", "LAS"):
                counts = judgements[metric].within(gold == group, system == group).counts()
                self._counts[group, metric] = self._counts[group, metric].plus(counts)

    def rows(self) -> dict[str, dict[str, float]]:
        groups = sorted({group for group, _ in self._counts})
        table = {}
        for group in [*LENGTH_BINS, "root"] if self.by == "length" else groups:
            uas, las = self._counts[group, "UAS"], self._counts[group, "LAS"]
            if las.gold or las.system:
                table[group] = {
                    "gold": las.gold,
                    "system": las.system,
                    "UAS": uas.recall if self.by == "label" else uas.f1,
                    "LAS": las.f1,
                    "precision": las.precision,
                    "recall": las.recall,
                }
        return table

    def _genre(self, sentence: Sentence) -> str:
        """Returns `# genre` or `# meta::genre`, or else the letters that open `# sent_id`."""
        inherited = None if opens(sentence, "newdoc") else self._declared
        self._declared = sentence.comment("genre") or sentence.comment("meta::genre") or inherited
        prefix = ID_PREFIX.match(sentence.comment("sent_id") or "")
        return self._declared or (prefix[0] if prefix else "unknown")


def _label(word: Word) -> str:
    return universal_label(word.deprel)

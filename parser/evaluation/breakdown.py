"""Attachment scores by label, by arc length, by genre and by file."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from parser.corpus.sentence import Sentence, Word, starts
from parser.corpus.trees import universal_label
from parser.evaluation.comparison import Comparison, Judgement

BREAKDOWNS = ("label", "length", "genre", "file")
LENGTH_BINS = {"1": 1, "2": 2, "3": 3, "4": 4, "5-6": 6, "7-9": 9, "10-14": 14, "15+": np.inf}
ID_PREFIX = re.compile(r"[^\W\d_]+")


def length_bin(word: Word) -> str:
    if not word.head:
        return "root" if word.head == 0 else "_"
    return next(
        name for name, longest in LENGTH_BINS.items() if abs(word.id - word.head) <= longest
    )


def genres(sentences: Sequence[Sentence]) -> Iterator[str]:
    """The document's `# genre` or `# meta::genre`, or else the letters that open `# sent_id`."""
    declared = None
    for sentence in sentences:
        inherited = None if starts(sentence, "newdoc") else declared
        declared = sentence.comment("genre") or sentence.comment("meta::genre") or inherited
        prefix = ID_PREFIX.match(sentence.comment("sent_id") or "")
        yield declared or (prefix[0] if prefix else "unknown")


def break_down(
    comparison: Comparison, by: str, judgements: dict[str, Judgement]
) -> dict[str, dict[str, float]]:
    """For each group: its words, its UAS and LAS as F1, and the precision and recall of LAS.

    By label or length a system's word falls in the group that the system gave it. By label,
    UAS is therefore a recall: the share of the gold words that found their head.
    """
    corpora = comparison.gold, comparison.system
    if by in ("label", "length"):
        name_of: Callable[[Word], str] = length_bin if by == "length" else _label
        gold, system = (np.array([name_of(word.row) for word in c.words]) for c in corpora)
    else:
        sentences = comparison.gold.sentences
        names = np.array(
            list(genres(sentences)) if by == "genre" else [s.source for s in sentences]
        )
        gold = names[[word.sentence for word in comparison.gold.words]]
        system = names[comparison.gold_sentence_of_system_words()]
    groups = (
        [*LENGTH_BINS, "root"] if by == "length" else sorted({*gold.tolist(), *system.tolist()})
    )
    table = {}
    for group in groups:
        uas, las = (
            judgements[m].within(gold == group, system == group).counts() for m in ("UAS", "LAS")
        )
        if las.gold or las.system:
            table[group] = {
                "gold": las.gold,
                "system": las.system,
                "UAS": uas.recall if by == "label" else uas.f1,
                "LAS": las.f1,
                "precision": las.precision,
                "recall": las.recall,
            }
    return table


def _label(word: Word) -> str:
    return universal_label(word.deprel)

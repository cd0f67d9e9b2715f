"""The edit that turns a form into its lemma."""

import difflib
import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

CASINGS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "keep": str,
    "capitalize": str.capitalize,
    "upper": str.upper,
}
# FORM, UPOS, XPOS and FEATS.
Entry = tuple[str, str, str, str]


class Rule(NamedTuple):
    """Change the case, then replace a prefix and a suffix."""

    casing: str
    old_prefix: str
    new_prefix: str
    old_suffix: str
    new_suffix: str

    @classmethod
    @functools.lru_cache(100_000)
    def between(cls, form: str, lemma: str) -> "Rule":
        """Returns the rule that keeps the longest stem."""
        rules = []
        for casing, recase in CASINGS.items():
            word = recase(form)
            if word == lemma:
                return cls(casing, "", "", "", "")
            a, b, size = difflib.SequenceMatcher(None, word, lemma, False).find_longest_match()
            rules.append(cls(casing, word[:a], lemma[:b], word[a + size :], lemma[b + size :]))
        return min(rules, key=lambda rule: sum(map(len, rule[1:])))

    def apply(self, form: str) -> str | None:
        """Returns the lemma, or None if the rule does not fit."""
        casing, old_prefix, new_prefix, old_suffix, new_suffix = self
        word = CASINGS[casing](form)
        if old_prefix or old_suffix:
            start, end = len(old_prefix), len(word) - len(old_suffix)
            if start > end or not (word.startswith(old_prefix) and word.endswith(old_suffix)):
                return None
            word = word[start:end]
        lemma = f"{new_prefix}{word}{new_suffix}"
        return lemma if lemma.isalpha() else " ".join(lemma.split()) or None


def shared_start(word: str, other: str) -> int:
    """Returns how many characters the two begin with alike."""
    return sum(itertools.takewhile(bool, map(str.__eq__, word, other)))


def case_of(form: str) -> str:
    """Returns `l` for lower case, `C` for one capital at the start, and `U` for any others."""
    lower = form.lower()
    return "l" if form == lower else "C" if form[1:] == lower[1:] else "U"

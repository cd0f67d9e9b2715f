"""Predicts lemmas by edit rules, looked up by the word and its tags, or by its suffix."""

import difflib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from parser.corpus.sentence import EMPTY
from parser.corpus.vocabulary import MAX_FEATURE_CHARS, Memo, straighten_quotes

CASINGS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "keep": str,
    "capitalize": str.capitalize,
    "upper": str.upper,
}
SUFFIX_SIZES = range(7, -1, -1)
NUM_LEXICAL_CONTEXTS = 4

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
    def between(cls, form: str, lemma: str) -> "Rule":
        """The rule that keeps the longest stem."""
        rules = []
        for casing, recase in CASINGS.items():
            word = recase(form)
            if word == lemma:
                return cls(casing, "", "", "", "")
            a, b, size = difflib.SequenceMatcher(None, word, lemma, False).find_longest_match()
            rules.append(cls(casing, word[:a], lemma[:b], word[a + size :], lemma[b + size :]))
        return min(rules, key=lambda rule: sum(map(len, rule[1:])))

    def apply(self, form: str) -> str | None:
        """The lemma, or None if the rule does not fit."""
        word = CASINGS[self.casing](form)
        start, end = len(self.old_prefix), len(word) - len(self.old_suffix)
        if start > end or not (word.startswith(self.old_prefix) and word.endswith(self.old_suffix)):
            return None
        return " ".join((self.new_prefix + word[start:end] + self.new_suffix).split()) or None


def _plain(form: str) -> str:
    """In NFC with straight apostrophes. A lone quote stays, as it is often its own lemma."""
    form = unicodedata.normalize("NFC", form)
    return straighten_quotes(form) if len(form) > 1 else form


def contexts(entry: Entry) -> Iterator[str]:
    """The keys under which a rule is looked for, the most specific first."""
    form, upos, xpos, feats = entry
    lower, tags = form.lower(), f"{upos}\t{xpos}\t{feats}"
    for word in ("=" + form, "~" + lower):
        yield f"{word}\t{tags}"
        yield f"{word}\t{upos}"
    case = "l" if form == lower else "C" if form[1:] == lower[1:] else "U"
    for tag in (tags, upos):
        for size in SUFFIX_SIZES:
            yield f"{case}{size}{lower[max(0, len(lower) - size) :]}\t{tag}"


class Lemmatizer:
    def __init__(self, rules: Sequence[Sequence[str]], table: Mapping[str, int]) -> None:
        self.rules, self.table = [Rule(*rule) for rule in rules], dict(table)
        self._lemmas = Memo(self._lemma)

    @classmethod
    def learn(cls, examples: Iterable[tuple[Entry, str]]) -> "Lemmatizer":
        """Fills the table from general contexts to specific ones, noting only the exceptions."""
        counts = Counter(
            ((_plain(entry[0]), *entry[1:]), lemma)
            for entry, lemma in examples
            if (lemma != EMPTY or entry[0] == EMPTY) and len(entry[0]) <= MAX_FEATURE_CHARS
        )
        numbers: dict[Rule, int] = {}
        items = [
            (
                list(contexts(entry)),
                numbers.setdefault(Rule.between(entry[0], lemma), len(numbers)),
                n,
            )
            for (entry, lemma), n in counts.items()
        ]
        rules = list(numbers)
        table: dict[str, int] = {}
        predicted = [-1] * len(items)
        for level in reversed(range(NUM_LEXICAL_CONTEXTS + 2 * len(SUFFIX_SIZES))):
            groups = defaultdict(list)
            for place, (keys, _, _) in enumerate(items):
                groups[keys[level]].append(place)
            for key, places in groups.items():
                votes: Counter[int] = Counter()
                for place in places:
                    _, rule, count = items[place]
                    # Unknown words behave like rare ones, so a suffix counts each word once. The
                    # small bonus breaks ties in favour of the more general context.
                    weight = count if level < NUM_LEXICAL_CONTEXTS else 1
                    votes[rule] += 100 * weight + (rule == predicted[place])
                winner = votes.most_common(1)[0][0]
                # Suffix contexts depend on case, so an inflected word is noted for its other cases.
                is_inflected = level == NUM_LEXICAL_CONTEXTS - 1 and any(rules[winner][1:])
                if is_inflected or any(predicted[place] != winner for place in places):
                    table[key] = winner
                    for place in places:
                        predicted[place] = winner
        return cls(rules, table)

    def describe(self) -> dict[str, Any]:
        return {"rules": self.rules, "table": self.table}

    def lemmatize(self, entries: Iterable[Entry]) -> list[str]:
        return list(map(self._lemmas.__getitem__, entries))

    def _lemma(self, entry: Entry) -> str:
        form = _plain(entry[0])
        if len(form) <= MAX_FEATURE_CHARS:
            for key in contexts((form, *entry[1:])):
                if key in self.table and (lemma := self.rules[self.table[key]].apply(form)):
                    return unicodedata.normalize("NFC", lemma)
        return form

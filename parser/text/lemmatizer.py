"""Predicts lemmas by edit rules.

A rule is looked up by the word and its tags. Failing that, an encoder chooses one, and failing
that, it is looked up by the word's suffix.
"""

import difflib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from parser.base.limits import MAX_FEATURE_CHARS
from parser.base.memo import Memo
from parser.corpus.nfc import nfc
from parser.corpus.sentence import EMPTY
from parser.corpus.word_forms import is_address, straighten_quotes
from parser.features.tagger_vocabulary import NO_RULE
from parser.features.vocabulary import WITHHELD

CASINGS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "keep": str,
    "capitalize": str.capitalize,
    "upper": str.upper,
}
SUFFIX_SIZES = range(7, -1, -1)
NUM_LEXICAL_CONTEXTS = 4
# A rule that fewer distinct words follow is irregular.
MIN_RULE_WORDS = 3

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
        word = CASINGS[self.casing](form)
        start, end = len(self.old_prefix), len(word) - len(self.old_suffix)
        if start > end or not (word.startswith(self.old_prefix) and word.endswith(self.old_suffix)):
            return None
        return " ".join((self.new_prefix + word[start:end] + self.new_suffix).split()) or None


def _plain(form: str) -> str:
    """Returns the form in NFC with straight apostrophes. A lone quote is often its own lemma."""
    form = nfc(form)
    return straighten_quotes(form) if len(form) > 1 else form


def _is_example(form: str, lemma: str) -> bool:
    return (lemma != EMPTY or form == EMPTY) and len(form) <= MAX_FEATURE_CHARS


def contexts(entry: Entry) -> Iterator[str]:
    """Yields the keys under which a rule is looked for, the most specific first."""
    form, upos, xpos, feats = entry
    lower, tags = form.lower(), f"{upos}\t{xpos}\t{feats}"
    for word in ("=" + form, "~" + lower):
        yield f"{word}\t{tags}"
        yield f"{word}\t{upos}"
    case = "l" if form == lower else "C" if form[1:] == lower[1:] else "U"
    for tag in (tags, upos):
        for size in SUFFIX_SIZES:
            yield f"{case}{size}{lower[max(0, len(lower) - size) :]}\t{tag}"


def without_addresses(table: Mapping[str, int]) -> dict[str, int]:
    return {key: rule for key, rule in table.items() if not is_address(key.partition("\t")[0][1:])}


def rules_without_addresses(rules: Sequence[Sequence[str]]) -> list[Rule]:
    """Replaces each rule that spells out an address with a unique one that fits no word."""
    return [
        Rule("keep", WITHHELD, str(number), "", "") if any(map(is_address, rule)) else Rule(*rule)
        for number, rule in enumerate(rules)
    ]


class _Example(NamedTuple):
    keys: list[str]
    rule: int
    times: int
    may_show: bool  # whether a model's file may spell the word out


def _examples(counts: Counter[tuple[Entry, str]], numbers: dict[Rule, int]) -> list[_Example]:
    """Gives every rule a number, and leaves out the private words that have a rule to themselves.

    People share models. So an address is private, as is a word that was seen once, unless that is
    irregular and in lower case.
    """
    rules = {pair: Rule.between(pair[0][0], pair[1]) for pair in counts}
    words: Counter[str] = Counter()
    for (entry, _), times in counts.items():
        words[entry[0].lower()] += times
    followers = Counter(rule for _, rule in {(pair[0][0], rule) for pair, rule in rules.items()})
    examples = []
    for (entry, lemma), rule in rules.items():
        form, number, edits = entry[0], numbers.setdefault(rule, len(numbers)), any(rule[1:])
        is_irregular = edits and followers[rule] < MIN_RULE_WORDS
        may_show = words[form.lower()] > 1 or (form.islower() and is_irregular)
        may_show &= not is_address(form)
        if may_show or not edits or followers[rule] > 1:
            examples.append(_Example(list(contexts(entry)), number, counts[entry, lemma], may_show))
    return examples


class Lemmatizer:
    def __init__(self, rules: Sequence[Sequence[str]], table: Mapping[str, int]) -> None:
        self.rules, self.table = [Rule(*rule) for rule in rules], dict(table)
        self._lemmas = Memo(self._lemma)

    @classmethod
    def learn(
        cls, examples: Iterable[tuple[Entry, str]], base: "Lemmatizer | None" = None
    ) -> "Lemmatizer":
        """Fills the table from general contexts to specific ones, noting only the exceptions.

        What `base` says of suffixes stands; what it says of words may be overruled.
        """
        counts = Counter(
            ((_plain(entry[0]), *entry[1:]), lemma)
            for entry, lemma in examples
            if _is_example(entry[0], lemma)
        )
        numbers = {rule: number for number, rule in enumerate(base.rules if base else ())}
        items = _examples(counts, numbers)
        rules = list(numbers)
        table = dict(base.table) if base else {}
        predicted = [-1] * len(items)
        for level in reversed(range(NUM_LEXICAL_CONTEXTS + 2 * len(SUFFIX_SIZES))):
            groups, is_lexical = defaultdict(list), level < NUM_LEXICAL_CONTEXTS
            for place, item in enumerate(items):
                groups[item.keys[level]].append(place)
            for key, places in groups.items():
                first = items[places[0]]
                if key in table:
                    for place in places:
                        predicted[place] = table[key]
                    if not is_lexical:
                        continue
                elif not first.may_show and (is_lexical or len(places) == 1):
                    continue
                votes: Counter[int] = Counter()
                for place in places:
                    _, rule, times, _ = items[place]
                    # Unknown words behave like rare ones, so a suffix counts each word once. The
                    # small bonus breaks ties in favour of the more general context.
                    votes[rule] += 100 * (times if is_lexical else 1) + (rule == predicted[place])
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

    def rules_of(self, forms: Sequence[str], lemmas: Sequence[str]) -> list[int]:
        """Returns the number of the rule that makes each lemma, or NO_RULE."""
        numbers = {rule: number for number, rule in enumerate(self.rules)}
        found = {
            (form, lemma): numbers.get(Rule.between(_plain(form), lemma), NO_RULE)
            for form, lemma in set(zip(forms, lemmas))
            if _is_example(form, lemma)
        }
        return [found.get(pair, NO_RULE) for pair in zip(forms, lemmas)]

    def lemmatize(self, entries: Iterable[Entry] | Iterable[tuple[*Entry, int]]) -> list[str]:
        """An entry may end with the number of the rule that an encoder chose."""
        return list(map(self._lemmas.__getitem__, entries))

    def _lemma(self, entry: tuple) -> str:
        form = _plain(entry[0])
        if len(form) <= MAX_FEATURE_CHARS:
            keys = contexts((form, entry[1], entry[2], entry[3]))
            rules = (self.table.get(key, NO_RULE) for key in keys)
            for rule in chain(islice(rules, NUM_LEXICAL_CONTEXTS), entry[4:], rules):
                if rule != NO_RULE and (lemma := self.rules[rule].apply(form)):
                    return nfc(lemma)
        return form

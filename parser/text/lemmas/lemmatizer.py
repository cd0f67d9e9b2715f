"""Predicts lemmas by edit rules.

A rule is looked up by the word and its tags. Failing that, an encoder's rule or that of the word's
suffix makes a guess. Unless the guess is a known lemma, a linear model has the last word.
Lemmas that list morphemes have a model of their own. If most do, the table holds only its mistakes.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from parser.base.limits import MAX_FEATURE_CHARS
from parser.base.memo import Memo
from parser.corpus.nfc import nfc
from parser.corpus.sentence import EMPTY
from parser.corpus.word_forms import is_address, straighten_quotes
from parser.features.tagger_vocabulary import NO_RULE
from parser.features.vocabulary import WITHHELD
from parser.text.folding import Folding
from parser.text.lemmas.morphemes import Morphemes, find_separator
from parser.text.lemmas.ranker import Ranker
from parser.text.lemmas.rules import Entry, Rule, case_of
from parser.text.word_list import WordList

SUFFIX_SIZES = range(7, -1, -1)
NUM_LEXICAL_CONTEXTS = 4
# A rule that fewer distinct words follow is irregular.
MIN_RULE_WORDS = 3
MIN_HOMOGRAPH_COUNT = 10


def _plain(form: str, folding: Folding) -> str:
    """Returns the folded form with straight apostrophes. A lone quote is often its own lemma."""
    form = folding.for_lemma(form)
    return form if form.isalnum() or len(form) < 2 else straighten_quotes(form)


def _is_example(form: str, lemma: str) -> bool:
    return (lemma != EMPTY or form == EMPTY) and len(form) <= MAX_FEATURE_CHARS


def contexts(entry: Entry) -> list[str]:
    """Returns the keys under which a rule is looked for, the most specific first."""
    return [*_lexical_contexts(entry), *_suffix_contexts(entry)]


def _lexical_contexts(entry: Entry) -> tuple[str, ...]:
    form, upos, xpos, feats = entry
    exact, loose, others = f"={form}\t{upos}", f"~{form.lower()}\t{upos}", f"\t{xpos}\t{feats}"
    return exact + others, exact, loose + others, loose


def _suffix_contexts(entry: Entry) -> Iterator[str]:
    form, upos, xpos, feats = entry
    lower, tags, case = form.lower(), f"{upos}\t{xpos}\t{feats}", case_of(form)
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
            examples.append(_Example(contexts(entry), number, counts[entry, lemma], may_show))
    return examples


class Lemmatizer:
    """A model of format version 1 has only the table."""

    def __init__(
        self,
        folding: Folding,
        words: WordList | None,
        rules: Sequence[Sequence[str]],
        table: Mapping[str, int],
        homographs: Mapping[str, Sequence[str]] | None = None,
        ranker: Mapping[str, Any] | None = None,
        morphemes: Mapping[str, Any] | None = None,
    ) -> None:
        self.folding, self.rules, self.table = folding, [Rule(*rule) for rule in rules], dict(table)
        self.homographs = dict(homographs or {})
        self.ranker = Ranker(words, **ranker) if ranker else None
        self.morphemes = Morphemes(**morphemes) if morphemes else None
        self._lemmas = Memo(self._lemma)

    @classmethod
    def learn(
        cls,
        examples: Iterable[tuple[Entry, str]],
        folding: Folding,
        words: WordList | None = None,
        lexicon: Mapping[str, Sequence[Sequence[str]]] | None = None,
        base: "Lemmatizer | None" = None,
    ) -> "Lemmatizer":
        counts = Counter(
            ((_plain(entry[0], folding), *entry[1:]), lemma)
            for entry, lemma in examples
            if _is_example(entry[0], lemma)
        )
        public = Counter({k: n for k, n in counts.items() if not is_address(f"{k[0][0]} {k[1]}")})
        old = base.morphemes if base else None
        separator = old.separator if old else find_separator(public)
        morphemes = Morphemes.learn(public, separator, old) if separator else None
        for_all = morphemes if morphemes and morphemes.is_usual else None
        model = cls(folding, words, *_learn_table(counts, base, for_all))
        model.homographs = (base.homographs if base else {}) | _homographs(public)
        model.morphemes, ranked = morphemes, {} if for_all else public
        model.ranker = Ranker.count(ranked, words, lexicon or {}, base.ranker if base else None)
        model.ranker.fit(ranked)
        return model

    def describe(self) -> dict[str, Any]:
        models = {"ranker": self.ranker, "morphemes": self.morphemes}
        described = {name: model.describe() for name, model in models.items() if model}
        return {
            "rules": self.rules,
            "table": self.table,
            "homographs": self.homographs,
            **described,
        }

    def rules_of(self, forms: Sequence[str], lemmas: Sequence[str]) -> list[int]:
        """Returns the number of the rule that makes each lemma, or NO_RULE."""
        numbers = {rule: number for number, rule in enumerate(self.rules)}
        found = {
            (form, lemma): numbers.get(Rule.between(_plain(form, self.folding), lemma), NO_RULE)
            for form, lemma in set(zip(forms, lemmas))
            if _is_example(form, lemma)
        }
        return [found.get(pair, NO_RULE) for pair in zip(forms, lemmas)]

    def learnable_rules(self, forms: Sequence[str], lemmas: Sequence[str]) -> list[int]:
        """Returns the rules that many words follow, and those that only context can choose."""
        rules = self.rules_of(forms, lemmas)
        counts = Counter(rule for _, rule in set(zip(forms, rules)))
        wanted = {
            (key.partition("\t")[0], lemma) for key, own in self.homographs.items() for lemma in own
        }
        chosen = {
            rule for form, lemma, rule in zip(forms, lemmas, rules) if (form, lemma) in wanted
        }
        if not (self.morphemes and self.morphemes.is_usual):
            chosen |= {rule for rule, count in counts.items() if count >= MIN_RULE_WORDS}
        return sorted(chosen - {NO_RULE})

    def lemmatize(self, entries: Iterable[Entry] | Iterable[tuple[*Entry, int]]) -> list[str]:
        """An entry may end with the number of the rule that an encoder chose."""
        if self.morphemes:
            return self._by_morphemes(self.morphemes, list(entries))
        return list(map(self._lemmas.__getitem__, entries))

    @functools.cached_property
    def _listed_words(self) -> set[str]:
        """The words, in lower case, that have a rule or a choice of lemmas of their own."""
        keys = [key[1:] for key in self.table if key.startswith(("=", "~"))]
        return {key.partition("\t")[0].lower() for key in (*keys, *self.homographs)}

    def _by_morphemes(self, morphemes: Morphemes, entries: Sequence[tuple]) -> list[str]:
        lemmas = list(map(self._lemmas.get, entries))
        missing = dict.fromkeys(given for given, lemma in zip(entries, lemmas) if lemma is None)
        forms = {given: _plain(given[0], self.folding) for given in missing}
        new = [given for given in forms if len(given[0]) <= MAX_FEATURE_CHARS]
        guesses = morphemes.lemmas([forms[given] for given in new], [given[2] for given in new])
        listed, lexicon = self._listed_words, self.ranker.lexicon if self.ranker else {}
        found = dict(zip(new, map(nfc, guesses)))
        for given in new:
            if not morphemes.is_usual:
                is_list = morphemes.separator in found[given]
                found[given] = self._lemma(given, found[given] if is_list else None)
            elif (lower := forms[given].lower()) in listed or lower in lexicon:
                found[given] = self._lemma(given, found[given])
        self._lemmas.add(found)
        forms |= found
        return [lemma or forms[given] for given, lemma in zip(entries, lemmas)]

    def _lemma(self, given: tuple, by_morphemes: str | None = None) -> str:
        form = _plain(given[0], self.folding)
        if len(form) > MAX_FEATURE_CHARS:
            return form
        entry: Entry = form, given[1], given[2], given[3]
        lower, chosen, look_up = form.lower(), self._first_fit(given[4:], form), self.table.get
        if lower in self._listed_words:
            if chosen and chosen in self.homographs.get(_homograph_key(entry), ()):
                return chosen
            if lemma := self._first_fit(map(look_up, _lexical_contexts(entry)), form):
                return lemma
        guess = chosen or self._first_fit(map(look_up, _suffix_contexts(entry)), form) or form
        if (ranker := self.ranker) is None:
            return guess
        if lower not in ranker.lexicon:
            if ranker.knows(guess, entry[1]):
                return guess
            if by_morphemes:
                return by_morphemes
        if ranker.is_safe(entry, guess, by_encoder=chosen is not None):
            return guess
        return nfc(ranker.lemma(entry, guess))

    def _first_fit(self, rules: Iterable[int | None], form: str) -> str | None:
        for rule in rules:
            if rule is not None and rule != NO_RULE and (lemma := self.rules[rule].apply(form)):
                return nfc(lemma)
        return None


def _learn_table(
    counts: Counter[tuple[Entry, str]], base: Lemmatizer | None, morphemes: Morphemes | None
) -> tuple[list[Rule], dict[str, int]]:
    """Fills the table from general contexts to specific ones, noting only the exceptions.

    What `base` says of suffixes stands; what it says of words may be overruled.
    """
    numbers = {rule: number for number, rule in enumerate(base.rules if base else ())}
    levels = NUM_LEXICAL_CONTEXTS + (0 if morphemes else 2 * len(SUFFIX_SIZES))
    if morphemes:
        counts = _exceptions(counts, morphemes, base._listed_words if base else set())
    items = _examples(counts, numbers)
    rules = list(numbers)
    table = dict(base.table) if base else {}
    predicted = [-1] * len(items)
    for level in reversed(range(levels)):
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
    return rules, table


def _exceptions(
    counts: Counter[tuple[Entry, str]], morphemes: Morphemes, listed: set[str]
) -> Counter[tuple[Entry, str]]:
    """Returns the examples of the words that are `listed`, or that the model ever gets wrong."""
    entries = [entry for entry, _ in counts]
    guesses = morphemes.lemmas([entry[0] for entry in entries], [entry[2] for entry in entries])
    wrong = {entry[0].lower() for (entry, lemma), guess in zip(counts, guesses) if guess != lemma}
    wanted = wrong | listed
    return Counter({pair: n for pair, n in counts.items() if pair[0][0].lower() in wanted})


def _homograph_key(entry: Entry) -> str:
    return f"{entry[0].lower()}\t{entry[1]}\t{entry[2]}\t{entry[3]}"


def _homographs(counts: Counter[tuple[Entry, str]]) -> dict[str, list[str]]:
    """Returns the words that have several common lemmas under the same tags, as `'s` has."""
    lemmas = defaultdict(set)
    for (entry, lemma), count in counts.items():
        if count >= MIN_HOMOGRAPH_COUNT:
            lemmas[_homograph_key(entry)].add(lemma)
    return {key: sorted(own) for key, own in sorted(lemmas.items()) if len(own) > 1}

"""Ranks the lemmas that a new word could have.

The candidates come from edits, from known lemmas and irregular forms that begin like the word, and
from a lexicon. One that the treebank or the plain text knows tends to win.
"""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from parser.corpus.word_forms import is_address
from parser.text.lemmas import choices
from parser.text.lemmas.irregular_forms import IrregularForms, Listing, list_irregular
from parser.text.lemmas.rules import Entry, Rule, case_of, shared_start
from parser.text.word_list import NAME, WordList

Edit = tuple[str, str, str, str]  # the fields of a `Rule` after its casing
IDENTITY: Edit = ("", "", "", "")
# By default, a lexicon is right, and a lemma is about as common as its form.
PRIOR = {"lexicon": 6.0, "g~absent": -3.0, "g~-4": -2.0, "g~-3": -1.0}
# With few words to learn from, the guess of the rules is worth more than the weights.
GUESS, GUESS_WEIGHT, FEW_WORDS = "guess", 3.0, 50
MAX_EDIT_CHARS = 8  # of an edit that only one word follows
MIN_SUPPORT = 2  # of a short edit whose result is not known
MIN_STEM, MAX_ENDING = 3, 3  # of a known lemma that no edit leads to
# Words are learned under the wrong tags this often, as a tagger will give them.
TAG_NOISE = 0.05
# Tags under which this share of at least so many words are their own lemmas need no ranking.
PLAIN_SHARE, MIN_PLAIN_WORDS = 0.96, 25
NUM_USUAL_EDITS = 8  # of a UPOS: a word whose forms by these are words too is a lemma
NUM_GENERAL_FEATURES = 10  # see `_features`


class _Candidate(NamedTuple):
    lemma: str
    casing: str
    edit: Edit
    support: int  # how many words of the same UPOS have the edit
    is_known: int  # 2 as a lemma of the same UPOS, 1 of another
    is_listed: bool  # in the lexicon
    shared: int  # letters at the start, with an irregular form of the lemma


class Ranker:
    """`edits` and `lemmas` are listed by UPOS. An edit ends with the size of its evidence."""

    def __init__(
        self,
        words: WordList | None,
        edits: Mapping[str, Sequence[Sequence[Any]]],
        lemmas: Mapping[str, Sequence[str]],
        lexicon: Mapping[str, Sequence[Sequence[str]]],
        plain_tags: Sequence[str],
        weights: choices.Weights,
        irregular: Listing | None = None,
    ) -> None:
        self.irregular = IrregularForms(irregular or {}, lemmas)
        self.words, self.edits, self.lemmas = words, edits, lemmas
        self.lexicon, self.plain_tags, self.weights = lexicon, plain_tags, dict(weights)
        self._plain = {tuple(tags.split(" ")) for tags in plain_tags}
        self._support = {(upos, tuple(e[:4])): e[4] for upos, own in edits.items() for e in own}
        self._by_suffix: dict[tuple[str, str], list[Edit]] = {}
        for upos, edit in self._support:
            self._by_suffix.setdefault((upos, edit[2]), []).append(edit)
        self._longest = max((len(suffix) for _, suffix in self._by_suffix), default=0)
        self._known = {upos: set(own) for upos, own in lemmas.items()}
        self._any_known = set().union(*self._known.values())

    @classmethod
    def count(
        cls,
        examples: Mapping[tuple[Entry, str], int],
        words: WordList | None,
        lexicon: Mapping[str, Sequence[Sequence[str]]],
        base: "Ranker | None",
    ) -> "Ranker":
        """Returns one without weights. It lists no lemma that was seen only once."""
        support = Counter(base._support if base else {})
        support.update((upos, _edit(form, lemma)) for form, upos, lemma in _types(examples))
        edits, lemmas, times = defaultdict(list), defaultdict(set), Counter[str]()
        for (upos, edit), count in sorted(support.items()):
            if count > 1 or (len("".join(edit)) <= MAX_EDIT_CHARS and not edit[0] + edit[1]):
                edits[upos].append([*edit, count])
        for (_, lemma), count in examples.items():
            times[lemma] += count
        for entry, lemma in examples:
            if times[lemma] > 1:
                lemmas[entry[1]].add(lemma)
        for upos, own in base.lemmas.items() if base else ():
            lemmas[upos].update(own)
        listed = {upos: sorted(lemmas[upos]) for upos in sorted(lemmas)}
        lexicon = {**(base.lexicon if base else {}), **lexicon}
        plain = base.plain_tags if base else _plain_tags(examples)
        irregular = list_irregular(examples, base.irregular.listing if base else {})
        weights = base.weights if base else PRIOR
        return cls(words, dict(edits), listed, lexicon, plain, weights, irregular)

    def fit(self, examples: Mapping[tuple[Entry, str], int]) -> None:
        """Each word is ranked as if the treebank lacked it.

        It is learned a second time by its general features alone, or the many particular ones
        would leave them too little weight for a word that is really new.
        """

        def spelling(form: str, lemma: str) -> str:
            """`India` still shows its lemma to `india`, but `Cats` does not to `cats`."""
            return form if form.lower() == lemma.lower() else form.lower()

        uses = defaultdict(list)
        for (entry, lemma), count in examples.items():
            uses[lemma].append((spelling(entry[0], lemma), entry[1], count))

        def lessons() -> Iterator[choices.Choice]:
            for entry, lemma in choices.with_wrong_tags(examples, TAG_NOISE):
                word, gone = entry[0].lower(), spelling(entry[0], lemma)
                tags = [tag for w, tag, n in uses[lemma] if w != gone for _ in range(min(n, 2))]
                is_known = 1 + (entry[1] in tags) if len(tags) > 1 else 0
                found = self._candidates(entry, {lemma: is_known}, _edit(entry[0], lemma))
                if lemma in found and len(found) > 1:
                    right = list(found).index(lemma)
                    own = [self._features(entry, candidate) for candidate in found.values()]
                    yield choices.Choice(word, own, right)
                    yield choices.Choice(word, [f[-NUM_GENERAL_FEATURES:] for f in own], right)

        trust = self.weights.get(GUESS, GUESS_WEIGHT)
        self.weights = choices.fit(lessons(), self.weights)
        self.weights[GUESS] = round(
            min(trust, GUESS_WEIGHT * FEW_WORDS / (FEW_WORDS + len(examples))), 2
        )

    def describe(self) -> dict[str, Any]:
        names = "edits", "lemmas", "lexicon", "plain_tags", "weights"
        return {name: getattr(self, name) for name in names} | {"irregular": self.irregular.listing}

    def knows(self, lemma: str, upos: str) -> bool:
        return lemma in self._known.get(upos, ())

    def is_safe(self, entry: Entry, guess: str, *, by_encoder: bool) -> bool:
        """Returns whether ranking, which is slow, would seldom improve on the guess."""
        form, upos = entry[:2]
        word, lower = form.lower(), guess.lower()
        if not (word.isalpha() or any(map(str.isalpha, word))):
            return True
        if listed := self.lexicon.get(word):
            return any(guess == lemma and tag in (upos, "") for lemma, tag in listed)
        is_likely = word != lower and self._frequency(lower) and upos not in self.irregular.closed
        if not is_likely and self._like(word, upos):
            return False
        if word == lower:
            if entry[1:] in self._plain:
                return not (guess == lower and self._is_name(form, upos))
            return guess == form and is_address(form)
        # The guess is the only word of the text that an edit leads to, or there is none.
        if not (self._frequency(lower) or (by_encoder and self.words)):
            return False
        others = (lemma for lemma, _ in self._by_rules(word, upos) if lemma not in (word, lower))
        return not any(map(self._frequency, others))

    def lemma(self, entry: Entry, guess: str) -> str:
        found = self._candidates(entry, {}, None)
        eligible = self._irregular(entry, found) or list(found)
        # To save time: where the text has a likely lemma, one that it lacks would not win.
        if (least := self._frequency(entry[0])) and any(
            self._frequency(lemma) >= least for lemma in eligible if found[lemma].edit != IDENTITY
        ):
            eligible = [w for w in eligible if self._frequency(w) or w == guess]

        def score(lemma: str) -> float:
            features = self._features(entry, found[lemma])
            return choices.score(self.weights, features + [GUESS] * (lemma == guess))

        return max(eligible, key=score) if len(eligible) > 1 else eligible[0]

    def _irregular(self, entry: Entry, found: Mapping[str, _Candidate]) -> list[str]:
        """Returns the lexicon's lemmas where they hold, however the tagger reads the inflection.

        They do not if the word may be a lemma itself, as `bore` may; if the text has the word
        but not the lemma, as with `trivia`; or if the edit is another UPOS's, as in `swimming`.
        """
        word, upos = entry[0].lower(), entry[1]
        listed = [candidate for candidate in found.values() if candidate.is_listed]
        if not listed or self.knows(word, upos):
            return []
        usual = sorted(self.edits.get(upos, ()), key=lambda edit: -edit[4])[:NUM_USUAL_EDITS]
        forms = {word.removesuffix(e[3]) + e[2] for e in usual if word.endswith(e[3])} - {word}
        if len(usual) < 2 or any(map(self._frequency, forms)):
            return []
        return [
            own.lemma
            for own in listed
            if self._frequency(own.lemma) or not self._frequency(word)
            if own.support or all((tag, own.edit) not in self._support for tag in self.edits)
        ]

    def _like(self, word: str, upos: str) -> dict[str, int]:
        """A word that the text lacks is too rare to be irregular."""
        found = self.irregular.like(word, upos)
        if found and word.isalpha() and upos not in self.irregular.closed:
            return found if self._frequency(word) else {}
        return found

    def _is_name(self, form: str, upos: str) -> bool:
        """The text cannot tell `deem` from the surname, so the form or the tag must agree."""
        if self.knows(form.capitalize(), upos):
            return True
        is_marked = upos == "PROPN" or not form.islower()
        return is_marked and self.words is not None and self.words.case(form) == NAME

    def _candidates(
        self, entry: Entry, own_lemma: Mapping[str, int], own_edit: Edit | None
    ) -> dict[str, _Candidate]:
        """The last two arguments take a word out of the counts."""
        form, upos = entry[:2]
        # A name that is spelled like an inflected word is seldom that word.
        tags = (upos,) if upos == "PROPN" else (upos, "")
        listed = [lemma for lemma, tag in self.lexicon.get(form.lower(), ()) if tag in tags]
        known, found = self._known.get(upos, ()), dict[str, _Candidate]()
        like = self._like(form.lower(), upos)
        for casing, word in _casings(form, self._is_name(form, upos)).items():
            for lemma, edit in self._edited(word, upos, [*listed, *like]):
                support = self._support.get((upos, edit), 0) - (edit == own_edit)
                is_known = own_lemma.get(lemma, (lemma in known) + (lemma in self._any_known))
                is_likely = (
                    support >= MIN_SUPPORT or is_known or edit == IDENTITY or lemma in listed
                )
                if lemma not in found and (is_likely or (support > 0 and len(edit[2]) > 1)):
                    found[lemma] = _Candidate(
                        lemma, casing, edit, support, is_known, lemma in listed, like.get(lemma, 0)
                    )
        return found

    def _features(self, entry: Entry, candidate: _Candidate) -> list[str]:
        """The general features come last."""
        form, upos = entry[:2]
        lemma, casing, edit, support, is_known, is_listed, shared = candidate
        lower, ending, tags, name = (
            form.lower(),
            lemma.lower(),
            " ".join(entry[1:]),
            "\t".join(edit),
        )
        kind, case, cut = "=" if edit == IDENTITY else "~", case_of(form), len(edit[2])
        own, frequency = self._frequency(ending), self._frequency(lower)
        if self.words and form == lower != ending and self.words.case(ending) == NAME:
            own = 0
        lead = max(-4, min(own - frequency, 2)) if own else "absent" if frequency > 2 else "rare"
        return [
            f"r{name} {upos}",
            f"t{name} {tags}",
            f"1{name} {lower[-cut - 1 :]}",
            f"2{name} {lower[-cut - 2 :]}",
            f"n{edit[3]} {upos}",
            f"a{ending[-1:]} {upos}",
            f"b{ending[-2:]} {upos}",
            f"c{ending[-3:]} {upos}",
            f"m{is_known} {min(len(lemma), 8)}",
            f"o{edit[2]} {tags}",
            f"s{max(support, 0).bit_length()} {is_known}",
            f"k{kind}{is_known} {upos}",
            f"f{kind}{lead} {min(frequency, 4)}",
            f"g{kind}{lead}",
            f"C{casing} {case} {upos} {self.words.case(lower) if self.words else 0}",
            f"e{kind}{tags} {is_listed}",
            f"i{min(shared, 5)} {len(form) - shared}" if shared else "",
            f"j{min(shared, 3)} {upos}" if shared else "",
            "lexicon" if is_listed else "",
        ]

    def _edited(self, word: str, upos: str, listed: Sequence[str]) -> Iterator[tuple[str, Edit]]:
        for lemma in listed:
            yield lemma, _edit(word, lemma)
        yield word, IDENTITY
        yield from self._by_rules(word, upos)
        lemmas = self.lemmas.get(upos, ())
        place = bisect.bisect(lemmas, word)
        for lemma in lemmas[max(place - 2, 0) : place + 2]:
            least = max(MIN_STEM, len(lemma) - MAX_ENDING)
            if len(lemma) >= least and word.startswith(lemma[:least]):
                stem = shared_start(word, lemma)
                yield lemma, ("", "", word[stem:], lemma[stem:])

    def _by_rules(self, word: str, upos: str) -> Iterator[tuple[str, Edit]]:
        for end in range(len(word), max(len(word) - self._longest, 1) - 1, -1):
            for edit in self._by_suffix.get((upos, word[end:]), ()):
                if word.startswith(edit[0]) and len(edit[0]) < end:
                    yield (edit[1] + word[len(edit[0]) : end] + edit[3]).strip() or word, edit

    def _frequency(self, word: str) -> int:
        return self.words.frequency(word) if self.words else 0


def _casings(form: str, is_name: bool) -> dict[str, str]:
    """Returns the distinct spellings that a lemma may start from."""
    spellings = {form.lower(): "lower", form: "keep"}
    if len(form) > 1 and form[-1].isalpha() and (form.isupper() or (form.islower() and is_name)):
        spellings[form.capitalize()] = "capitalize"
    return {casing: word for word, casing in spellings.items()}


def _edit(form: str, lemma: str) -> Edit:
    return Rule.between(form, lemma)[1:]


def _types(examples: Mapping[tuple[Entry, str], int]) -> set[tuple[str, str, str]]:
    return {(entry[0], entry[1], lemma) for entry, lemma in examples}


def _plain_tags(examples: Iterable[tuple[Entry, str]]) -> list[str]:
    total, plain = Counter[str](), Counter[str]()
    for (form, *tags), lemma in examples:
        total[" ".join(tags)] += 1
        plain[" ".join(tags)] += form.lower() == lemma.lower()
    return sorted(
        t for t, n in total.items() if n >= MIN_PLAIN_WORDS and plain[t] >= PLAIN_SHARE * n
    )

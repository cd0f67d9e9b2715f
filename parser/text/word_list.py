"""What plain text shows of each word: its frequency, its capitals, and the full stops after it."""

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import regex

from parser.corpus.word_forms import is_address
from parser.text.folding import Folding

# How often a word has a capital inside a sentence.
UNKNOWN_CASE, LOWER_CASE, MIXED_CASE, NAME = range(4)
# Whether a full stop after the word belongs to it.
NO_ABBREVIATION, SOMETIMES, ABBREVIATION = range(3)

MIN_COUNT, MAX_WORDS, MAX_LETTERS = 2, 200_000, 30
MAX_ABBREVIATION_LETTERS, MIN_STOPS = 8, 3
# A word, whether a sentence is under way before it, and any full stop with what goes on after it.
WORD = regex.compile(
    r"((?<=[\p{Ll},] ))?(?<![\w'’])(\p{L}[\p{L}\p{M}]*+)(?!\w)(?:(\.)(?!\.)(?=( ?[\p{Ll}\d,;:])?))?"
)


class WordCounts:
    def __init__(self) -> None:
        self.all, self.inside = Counter[str](), Counter[str]()
        self.stops, self.inner_stops = Counter[str](), Counter[str]()

    def add(self, paragraph: str) -> None:
        """Addresses are left out, since people share models."""
        if is_address(paragraph):
            paragraph = " ".join(part for part in paragraph.split() if not is_address(part))
        for match in WORD.finditer(paragraph):
            is_inside, word, stop, going_on = match.groups()
            self.all[word] += 1
            if is_inside is not None:
                self.inside[word] += 1
            if stop:
                self.stops[word] += 1
                self.inner_stops[word] += going_on is not None

    def __add__(self, other: "WordCounts") -> "WordCounts":
        both = WordCounts()
        for name, counts in vars(self).items():
            setattr(both, name, counts + getattr(other, name))
        return both

    def abbreviation_kind(self, word: str) -> int:
        """After Kiss and Strunk (2006): an abbreviation is short, and nearly always has a stop."""
        stops, inner = self.stops[word], self.inner_stops[word]
        if len(word) > MAX_ABBREVIATION_LETTERS or stops < MIN_STOPS:
            return NO_ABBREVIATION
        goes_on = inner >= max(2, stops / 4) and stops >= self.all[word] / 200
        is_short = len(word) <= 4 and stops >= 2 * len(word)
        if stops >= 0.6 * self.all[word] and (goes_on or is_short):
            return ABBREVIATION
        return SOMETIMES if goes_on and inner >= MIN_STOPS else NO_ABBREVIATION


class WordList:
    """`words` groups lower-case words under "FREQUENCY CASE". Each group is joined by spaces."""

    def __init__(self, words: Mapping[str, str], abbreviations: Mapping[str, int]) -> None:
        self._groups, self.abbreviations = dict(words), dict(abbreviations)

    @classmethod
    def learn(cls, counts: WordCounts, folding: Folding, base: "WordList | None") -> "WordList":
        """What `base` says of a word stands, unless there is more evidence now."""
        totals, inside, capitals = Counter[str](), Counter[str](), Counter[str]()
        for word, count in counts.all.items():
            key = folding.word(word).lower()
            totals[key] += count
            inside[key] += counts.inside[word]
            capitals[key] += counts.inside[word] * word[0].isupper()
        entries = dict(base._entries) if base else {}
        for word, count in totals.most_common(MAX_WORDS):
            is_new = count.bit_length() > entries.get(word, (0, 0))[0]
            if is_new and count >= MIN_COUNT and len(word) <= MAX_LETTERS and " " not in word:
                entries[word] = count.bit_length(), _case(capitals[word], inside[word])
        groups = defaultdict(list)
        for word, (frequency, case) in sorted(entries.items()):
            groups[f"{frequency} {case}"].append(word)
        kinds = {word: kind for word in counts.stops if (kind := counts.abbreviation_kind(word))}
        kinds |= base.abbreviations if base else {}
        return cls(
            {key: " ".join(groups[key]) for key in sorted(groups)}, dict(sorted(kinds.items()))
        )

    def describe(self) -> dict[str, Any]:
        return {"words": self._groups, "abbreviations": self.abbreviations}

    @functools.cached_property
    def _entries(self) -> dict[str, tuple[int, int]]:
        entries: dict[str, tuple[int, int]] = {}
        for key, words in self._groups.items():
            frequency, case = map(int, key.split())
            entries |= dict.fromkeys(words.split(" "), (frequency, case))
        return entries

    def frequency(self, word: str) -> int:
        """Returns the number of binary digits in the word's count, or 0 if it is not listed."""
        return self._entries.get(word.lower(), (0, 0))[0]

    def case(self, word: str) -> int:
        return self._entries.get(word.lower(), (0, UNKNOWN_CASE))[1]

    def abbreviation_kind(self, word: str) -> int:
        """`Fig` says nothing of `fig`, but `approx` may get a capital, and any word all of them."""
        spellings = word, word.lower(), word.capitalize() if word.isupper() else word
        kinds = map(self.abbreviations.get, spellings)
        return next(filter(None, kinds), NO_ABBREVIATION)


def _case(capitals: int, total: int) -> int:
    if not total:
        return UNKNOWN_CASE
    return (
        LOWER_CASE if capitals <= 0.2 * total else NAME if capitals >= 0.8 * total else MIXED_CASE
    )

"""What plain text shows of each word: its frequency, capitals, usual tags and full stops."""

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import regex

from parser.corpus.word_forms import is_address
from parser.text.folding import Folding

# How often a word has a capital inside a sentence.
UNKNOWN_CASE, LOWER_CASE, MIXED_CASE, NAME = range(4)
# Whether a full stop after the word belongs to it.
NO_ABBREVIATION, SOMETIMES, ABBREVIATION = range(3)

MIN_COUNT, MAX_WORDS, MAX_LETTERS = 2, 200_000, 30
MAX_ABBREVIATION_LETTERS, MIN_STOPS = 8, 3
MAX_LAST_SHARE = 0.25  # of an abbreviation's stops, that end a paragraph
# A word, whether a sentence is under way before it, and any full stop with what goes on after it.
WORD = regex.compile(
    r"((?<=[\p{Ll},] ))?(?<![\w'’])(\p{L}[\p{L}\p{M}]*+)(?!\w)(?:(\.)(?!\.)(?=( ?[\p{Ll}\d,;:])?))?"
)
# These scripts have no spaces, but are used together. A change of script is mostly one of word.
RUN_OF_SCRIPT = regex.compile(r"\p{Han}+|\p{Hiragana}+|[\p{Katakana}ー]+")
NUM_CLASSES, VERB_FORM = 32, regex.compile(r"VerbForm=\w+")

Tagged = tuple[str, str, str]  # a form, its UPOS and its FEATS


class WordCounts:
    def __init__(self) -> None:
        self.all, self.inside = Counter[str](), Counter[str]()
        self.stops, self.inner_stops, self.last_stops = (Counter[str]() for _ in range(3))

    def add(self, paragraph: str) -> None:
        """Addresses are left out, since people share models."""
        if is_address(paragraph):
            paragraph = " ".join(part for part in paragraph.split() if not is_address(part))
        if not paragraph.isascii():
            paragraph = RUN_OF_SCRIPT.sub(r" \g<0> ", paragraph)
        for match in WORD.finditer(paragraph):
            is_inside, word, stop, going_on = match.groups()
            self.all[word] += 1
            if is_inside is not None:
                self.inside[word] += 1
            if stop:
                self.stops[word] += 1
                self.inner_stops[word] += going_on is not None
                self.last_stops[word] += match.end() == len(paragraph)

    def __add__(self, other: "WordCounts") -> "WordCounts":
        both = WordCounts()
        for name, counts in vars(self).items():
            setattr(both, name, counts + getattr(other, name))
        return both

    def abbreviation_kind(self, word: str) -> int:
        """After Kiss and Strunk (2006): an abbreviation is short, and nearly always has a stop.

        So has a verb that ends sentences, and without capitals nothing tells the two apart.
        """
        stops, inner = self.stops[word], self.inner_stops[word]
        if (
            len(word) > MAX_ABBREVIATION_LETTERS
            or stops < MIN_STOPS
            or word.lower() == word.upper()
        ):
            return NO_ABBREVIATION
        goes_on = inner >= max(2, stops / 4) and stops >= self.all[word] / 200
        is_short = len(word) <= 4 and stops >= 2 * len(word)
        is_short &= self.last_stops[word] <= MAX_LAST_SHARE * stops
        if stops >= 0.6 * self.all[word] and (goes_on or is_short):
            return ABBREVIATION
        return SOMETIMES if goes_on and inner >= MIN_STOPS else NO_ABBREVIATION


class Listing(NamedTuple):
    frequency: int = 0
    case: int = UNKNOWN_CASE
    word_class: int = 0


UNLISTED = Listing()


class WordList:
    """`words` groups lower-case words under their `Listing`. Each group is joined by spaces."""

    def __init__(self, words: Mapping[str, str], abbreviations: Mapping[str, int]) -> None:
        self._groups, self.abbreviations = dict(words), dict(abbreviations)

    @classmethod
    def learn(
        cls,
        counts: WordCounts,
        folding: Folding,
        base: "WordList | None",
        tagged: Mapping[Tagged, int] | None = None,
    ) -> "WordList":
        """What `base` says of a word stands, unless there is more evidence now."""
        classes = _word_classes(tagged or {}, folding)
        totals, inside, capitals = Counter[str](), Counter[str](), Counter[str]()
        for word, count in counts.all.items():
            key = folding.word(word).lower()
            totals[key] += count
            inside[key] += counts.inside[word]
            capitals[key] += counts.inside[word] * word[0].isupper()
        entries = dict(base._entries) if base else {}
        for word, count in totals.most_common(MAX_WORDS):
            old = entries.get(word, UNLISTED)
            is_new = count.bit_length() > old.frequency
            if is_new and count >= MIN_COUNT and len(word) <= MAX_LETTERS and " " not in word:
                case, word_class = _case(capitals[word], inside[word]), classes.get(word, 0)
                entries[word] = Listing(count.bit_length(), case, old.word_class or word_class)
        groups = defaultdict(list)
        for word, listing in sorted(entries.items()):
            groups[" ".join(map(str, listing))].append(word)
        kinds = {word: kind for word in counts.stops if (kind := counts.abbreviation_kind(word))}
        kinds |= base.abbreviations if base else {}
        return cls(
            {key: " ".join(groups[key]) for key in sorted(groups)}, dict(sorted(kinds.items()))
        )

    def commonest(self, share: float) -> "WordList":
        """Returns a list of about that share of the words. Those that are alike go together."""
        groups, room = {}, share * len(self._entries)
        for key in sorted(self._groups, key=lambda key: -int(key.split()[0])):
            if room > 0:
                groups[key] = self._groups[key]
                room -= groups[key].count(" ") + 1
        return WordList(dict(sorted(groups.items())), self.abbreviations)

    def describe(self) -> dict[str, Any]:
        return {"words": self._groups, "abbreviations": self.abbreviations}

    @functools.cached_property
    def _entries(self) -> dict[str, Listing]:
        entries: dict[str, Listing] = {}
        for key, words in self._groups.items():
            entries |= dict.fromkeys(words.split(" "), Listing(*map(int, key.split())))
        return entries

    @property
    def has_classes(self) -> bool:
        return any(Listing(*map(int, key.split())).word_class for key in self._groups)

    def frequency(self, word: str) -> int:
        """Returns the number of binary digits in the word's count, or 0 if it is not listed."""
        return self._entries.get(word.lower(), UNLISTED).frequency

    @functools.cached_property
    def _frequencies(self) -> dict[str, int]:
        return {word: listing.frequency for word, listing in self._entries.items()}

    def frequencies(self, words: Sequence[str]) -> np.ndarray:
        """Does the same for many words, which it takes as they are."""
        return np.fromiter(map(self._frequencies.get, words, repeat(0)), np.int8, len(words))

    def case(self, word: str) -> int:
        return self._entries.get(word.lower(), UNLISTED).case

    def word_class(self, word: str) -> int:
        """Returns a number below NUM_CLASSES for the word's usual tags, or 0."""
        return self._entries.get(word.lower(), UNLISTED).word_class % NUM_CLASSES

    def abbreviation_kind(self, word: str) -> int:
        """`Fig` says nothing of `fig`, but `approx` may get a capital, and any word all of them."""
        spellings = word, word.lower(), word.capitalize() if word.isupper() else word
        kinds = map(self.abbreviations.get, spellings)
        return next(filter(None, kinds), NO_ABBREVIATION)


def _word_classes(tagged: Mapping[Tagged, int], folding: Folding) -> dict[str, int]:
    """A class is a UPOS with any VerbForm. They are numbered from the commonest."""
    uses, totals = defaultdict[str, Counter[str]](Counter), Counter[str]()
    for (form, upos, feats), count in tagged.items():
        name = upos + "".join(VERB_FORM.findall(feats))
        uses[folding.word(form).lower()][name] += count
        totals[name] += count
    numbers = {name: n for n, (name, _) in enumerate(totals.most_common(NUM_CLASSES - 1), 1)}
    return {word: numbers.get(own.most_common(1)[0][0], 0) for word, own in uses.items()}


def _case(capitals: int, total: int) -> int:
    if not total:
        return UNKNOWN_CASE
    return (
        LOWER_CASE if capitals <= 0.2 * total else NAME if capitals >= 0.8 * total else MIXED_CASE
    )

"""A model's commonest words. How many of them a text has shows whether it is in that language."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

NUM_WORDS, MIN_COUNT, PER_LETTERS = 100, 5, 1_000_000
# New data counts for half of a continued model's words once it has this many letters.
HALF_SHARE_LETTERS = 200_000
SAME_LANGUAGE_SHARE = 0.25
MAX_REPEATS = 5  # of a word in a sample: a log repeats itself, and gets no richer by that


class Sample(NamedTuple):
    words: frozenset[str]  # in lower case
    letters: int

    @classmethod
    def of(cls, forms: list[str]) -> "Sample":
        counts = Counter(filter(str.isalpha, forms))
        capped = ((word, min(count, MAX_REPEATS)) for word, count in counts.items())
        return cls(frozenset(map(str.lower, counts)), _letters(capped))


class Fit(NamedTuple):
    """How many different common words a sample has, and how many one of its size should have."""

    found: int
    expected: float

    @property
    def share(self) -> float:
        return self.found / max(self.expected, 1)


class CommonWords:
    """`rates` are for each million letters, since a model miscounts another language's words."""

    def __init__(self, rates: Mapping[str, int], is_unspaced: bool) -> None:
        self.rates, self.is_unspaced = dict(rates), is_unspaced

    @classmethod
    def learn(
        cls, forms: Mapping[str, int], is_unspaced: bool, base: "CommonWords | None"
    ) -> "CommonWords":
        counts = Counter[str]()
        for form in filter(str.isalpha, forms):
            counts[form.lower()] += forms[form]
        letters = max(_letters(pair for pair in forms.items() if pair[0].isalpha()), 1)
        share = min(letters / HALF_SHARE_LETTERS, 1) / 2 if base else 1
        old = base.rates if base else {}
        rates = Counter({word: round((1 - share) * rate) for word, rate in old.items()})
        for word, count in counts.most_common(NUM_WORDS):
            rates[word] += round(share * PER_LETTERS * count / letters) * (count >= MIN_COUNT)
        return cls(dict((+rates).most_common(NUM_WORDS)), is_unspaced)

    def describe(self) -> dict[str, Any]:
        return {"rates": self.rates, "is_unspaced": self.is_unspaced}

    def fit(self, sample: Sample) -> Fit:
        """A word counts once, so a few that two languages share cannot make up for the rest."""
        # Another language's tokenizer does not cut unspaced text into words.
        text = " ".join(sample.words) if self.is_unspaced else ""
        found = sum(w in sample.words or (w in text and not w.isascii()) for w in self.rates)
        millions = sample.letters / PER_LETTERS
        return Fit(found, -sum(math.expm1(-rate * millions) for rate in self.rates.values()))

    def is_same_language(self, other: "CommonWords") -> bool:
        return len(self.rates.keys() & other.rates) >= SAME_LANGUAGE_SHARE * len(self.rates)


def _letters(counts: Iterable[tuple[str, int]]) -> int:
    """Words with a capital are left out: a list of names is in no language."""
    return sum(len(word) * count for word, count in counts if not word[0].isupper())

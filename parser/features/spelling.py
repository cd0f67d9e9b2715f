"""What the tagger and the tokenizer see of a word: the word itself, its affixes and its shape."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from parser.base.memo import Memo
from parser.corpus.word_forms import clip_word, normalize_word
from parser.features.vocabulary import Vocabulary, frequent

Extractor = Callable[[str], Sequence[str]]

# Below 1, a suffix of many rare words counts for more than one word that is as frequent.
COUNT_EXPONENT = 0.75


class _CharacterClasses(dict[int, str]):
    """For `str.translate`."""

    def __missing__(self, code: int) -> str:
        name = character = chr(code)
        if character.isalpha():
            name = "X" if character.isupper() else "x" if character.islower() else "a"
        self[code] = "d" if character.isdigit() else name
        return self[code]


CHARACTER_CLASSES = _CharacterClasses()
BEFORE_TWO_MORE = re.compile(r"(.)(?=\1\1)", re.DOTALL)
_SHORTENED = Memo[str, str](lambda classes: BEFORE_TWO_MORE.sub("", classes)[:12])


def shape(form: str) -> str:
    """`McKay-2000` gives `XxXxx-dd`: a class for each character, a run cut to two."""
    return _SHORTENED[clip_word(form).translate(CHARACTER_CLASSES)]


def word_features(form: str) -> Sequence[str]:
    """`word_ids.cpp` has the same features."""
    word, outline, is_capital = normalize_word(form), shape(form), form[:1].isupper()
    return (
        "w" + word,
        "x" + outline,
        f"L{min(len(word), 12)}{outline[:2]}",
        "1" + word[:1],
        "2" + word[:2],
        "3" + word[:3],
        "4" + word[:4],
        "a" + word[-1:],
        "b" + word[-2:],
        "c" + word[-3:],
        "d" + word[-4:],
        "e" + word[-5:],
        # A capital changes what a word or a suffix says: Apple, -ing in a name.
        ("C" if is_capital else "l") + word[-3:],
        "W" + outline[:2] + word if is_capital else "",
    )


def atom_features(atom: str) -> Sequence[str]:
    word = normalize_word(atom)
    cased = "C" + word if atom[:1].isupper() else ""
    return "w" + word, cased, "x" + shape(atom), "2" + word[:2], "b" + word[-2:], "c" + word[-3:]


class Spelling:
    """Numbers the features that `extract` finds in a word."""

    def __init__(self, extract: Extractor, features: Sequence[str]) -> None:
        self.vocabulary, self._extract = Vocabulary(features), extract

    def ids(self, form: str) -> list[int]:
        return list(self.vocabulary.ids(self._extract(form)))


def select_features(extract: Extractor, forms: Iterable[str], min_word_count: int) -> list[str]:
    """Returns words, and the features that are frequent or that several words share."""
    tokens: Counter[str] = Counter()
    types: Counter[str] = Counter()
    for form, count in Counter(forms).items():
        for feature in filter(None, extract(form)):
            tokens[feature] += count
            types[feature] += 1
    return [
        feature
        for feature in frequent(tokens)
        if types[feature] > 1 or tokens[feature] >= (min_word_count if feature[0] == "w" else 10)
    ]


def best_features(extract: Extractor, forms: Mapping[str, float], count: int) -> list[str]:
    """Returns the `count` most useful. One that only names a word again is of no use."""
    worth: dict[str, float] = defaultdict(float)
    owners: dict[str, str | None] = {}
    for form, times in forms.items():
        word, *others = extract(form)
        for feature in filter(None, (word, *others)):
            worth[feature] += times**COUNT_EXPONENT
            owners[feature] = word if owners.get(feature, word) == word else None
    useful = (f for f in worth if f[0] in "wW" or owners[f] is None)
    return sorted(useful, key=lambda feature: (-worth[feature], feature))[:count]

import itertools
import zlib

import numpy as np

from parser.base.limits import MAX_FEATURE_CHARS
from parser.text.folding import Folding
from parser.text.lemmas.hashed_spans import HashedSpans, joined
from parser.text.lemmas.lemmatizer import Lemmatizer
from parser.text.lemmas.morphemes import BATCH_WORDS, Morphemes

STEMS = ["".join(letters) for letters in itertools.product("bdfgk", "aiou", "lmnp")][::7]


def example(*parts):
    """`x` is a contraction of two morphemes."""
    form = "".join(parts).replace("ks", "x")
    return (form, "NOUN", "+".join("N" * len(parts)), "_"), "+".join(parts)


PAIRS = [
    example(*stems, *ending)
    for stems in itertools.permutations(STEMS, 2)
    for ending in (["ta"], ["ek", "so"])
]
NEW, LEMMAS = zip(*PAIRS[::9])
SEEN = [pair for pair in PAIRS if pair[0] not in NEW]


def learned(examples, lexicon=None, base=None):
    saved = Lemmatizer.learn(examples, Folding(), None, lexicon, base).describe()
    return Lemmatizer(Folding(), None, **saved)


def test_new_words_are_built_from_known_morphemes():
    assert learned(SEEN).lemmatize(NEW) == list(LEMMAS)


def test_where_only_compounds_are_lists_the_rules_inflect_the_other_words():
    stems = [
        "".join(letters) for letters in itertools.product("hjrv", "aiou", "cyz", "aiou", "cyz")
    ]
    simple = [((f"{stem}ssa", "NOUN", "_", "Case=Ine"), stem) for stem in stems]
    compounds = [
        ((a + b, "NOUN", "_", "_"), f"{a}#{b}") for a, b in itertools.permutations(STEMS, 2)
    ]
    lemmatizer = learned(simple + compounds[1:])
    entries = [compounds[0][0], ("Qwertssa", "NOUN", "_", "Case=Ine")]
    assert lemmatizer.ranker.edits
    assert [lemma.lower() for lemma in lemmatizer.lemmatize(entries)] == [compounds[0][1], "qwert"]


def test_a_lemma_does_not_depend_on_the_words_beside_it():
    odd = [(form, "X", "N+N", "_") for form in ("x", "\ud800😀", "a b", "+", "bal" * 5)]
    many = [(f"{n}ta", "NUM", "N+N", "_") for n in range(BATCH_WORDS)]
    entries, alone, together = [*odd, *many, *NEW], learned(SEEN), learned(SEEN)
    assert together.lemmatize(entries) == [alone.lemmatize([entry])[0] for entry in entries]


def test_a_very_long_word_is_its_own_lemma():
    form = "balta" * MAX_FEATURE_CHARS
    assert learned(SEEN).lemmatize([(form, "NOUN", "N+N", "_")]) == [form]


def test_the_table_and_the_lexicon_hold_what_is_irregular():
    irregular, listed = ("zo", "NOUN", "N", "_"), ("zu", "NOUN", "N", "_")
    lemmatizer = learned([*SEEN, *[(irregular, "quite+another")] * 2], {"zu": [["vu+m", ""]]})
    assert lemmatizer.lemmatize([irregular, listed]) == ["quite+another", "vu+m"]
    assert len(lemmatizer.table) == 1


def test_a_continued_model_keeps_its_morphemes():
    base = learned(SEEN)
    for examples in ([], SEEN[:3]):
        assert learned(examples, base=base).lemmatize(NEW) == list(LEMMAS)


def test_a_string_has_one_hash():
    whole, left, right = (HashedSpans([word]).words() for word in ("한국어", "한", "국어"))
    assert HashedSpans(["a한국", "어b"]).between(np.array([1]), np.array([4])) == whole
    assert joined(left, np.array([1]), right) == whole != left


def test_saved_weights_keep_their_places():
    """If this changes, every saved model with such lemmas needs a migration."""
    model = Morphemes("+", True, {"했": ["하+였", "\t+"]}, {"공부": 9, "하": 40, "다": 2})
    options = model._options(HashedSpans(["공부했다", "2km를"]), ["N+V+P+E", "S+L+J"], model._known)
    assert zlib.crc32(options.weights.astype("<i4").tobytes()) == 2356496650

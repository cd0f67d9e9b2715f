"""The compiled features of a word are those that Python gives it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parser.base import compiled
from parser.base.limits import MAX_FEATURE_CHARS
from parser.corpus.word_forms import vector_key
from parser.features.spelling import word_features
from parser.features.tagger_vocabulary import TaggerVocabulary
from parser.features.tagset import Tagset
from parser.features.vector_table import VectorTable
from parser.features.word_rows import MODULE, word_rows
from parser.text.folding import Folding
from tests.support.helpers import SAMPLE, sentences_in

TAGSET = Tagset.count([sentences_in(SAMPLE.read_text("utf-8"))])
FOLD = Folding("½", {"dash": "--", "quote": '"', "currency": "$"}).word
ODD = "aaAe19-. \nΣσİßǅⅣ٣²½ﬁ’“—€。ｅ\xad\u200b\u0301\u1100\u1161가\u09c7\u09beяЯ日😀\ud800\0\x85"


def assert_as_in_python(forms, vector_size=4):
    """The model knows every feature, so that no wrong one can hide as unknown."""
    folded = list(map(FOLD, forms))
    features = sorted({feature for form in folded for feature in word_features(form)} - {""})
    vectors = VectorTable(sorted(set(map(vector_key, folded[::2]))), vector_size)
    tagger = TaggerVocabulary(TAGSET, vectors, features)
    rows = word_rows(tagger, FOLD)
    for _ in range(2):  # the first time describes the characters
        assert rows(forms).tolist() == list(map(tagger.ids, folded))
    return rows


@given(st.lists(st.text(ODD, min_size=1, max_size=5), min_size=1), st.sampled_from([0, 4]))
def test_any_word_gets_the_features_of_python(forms, vector_size):
    assert_as_in_python(forms, vector_size)


def test_so_does_every_character_and_every_length():
    characters = [chr(code) for code in (*range(0x3400), *range(0xF900, 0x10000))]
    forms = [f"{character}a{character}" for character in characters]
    assert_as_in_python(forms + [("Ab1-" * 20)[:n] for n in range(1, MAX_FEATURE_CHARS + 3)])


def test_ordinary_words_of_any_script_are_not_left_to_python():
    forms = ["McKay-2000", "Œuvre", "Ёлки", "日本語", "한국어를", "हिंदी"]
    rows = assert_as_in_python(forms)
    assert rows._ids.fill([*forms, "a b"], np.empty((len(forms) + 1, 1), np.int32)) == [len(forms)]


def test_bad_arguments_raise_errors():
    word_ids = compiled.module(MODULE).WordIds
    with pytest.raises(TypeError):
        word_ids([1], [])
    for shape in ((2, 3), (1, 99)):
        with pytest.raises(ValueError, match="do not fit"):
            word_ids([], []).fill(["a"], np.empty(shape, np.int32))
    assert word_ids([], []).fill([None, ""], np.empty((2, 3), np.int32)) == [0, 1]

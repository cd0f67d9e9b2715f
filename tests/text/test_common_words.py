from collections import Counter

from parser.text.common_words import HALF_SHARE_LETTERS, CommonWords, Sample

ENGLISH = Counter({"the": 500, "The": 100, "of": 300, "is": 100, "Smith": 4, "a@b.org": 90})


def test_a_rare_word_or_an_address_is_no_common_word():
    assert list(CommonWords.learn(ENGLISH, False, None).rates) == ["the", "of", "is"]


def test_each_word_counts_once_and_names_are_no_evidence():
    words = CommonWords.learn(ENGLISH, False, None)
    fit = words.fit(Sample.of("is is is de kat op een warme stoel The".split() * 20))
    assert fit.found == 2 and 2.9 < fit.expected <= 3
    assert words.fit(Sample.of("Anna Smith , 12".split())) == (0, 0)


def test_an_unspaced_language_is_found_in_text_that_was_not_cut():
    words = CommonWords.learn({"の": 9, "は": 9, "a": 9}, True, None)
    assert words.fit(Sample.of(["猫の名前は", "cat"])).found == 2


def test_a_continued_model_keeps_its_language_and_gains_a_new_one_with_enough_data():
    base = CommonWords.learn(ENGLISH, False, None)
    little, much = (CommonWords.learn({"le": n}, False, base) for n in (50, HALF_SHARE_LETTERS))
    assert list(little.rates) == ["the", "of", "is", "le"]
    assert list(much.rates) == ["le", "the", "of", "is"]
    assert little.is_same_language(base)
    assert not CommonWords.learn({"le": 50}, False, None).is_same_language(base)

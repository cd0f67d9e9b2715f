import itertools

import pytest

from parser.corpus.sentence import Sentence
from parser.text.common_words import CommonWords
from parser.text.language_watch import SAMPLE_WORDS, LanguageWatch


def language(letter):
    """Returns 100 words that no other language has."""
    return [letter + a + b for a, b in itertools.product("abcdefghij", repeat=2)]


def common(words):
    return CommonWords.learn(dict.fromkeys(words, 10), False, None)


OWN, FRENCH, UNKNOWN = map(language, "xyz")


@pytest.fixture
def warnings(caplog):
    def after(texts, own=OWN):
        watch = LanguageWatch(lambda: {"en": common(OWN), "fr": common(FRENCH)})
        for words in texts:
            watch.see(common(own), [Sentence.unannotated(words)])
        return caplog.messages

    return after


def test_the_bundled_model_that_fits_is_named_once(warnings):
    (message,) = warnings([FRENCH] * 20)
    assert "looks like French" in message and "`fr`" in message


def test_texts_that_are_each_too_short_add_up(warnings):
    assert not warnings([FRENCH[:2]])
    assert len(warnings([word] for word in FRENCH)) == 1


def test_a_language_without_a_model_takes_more_evidence(warnings):
    assert not warnings([UNKNOWN[:20]])
    (message,) = warnings([UNKNOWN])
    assert "arcbeam distill" in message and "`fr`" not in message


def test_a_quotation_in_another_language_draws_no_warning(warnings):
    assert not warnings([OWN[:40] + FRENCH[:20], OWN])


def test_a_later_document_in_another_language_is_noticed(warnings):
    samples = SAMPLE_WORDS // len(OWN)
    assert len(warnings([OWN] * 4 * samples + [FRENCH] * 2 * samples)) == 1


def test_a_model_of_one_genre_takes_no_other_for_a_foreign_language(warnings):
    assert not warnings([OWN[30:]], own=OWN[:30] + UNKNOWN[:70])


def test_a_text_that_repeats_itself_draws_no_warning(warnings):
    assert not warnings([OWN[:2] + UNKNOWN[:2]] * 1000)

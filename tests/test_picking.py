import pytest

import parser
from parser import picking
from parser.corpus import guesses
from tests.support.helpers import SAMPLE, assert_valid, conllu_of, sentences_in, write

# `en` is sure of nearly all of the sample, so each sentence gets a word out of place.
WORDS = [sentence.text.split() for sentence in parser.read(SAMPLE)]
TEXTS = [" ".join([*words[1:-1], words[0], words[-1]]) for words in WORDS]


@pytest.fixture
def text(tmp_path):
    variants = [*TEXTS, *map(str.upper, TEXTS), "Hello!", "so " * 70]
    return write(tmp_path / "text.txt", "\n".join(variants))


def pick(text, count, en, **options):
    return parser.pick(text, count, model=en, sentence_per_line=True, **options)


def marked(sentence):
    return [word for word in sentence if guesses.MARK in word.misc]


def test_it_picks_distinct_doubtful_sentences_and_marks_their_doubtful_words(text, en):
    everything, best = pick(text, 1000, en), pick(text, 8, en)
    assert len(everything) <= len(TEXTS) + 3 and best == everything[:8]
    assert len({sentence.text.lower() for sentence in everything}) == len(everything)
    assert all(1 <= len(marked(sentence)) <= picking.MAX_MARKS for sentence in everything)
    assert_valid(conllu_of(everything))

    def mean_confidence(sentences, choose):
        parses = en.parse(sentences, confidence=True)
        values = [p[w.id - 1].confidence for s, p in zip(sentences, parses) for w in choose(s)]
        return sum(values) / len(values)

    assert 1 - mean_confidence(best, marked) > 2 * (1 - mean_confidence(best, list))
    assert mean_confidence(best, list) < mean_confidence(everything[-8:], list)


def test_near_copies_give_way_to_other_sentences(tmp_path, en):
    copies = [f"buffalo buffalo buffalo buffalo the {noun}" for noun in "cat dog hen fox".split()]
    text = write(tmp_path / "text.txt", "\n".join([*copies, *TEXTS]))
    assert 1 <= sum("buffalo" in sentence.text for sentence in pick(text, 6, en)) < len(copies)


def test_a_long_text_is_sampled_whatever_its_order(text, en, monkeypatch, tmp_path):
    monkeypatch.setattr(picking, "POOL_SENTENCES", 10)
    forward = write(tmp_path / "a.txt", "\n".join(TEXTS))
    backward = write(tmp_path / "b.txt", "\n".join(TEXTS[::-1]))
    first, second = ({s.text for s in pick(path, 99, en)} for path in (forward, backward))
    assert first == second and len(first) == 10


def test_the_command_excludes_earlier_rounds_and_never_replaces_one(arcbeam, text, tmp_path):
    command = "pick", text, "--sentence_per_line", "--count=5"
    assert "picked 5 sentences" in arcbeam(*command, "--output=one").err
    first = list(parser.read(tmp_path / "one"))
    second = sentences_in(arcbeam(*command, "--exclude=one").out)
    assert len({sentence.text for sentence in first + second}) == 10
    assert_valid(conllu_of(first + second))
    for flags, message in {
        ("--output=one",): "may hold corrections",
        ("--output=one", "--exclude=one", "--overwrite"): "one",
        ("--count=0",): "between 1 and 10,000",
    }.items():
        result = arcbeam(*command, *flags)
        assert result.code == 1 and message in result.err
    assert list(parser.read(tmp_path / "one")) == first
    assert "no new sentence" in arcbeam("pick", write(tmp_path / "e.txt", ""), "--count=1").err

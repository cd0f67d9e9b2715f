import itertools
import re
import unicodedata

import conllu
import numpy as np
import pytest
import regex
from hypothesis import example, given, settings
from hypothesis import strategies as st

import parser
from experiments.raw_text import running_text
from parser.pipeline import model
from parser.text import segmenter
from tests.support import twins
from tests.support.helpers import SAMPLE, assert_valid, conllu_of, sentences_in
from tests.support.spacing import rebuild_text

AWKWARD = [
    *"#_|=\\ \t\n\r\x0b\x0c\x1c\x85\xa0\u2028\u3000\u200b\u200d\ufeff\x00\u0301\u0338\u1100\u1161",
    *("\n\n", "İ", "ß", "ǅ", "e\u0301", "don't", "CAN'T", "'s", "It", ".", "1", "中文", "👩‍🔬"),
]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=25).map("".join)


def as_read(text):
    """What a reader makes of a text: line feeds, no byte-order marks, NFC."""
    text = re.sub("(?m)^\ufeff", "", re.sub("\r\n?", "\n", text))
    return unicodedata.normalize("NFC", text)


def is_visible(text):
    return bool(regex.search(r"[^\s\x1c-\x1f\p{Default_Ignorable_Code_Point}]", text))


@pytest.mark.parametrize("input_format", ["text", "tokens"])
def test_any_unicode_text_comes_out_whole_as_valid_conllu(en, input_format):
    outputs = []

    @settings(max_examples=250)
    @given(TEXTS)
    @example("# sent_id = 1\n1\ta\t_")
    def check(text):
        sentences = en.parse(text, input_format=input_format)
        assert sentences_in(conllu_of(sentences)) == sentences
        assert all(twins.is_tree(sentence.heads) for sentence in sentences)
        tokens = [token.form for sentence in sentences for token in sentence.tokens()]
        # In raw text, invisible characters that stand alone are white space.
        pieces = [p for p in as_read(text).split() if input_format == "tokens" or is_visible(p)]
        assert "".join("".join(tokens).split()) == "".join(pieces)
        if input_format == "text" and sentences:
            assert rebuild_text(sentences).removesuffix("\n") == as_read(text).removesuffix("\n")
        outputs.extend(sentences)

    check()
    for number, sentence in enumerate(outputs):
        sentence.comments = [f"# sent_id = {number}", sentence.comments[-1]]
    assert_valid(conllu_of(outputs))


@settings(max_examples=100)
@given(TEXTS.map(lambda text: text.replace("\r", "").replace("\ufeff", "")))
@example("Cafe\u0301 \u1100\u1161 ok")
def test_offsets_point_into_the_text_as_it_was_given(en, text):
    for sentence in en.parse(text, input_format="text", offsets=True, until="tokenize"):
        for token in sentence.tokens():
            start, end = map(int, re.search(r"TokenRange=(\d+):(\d+)", token.misc).groups())
            assert unicodedata.normalize("NFC", text[start:end]).split() == token.form.split()


def test_segmentation_does_not_depend_on_where_windows_fall(en, monkeypatch):
    text = running_text(parser.read(SAMPLE)) * 2
    whole = en.parse(text, offsets=True, until="tokenize")
    for size in (7, 100, 333):
        monkeypatch.setattr(segmenter, "WINDOW_CHARS", size)
        assert en.parse(text, offsets=True, until="tokenize") == whole


def test_an_analysis_depends_on_neither_neighbours_nor_batches(en, monkeypatch):
    sentences = list(parser.read(SAMPLE))
    together = en.parse(sentences)
    assert en.parse(sentences[::-1] * 3)[:40] == together[::-1]
    monkeypatch.setattr(model, "WINDOW_WORDS", 1)
    assert en.parse(sentences) == together


def test_typographic_quotes_are_analysed_as_straight_ones(en):
    curly = "“We’ll see what they’re doing,” Quixley’s friend said."
    straight = curly.translate(str.maketrans("“”’", '""\''))
    (found,), (expected,) = en.parse(curly), en.parse(straight)
    assert (found.text, found.forms[1:3]) == (curly, ["We", "’ll"])
    for name in ("lemmas", "upos", "heads", "deprels"):
        assert getattr(found, name) == getattr(expected, name)


def test_files_are_streamed(en, monkeypatch, tmp_path):
    monkeypatch.setattr(model, "WINDOW_WORDS", 100)
    path = tmp_path / "long.conllu"
    path.write_text(SAMPLE.read_text() * 10 + "never\treached\n")
    assert len(list(itertools.islice(en.parse_files(path), 100))) == 100


def test_a_sentence_of_2000_words_and_a_word_of_100000_characters(en):
    forms = [form for sentence in parser.read(SAMPLE) for form in sentence.forms]
    words = np.random.default_rng(0).choice(forms, 2000).tolist()
    (sentence,) = en.parse([words])
    assert sentence.forms == words and twins.is_tree(sentence.heads)
    (sentence,) = en.parse(f"I saw {'x' * 100_000} today.")
    assert sentence.forms == ["I", "saw", "x" * 100_000, "today", "."]


def test_words_sentences_and_tokenlists_parse_alike_and_stay_unchanged(en):
    words = ["She", "reads", "books", "."]
    sentence = parser.Sentence.from_words(words)
    tokens = conllu.TokenList([{"id": i, "form": form} for i, form in enumerate(words, 1)])
    results = [en.parse(data) for data in ([words], [sentence], sentence, [tokens], tokens)]
    assert all(result == results[0] for result in results)
    assert [(word.lemma, word.head, word.deprel) for word in results[0][0]] == [
        *(("she", 2, "nsubj"), ("read", 0, "root"), ("book", 2, "obj"), (".", 2, "punct"))
    ]
    assert sentence == parser.Sentence.from_words(words)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (["A sentence."], {}, "sentence 1 is the string"),
        ([["a"], []], {}, "sentence 2 has no word"),
        ([["a", " "]], {}, "blank or not a string"),
        (SAMPLE, {}, "use parse_files"),
        ("a", {"until": "lunch"}, "until must be one of"),
        ("a", {"decoder": "best"}, "decoder must be"),
    ],
)
def test_misuse_is_explained(en, data, options, message):
    with pytest.raises(parser.ArcbeamError, match=message):
        en.parse(data, **options)


def test_an_accelerators_batches_and_loops_give_the_same_trees(monkeypatch):
    sentences = list(parser.read(SAMPLE))
    wanted = parser.load("en_fast").parse(sentences)
    monkeypatch.setattr("jax.default_backend", lambda: "gpu")
    assert parser.load("en_fast").parse(sentences) == wanted

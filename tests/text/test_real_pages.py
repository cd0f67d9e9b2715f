"""What holds of real pages for any model, and what a model learns of them from plain text."""

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import parser
from parser.text import segmenter
from parser.text.atoms import Atomizer, slices
from parser.text.folding import INVISIBLE, NO_LETTERS, Folding, plain_character
from parser.text.lines import line_kinds, with_mended_words
from parser.text.listed_stretches import NUM_GRADES, stretch_ids
from parser.text.tokenizer import BOUNDARIES, ENDS_SENTENCE, ENDS_TOKEN, Tokenizer
from parser.text.whole_tokens import SHAPES, Shapes
from parser.text.word_list import (
    ABBREVIATION,
    LOWER_CASE,
    NAME,
    NO_ABBREVIATION,
    WordCounts,
    WordList,
)
from tests.support.helpers import SAMPLE, assert_valid, conllu_of, write

TRICKY = "ab1.' \n\u200b\u00ad\u200d\ufe0f\u0301\u0600\u094d\u0915\u1100\u1161👩🏽🇨🇦北"


def word_list(*paragraphs):
    counts = WordCounts()
    for paragraph in paragraphs:
        counts.add(paragraph)
    return WordList(**WordList.learn(counts, Folding(), None).describe())


def tokens_of(model, text, **options):
    return [[t.form for t in s.tokens()] for s in model.parse(text, until="tokenize", **options)]


@pytest.mark.parametrize(
    ("form", "read", "lemma"),
    [
        ("oﬃce", "office", "office"),
        ("ta\u00adb\u200ble", "table", "table"),
        ("nʼt", "n't", "n't"),
        ("ＡＢ１", "AB1", "AB1"),
        ("win- dow", "window", "window"),
        ("。", ".", "。"),
        ("m²", "m2", "m²"),
        ("₩", "$", "₩"),
        ("👩\u200d🔬", ":)", "👩\u200d🔬"),
        ("\u200b", "\u200b", "\u200b"),
    ],
)
def test_a_word_is_folded_for_the_networks_and_more_gently_for_its_lemma(form, read, lemma):
    folding = Folding.learn(*[["$", ":)", "word"]] * 2)
    assert (folding.word(form), folding.for_lemma(form)) == (read, lemma)


def test_a_word_of_letters_is_folded_as_each_of_them_is():
    letters = [c for c in map(chr, range(128, 0x20000)) if c.isalnum()]
    assert Folding().words(f"_{c}" for c in letters) == [
        f"_{word}" if plain_character(c) else "_"
        for c, word in zip(letters, Folding().words(letters))
    ]
    assert all(plain_character(c) != c for c in NO_LETTERS)


def test_a_character_that_the_treebank_uses_is_not_folded():
    words = ["。", "می\u200cروم"] * 5
    assert Folding.learn(words, words).words(words[:2]) == words[:2]


ATOMIZER = Atomizer(["CJK", "DEVANAGARI", "HANGUL"], Folding())


@given(st.text(TRICKY, max_size=12))
def test_atoms_hold_all_that_is_visible_and_whole_clusters(text):
    atoms = ATOMIZER.split(text)
    strings = slices(text, atoms.starts, atoms.ends)
    assert INVISIBLE.sub("", "".join(strings)) == INVISIBLE.sub("", "".join(text.split()))
    assert all(INVISIBLE.sub("", atom) and atom == atom.strip() for atom in strings)
    for part in regex.finditer(r"\S+", text):
        edges = {part.start() + cluster.end() for cluster in regex.finditer(r"\X", part[0])}
        assert {end for end in atoms.ends.tolist() if part.start() < end < part.end()} <= edges


@pytest.mark.parametrize(
    "whole",
    [
        "https://example.net/a_(b)/c?d=1&e=%20#f",
        "www.example.de/über",
        "first.last+tag@mail.example.org",
        "my-site.example.com",
        "127.0.0.1:8080",
        "🇳🇴",
    ],
)
def test_no_model_cuts_an_address_or_a_cluster(en, whole):
    assert whole in tokens_of(en, f"Look (at {whole}), or at {whole}.")[0]
    assert tokens_of(en, f"It is {whole}.")[0][-2:] == [whole, "."]


@pytest.mark.parametrize(
    ("text", "wholes"),
    [
        ("300.000, 1,250.75 or 2,5.", ["300.000", "1,250.75", "2,5"]),
        ("Points 1,2,3 of 2019,2020", []),
    ],
)
def test_a_number_keeps_its_separators_and_a_list_of_numbers_is_none(text, wholes):
    found = Shapes(list(SHAPES)[1:]).find(text, ATOMIZER.split(text))
    assert [text[start:end] for start, end, _ in found] == wholes


def test_the_tokenizer_tells_a_hyphen_from_a_dash_that_is_read_as_one(en):
    config, described = en.engine.components.config, en.engine.components.tokenizer.describe()
    tokenizer = Tokenizer(config.tokenizer, Folding("", {"dash": "-"}), word_list(), **described)
    hyphen, other_hyphen, dash = (tokenizer.features(tokenizer.read(sign)) for sign in "-‐—")
    assert (hyphen == other_hyphen).all() and (hyphen != dash).sum() == 1


def test_a_quotation_mark_is_no_sentence_unless_it_is_a_paragraph(tiny, monkeypatch):
    def always_ends_a_sentence(features, segments):
        return np.tile(9.0 * (BOUNDARIES == ENDS_TOKEN + ENDS_SENTENCE), (len(features), 1))

    model = parser.load(tiny)
    monkeypatch.setattr(model.engine, "boundary_logits", always_ends_a_sentence)
    sentences = model.parse('« Oui » non « si... *\n\n"', until="tokenize")
    assert [s.text for s in sentences] == ["« Oui »", "non", "« si...", "*", '"']


def test_an_invisible_character_is_neither_a_word_nor_a_sentence(en):
    sentences = en.parse("\u200b\n\nThe ﬁsh \u2060 swam a\u00adway.\u200b\n\n\u200e")
    assert [s.forms for s in sentences] == [["The", "ﬁsh", "swam", "a\u00adway", ".\u200b"]]
    assert (sentences[0].lemmas[1], sentences[0].lemmas[3:]) == ("fish", ["away", "."])
    assert_valid(conllu_of(sentences))


def test_abbreviations_of_the_user_end_no_sentence(en, arcbeam, tmp_path):
    text = "We saw the exhib. The hall was full."
    assert len(tokens_of(en, text)) == 2
    assert tokens_of(en, text, abbreviations=["exhib"])[0][3:5] == ["exhib.", "The"]
    write(tmp_path / "short.txt", "\ufeff# ours\r\nexhib.\r\n")
    result = arcbeam("parse", write(tmp_path / "a.txt", text), "--abbreviations=short.txt")
    assert result.out.count("# text") == 1
    write(tmp_path / "short.txt", "a.\nb., c.\n")
    result = arcbeam("parse", "a.txt", "--abbreviations=short.txt")
    assert result.code == 1 and "short.txt:2: expected one abbreviation" in result.err


def test_text_shows_abbreviations_and_names_but_no_rare_word_or_address():
    words = word_list(*["See Tab. 4 in Oslo, or ask bob@mail.org. It is a tab."] * 3, "A tab zebra")
    assert [words.abbreviation_kind(w) for w in ("Tab", "TAB", "tab")] == [
        ABBREVIATION,
        ABBREVIATION,
        NO_ABBREVIATION,
    ]
    assert (words.case("oslo"), words.case("Ask")) == (NAME, LOWER_CASE)
    assert [words.frequency(word) for word in ("ask", "zebra", "bob")] == [2, 0, 0]


@pytest.mark.parametrize(
    ("paragraph", "word"), [("We had soup.", "soup"), ("그는 왔다. 1990년이었다.", "왔다")]
)
def test_a_word_that_ends_sentences_is_no_abbreviation(paragraph, word):
    assert word_list(*[paragraph] * 20).abbreviation_kind(word) == NO_ABBREVIATION


def test_silver_gives_a_listed_word_the_class_of_its_usual_tags():
    counts = WordCounts()
    counts.add("cats dogs running ran " * 2)
    tagged = {("cats", "NOUN", "_"): 5, ("Cats", "VERB", "_"): 1, ("dogs", "NOUN", "Case=Acc"): 2}
    tagged |= {("running", "VERB", "VerbForm=Ger"): 3, ("ran", "VERB", "VerbForm=Fin"): 2}
    words = WordList(**WordList.learn(counts, Folding(), None, tagged).describe())
    assert list(map(words.word_class, "Cats dogs running ran zebra".split())) == [1, 1, 2, 3, 0]
    assert words.has_classes and not word_list("cats cats").has_classes


def test_unspaced_text_shows_where_listed_words_begin_and_end():
    words, text = word_list(*["北京にはホテルがある"] * 2), "在北京大"
    assert [words.frequency(word) for word in ("北京", "ホテル", "北京に")] == [2, 2, 0]
    ids = stretch_ids(text, ATOMIZER.split(text), words)
    _, ends, begins, crosses = np.unravel_index(ids[:, 0], [NUM_GRADES] * 4)
    assert np.array([begins, crosses, ends]).tolist() == np.eye(3, 4).tolist()


def test_a_word_is_mended_at_a_line_end_unless_the_hyphen_is_its_own():
    text = "a win-\ndow, well-\nknown, ta\u00ad\nble"
    atoms = with_mended_words(
        text, ATOMIZER.split(text), Folding(), word_list("window well known " * 2)
    )
    strings = slices(text, atoms.starts, atoms.ends)
    assert strings == ["a", "win-\ndow", ",", "well", "-", "known", ",", "ta\u00ad\nble"]


def test_a_short_line_differs_from_a_full_one():
    full = "word " * 8 + "end\n"
    atoms = ATOMIZER.split(f"{full}{full}Title\n{full}")
    kinds = line_kinds(atoms, np.arange(len(atoms.starts)) == len(atoms.starts) - 1)
    first, second, title = kinds[kinds > 0]
    assert first == second != title


def test_layout_is_read_alike_wherever_the_windows_fall(tiny, monkeypatch):
    rng, words = np.random.default_rng(0), " ".join(s.text for s in parser.read(SAMPLE)).split()
    gaps = rng.choice(
        [" ", "\n", "-\n", " a.b.c@d.org ", "\n\n"], 3 * len(words), p=[0.8, 0.15, 0.02, 0.02, 0.01]
    )
    text, model = "".join(map(str.__add__, words * 3, map(str, gaps))), parser.load(tiny)
    whole = conllu_of(model.parse(text, until="tokenize", offsets=True))
    monkeypatch.setattr(segmenter, "WINDOW_CHARS", 700)
    assert conllu_of(model.parse(text, until="tokenize", offsets=True)) == whole

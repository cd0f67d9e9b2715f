import numpy as np
import pytest

import parser
from parser.base.errors import BadSentences
from parser.formats.source import Source
from parser.text.word_list import ABBREVIATION, WordList
from parser.training.data.gold_text import (
    ANY,
    GOES_ON,
    ONE_WORD,
    SENTENCE_ENDS,
    SENTENCE_GOES_ON,
    GoldToken,
    spelled,
    tokens_of,
)
from parser.training.data.joined_words import JoinedWords
from parser.training.data.plain_text import paragraphs_in
from parser.training.data.prose import labelled_prose, split_only_as_typo
from parser.training.data.respelling import Respeller
from tests.support.helpers import SAMPLE, write


@pytest.mark.parametrize(
    ("content", "paragraphs"),
    [
        ("One.\nA title\nTwo.\n", ["One.", "A title", "Two."]),
        ("One.\nTwo.\n\nThree.", ["One.", "Two.", "Three."]),
        ("It runs\r\non and\r\non.\r\n\r\nTwo.", ["It runs on and on.", "Two."]),
    ],
)
def test_a_line_is_a_paragraph_unless_the_text_is_wrapped(content, paragraphs, tmp_path):
    sources = [Source(write(tmp_path / "a.txt", content))]
    assert list(paragraphs_in(sources, BadSentences())) == paragraphs


def test_prose_is_labelled_only_where_it_leaves_no_doubt(en):
    words = WordList({"9 1": "then it", "5 3": "lee"}, {"Tab": ABBREVIATION})
    paragraph = "Ask J. Lee of Tab. 4 or plan C. Then rest. « It works. » Yes. ok then"
    tokenizer, rng = en.engine.components.tokenizer, np.random.default_rng(0)
    text, labels = labelled_prose([paragraph], tokenizer, words, rng)
    marks = {SENTENCE_ENDS: "|", SENTENCE_GOES_ON: "", ANY: "?"}
    shown = " ".join(atom + marks[label] for atom, label in zip(text.strings, labels))
    assert (
        shown == "Ask J . Lee of Tab . 4 or plan C .| Then rest .| « It works . »| Yes .? ok then|"
    )


@pytest.mark.parametrize(
    ("paragraph", "bare_share", "ends"),
    [
        ("We left.", 0, ". ."),
        ("We left.", 1, "left left"),
        ("雨だ。寒い。", 0, "。 。 。 。"),
        ("비가 왔다. 춥다.", 0, ". . . ."),
    ],
)
def test_prose_shows_the_ends_of_sentences_in_any_script_and_without_stops(
    en, paragraph, bare_share, ends
):
    tokenizer, rng = en.engine.components.tokenizer, np.random.default_rng(0)
    text, labels = labelled_prose([paragraph] * 2, tokenizer, WordList({}, {}), rng, bare_share)
    assert np.array(text.strings)[labels == SENTENCE_ENDS].tolist() == ends.split()


def test_prose_is_cut_at_a_hyphen_as_the_treebank_cuts_words_with_the_same_tags(en):
    gold = (
        "vient -il, pouvez -vous, dis -moi, dix-sept, dix-huit, cent-un, porte -clés, porte-avions"
    )
    tokens = [
        GoldToken(form, "" if form != part.split()[-1] else " ")
        for part in gold.split(", ")
        for form in part.split()
    ]
    tags = {
        "VERB": "vient pouvez dis porte peux",
        "PRON": "il vous moi tu",
        "NUM": "dix sept huit cent un vingt",
        "NOUN": "clés avions plume",
    }
    tagged = {(word, upos, "_"): 50 for upos, words in tags.items() for word in words.split()}
    tokenizer = en.engine.components.tokenizer
    text = tokenizer.read("Peux-tu vingt-sept porte-plume dis-donc")
    labels = np.full(len(text.strings), ANY)
    JoinedWords(tokenizer, spelled([[tokens]]), tagged).label(text, labels)
    marks = [{GOES_ON: "+", ANY: "?"}.get(label, "|") for label in labels]
    shown = "".join(map(str.__add__, text.strings, marks))
    assert shown == "Peux|-+tu?vingt+-+sept?porte?-?plume?dis?-?donc?"


def test_in_prose_a_word_is_whole_if_the_treebank_splits_it_only_as_a_typo(en, tmp_path):
    def split(first, second, feats):
        words = f"1\t{first}" + "\t_" * 8, f"2\t{second}\t_\t_\t_\t{feats}" + "\t_" * 4
        return "\n".join([f"1-2\t{first}{second}" + "\t_" * 8, *words, "\n"])

    rows = split("it", "s", "Typo=Yes") + split("can", "not", "_")
    gold = list(parser.read(write(tmp_path / "a.conllu", rows * 2)))
    tokenizer, rng = en.engine.components.tokenizer, np.random.default_rng(0)
    is_one_word = split_only_as_typo(tokenizer, gold)
    paragraph = "Jo cannot find its way."
    text, labels = labelled_prose([paragraph], tokenizer, WordList({}, {}), rng, 0, is_one_word)
    assert np.array(text.strings)[labels == labels & ONE_WORD].tolist() == ["its"]


def test_respelling_keeps_every_sentence_and_adds_layout():
    passage = tokens_of(parser.read(SAMPLE))
    pages = Respeller(0, ["Tab"]).passage(passage)
    assert sum(map(len, pages)) == sum(map(len, passage))
    gold = spelled(pages)
    ends = zip(gold.tokens, gold.token_ends)
    assert all(gold.text[:end].endswith(token.form) for token, end in ends)
    # A line break occurs inside a sentence, and after one that has no stop.
    breaks = {
        (b > 1, t.form.isalpha()) for t, b in zip(gold.tokens, gold.boundaries) if t.gap == "\n"
    }
    assert breaks >= {(False, True), (True, True)}
    assert passage == tokens_of(parser.read(SAMPLE))

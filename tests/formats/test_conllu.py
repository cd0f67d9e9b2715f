import random
import re

import conllu
import pytest

import parser
from parser.formats.sniff import looks_like_conll
from tests.support.helpers import SAMPLE, conllu_of, row, sentences_in, write

RICH = (
    "# a comment without an equals sign\n# text = I'm in New  York # _\n"
    "0.1\tzero\t_\t_\t_\t_\t_\t_\t3:dep\t_\n"
    "1-2\tI'm\t_\t_\t_\tTypo=Yes\t_\t_\t_\tNote=a=b=c\n"
    "1\tI\tI\tPRON\tPRP\tCase=Nom\t4\tnsubj\t4:nsubj\t_\n"
    "2\t'm\tbe\tAUX\t_\t_\t4\tcop\t4:cop\t_\n"
    "2.1\tgone\t_\t_\t_\t_\t_\t_\t4:dep\t_\n"
    "3\tin\t_\t_\t_\t_\t4\tcase\t_\tGloss=in side\n"
    "4\tNew  York\tNew York\t_\t_\t_\t0\troot\t_\t_\n"
    f"{row(5, '#', 4, 'punct')}{row(6, '_', 4, 'punct')}\n"
)
GOOD = row(1, "Fine", 0, "root") + "\n"


def test_everything_passes_through():
    (sentence,) = sentences_in(RICH)
    assert sentence.forms == ["I", "'m", "in", "New  York", "#", "_"]
    assert sentence.heads == [4, 4, 4, 0, 4, 4]
    assert sentence.to_conllu() == RICH


def test_the_reader_agrees_with_the_conllu_library():
    references = conllu.parse(SAMPLE.read_text())
    sentences = list(parser.read(SAMPLE))
    assert [sentence.to_tokenlist() for sentence in sentences] == references
    assert list(map(parser.Sentence.from_tokenlist, references)) == sentences


def test_a_tokenlist_loses_nothing():
    (sentence,) = sentences_in(RICH)
    assert parser.Sentence.from_tokenlist(sentence.to_tokenlist()).to_conllu() == RICH


def test_conll_x_is_read():
    text = "1\tMs.\t_\tNNP\tNNP\t_\t2\tnn\t2\tnn\n2\tHaag\t_\tNNP\tNNP\t_\t0\troot\t_\t_\n\n"
    (sentence,) = sentences_in(text)
    assert (sentence.upos, sentence.heads) == (["NNP", "NNP"], [2, 0])


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("1\ta\t_\n", 1, "3 columns where 10 are due"),
        (row(1, "a").replace("\n", "\tx\n"), 1, "11 columns"),
        (row(1, "a") + row(2, "b").replace("\t", " "), 2, "separated by spaces"),
        (row(1, "a") + row(3, "b"), 2, "ID is '3' where 2 is due"),
        (row(1, "a") + row(1, "b"), 2, "is a blank line missing"),
        ("# c\n" + row(1, "a") + row(2, "b", "x"), 3, "HEAD is 'x'"),
        (row("1-2", "ab") + row(1, "a") + row(2, "b", -1), 3, "HEAD is '-1'"),
        (row(1, ""), 1, "FORM is empty"),
        (row(1, "a", upos="NO UN"), 1, "UPOS holds a space"),
        (row(1, "a") + "# late\n", 2, "a comment inside a sentence"),
        ("# alone\n", 1, "followed by no word"),
        (row("1-3", "abc") + row(1, "a") + row(2, "b"), 1, "runs past the last word"),
        (row(1, "a") + row("1.2", "b"), 2, "where 1.1 is due"),
        (row(1, "a" * 1_000_001), 1, "limit of 1,000,000 characters"),
        ("".join(row(n, "a") for n in range(1, 10_002)), 10_001, "limit of 10,000 words"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_line_or_skipped(tmp_path, text, line, cause):
    path = write(tmp_path / "bad.conllu", GOOD + text + "\n" + GOOD)
    with pytest.raises(parser.ArcbeamError, match=f"bad.conllu:{line + 2}: .*{re.escape(cause)}"):
        list(parser.read(path))
    assert conllu_of(parser.read(path, skip_invalid=True)) == 2 * GOOD


@pytest.mark.parametrize("keep_comments", [True, False])
@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line.replace("\t", " "),
        lambda line: line.replace("\t", "    "),
        lambda line: line.replace("\t", ","),
        lambda line: "\t".join(line.split("\t")[:4]),
        lambda line: "\t".join(line.split("\t")[:2]),
        lambda line: line and line + "\textra",
        lambda line: line and "  " + line,
    ],
)
def test_damaged_conllu_is_not_taken_for_prose(damage, keep_comments):
    lines = [line for line in SAMPLE.read_text().split("\n") if keep_comments or line[:1] != "#"]
    assert looks_like_conll("\n".join(map(damage, lines)))


@pytest.mark.parametrize(
    "text",
    [
        "# A heading\n\nSome prose.\n",
        "1\tPreheat the oven.\n2\tMix the flour.\n",
        "1 cup of flour and 2 eggs make a good start for 4 people\n",
        "1984 was a long year.\n",
        "_ # _\n",
        "1 person was hurt on May 5, 2020.\n",
        "1\tapples\n2\tpears\n3\tplums\n",
        "# Notes\n\nThe format looks like this:\n\n" + row(1, "Hi", 0, "root") + "\nSee?\n",
        "Set it so:\n# text = hello\nand run it.\n",
    ],
)
def test_prose_is_not_taken_for_conllu(text):
    assert not looks_like_conll(text)


def test_the_validators_valid_cases_are_written_back_unchanged(data_folder):
    paths = sorted((data_folder / "conllu-cases" / "valid").iterdir())
    assert paths
    for path in paths:
        assert conllu_of(parser.read(path)).encode() == path.read_bytes(), path.name


def test_the_validators_invalid_cases_are_refused_or_have_one_obvious_meaning(data_folder):
    readable = set()
    for path in (data_folder / "conllu-cases" / "invalid").iterdir():
        try:
            text = conllu_of(parser.read(path))
        except parser.ArcbeamError as error:
            assert re.match(rf"{re.escape(str(path))}:\d+: \w", str(error))
        else:
            assert text.split() == path.read_text().split()
            readable.add(path.stem)
    assert readable == {
        *("extra-empty-line", "missing-final-line", "non-unix-newline", "pseudo-empty-line"),
        *("seemingly-empty-line", "trailing-tab", "unicode-normalization"),
        "columns-format-minimal",  # cells padded with a space
    }


def test_the_quick_path_reads_what_the_slow_one_does(monkeypatch):
    def outcome(text):
        try:
            return sentences_in(text)
        except parser.ArcbeamError as error:
            return str(error)

    rng, texts = random.Random(0), []
    for _ in range(500):
        lines = [row(number, "w") for number in range(1, 6)]
        for first in rng.sample(range(5, 0, -1), rng.randrange(3)):
            place = first - 1 if rng.random() < 0.8 else rng.randrange(6)
            lines.insert(place, row(f"{first}-{first + rng.choice([0, 1, 1, 1, 2])}", "ww"))
        texts.append("".join(lines))
    quick = list(map(outcome, texts))
    assert sum(isinstance(each, list) and bool(each[0].multiword_tokens) for each in quick) > 20
    monkeypatch.setattr("parser.formats.conllu._plain_rows", lambda lines: None)
    assert quick == list(map(outcome, texts))

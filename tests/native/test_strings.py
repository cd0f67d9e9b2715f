"""The compiled shortcuts through strings give what Python's own way gives."""

from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from parser.base import compiled
from parser.base.errors import ArcbeamError
from parser.corpus.sentence import EmptyNode, Sentence, Token
from parser.formats.conllu import format_conllu, parse_sentence
from parser.text.atoms import slices
from tests.support.helpers import SAMPLE, conllu_of, sentences_in

ODD_CELLS = [
    "",
    " ",
    "a b",
    "é",
    "😀",
    "\ud800",
    "\0",
    "-",
    "1-2",
    "2-3",
    "1.1",
    "0",
    "01",
    "-1",
    "2",
]
ODD_CELLS += ["+1", "10001", "9" * 30, "١", "_\t_"]


def both_ways(function, *arguments):
    def outcome():
        try:
            return function(*arguments)
        except (ArcbeamError, KeyError, TypeError) as error:
            return repr(error)

    assert compiled.strings
    with mock.patch.object(compiled, "strings", None):
        slow = outcome()
    return outcome(), slow


def test_a_treebank_is_read_and_written_alike():
    text = SAMPLE.read_text("utf-8")
    assert both_ways(lambda: conllu_of(sentences_in(text))) == (text, text)


@given(st.lists(st.tuples(st.integers(0, 39), st.sampled_from(ODD_CELLS)), max_size=2))
def test_odd_rows_are_read_alike(changes):
    cells = [cell for name in ("1", "2-3", "2", "3") for cell in (name, "word", *"_" * 8)]
    for place, cell in changes:
        cells[place] = cell
    lines = ["\t".join(cells[start : start + 10]) for start in range(0, 40, 10)]
    quick, slow = both_ways(parse_sentence, lines, "file", 1)
    assert quick == slow


@given(
    st.sampled_from(["forms", "heads", "misc"]),
    st.lists(st.sampled_from([*ODD_CELLS, None, 0, 3, -1, True, 10**30, np.int64(2)]), max_size=4),
    st.integers(0, 4),
)
def test_odd_sentences_are_written_alike(column, values, place):
    sentence = Sentence.from_words(["a", "b", "c"])
    setattr(sentence, column, values)
    sentence.multiword_tokens = [Token(place + 1, place + 2, "ab")]
    sentence.empty_nodes = [EmptyNode(place, "node")]
    quick, slow = both_ways(format_conllu, sentence)
    assert quick == slow


@given(st.text(st.characters()), st.lists(st.integers(0, 12), max_size=8))
def test_slices_are_alike(text, offsets):
    starts, ends = np.array(offsets, int)[:-1], np.array(offsets, int)[1:]
    quick, slow = both_ways(slices, text, starts, ends)
    assert quick == slow

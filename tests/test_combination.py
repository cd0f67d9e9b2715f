import numpy as np
import pytest

import parser
from tests.support import twins
from tests.support.helpers import conllu_of, sentences_in, write


def parse_of(heads, label="dep", form="a"):
    sentence = parser.Sentence.from_words([form] * len(heads))
    sentence.heads, sentence.deprels = heads, [label if head else "root" for head in heads]
    return [sentence]


def test_the_combined_tree_has_the_most_votes_of_any_tree():
    rng, trees = np.random.default_rng(0), np.array(twins.all_trees(5))
    for _ in range(100):
        parses, weights = [twins.random_tree(rng, 5) for _ in range(3)], rng.integers(1, 5, 3)
        (result,) = parser.combine(list(map(parse_of, parses)), weights=weights.tolist())
        votes = (trees[:, None] == np.array(parses)).sum(axis=-1) @ weights
        assert votes[trees.tolist().index(result.heads)] == votes.max()
        assert [label == "root" for label in result.deprels] == [h == 0 for h in result.heads]


def test_labels_are_voted_and_the_first_parse_breaks_ties():
    x, y, z = (parse_of([0, 1], label) for label in "xyz")
    for parses, winner in (([x, y, y], "y"), ([x, y, z], "x"), ([z, y], "z")):
        assert next(parser.combine(parses)).deprels == ["root", winner]


def test_parses_with_several_roots_give_one():
    (result,) = parser.combine([parse_of([0, 0, 2])] * 2)
    assert twins.is_tree(result.heads) and result.heads[2] == 2


def test_the_command_weighs_its_files(arcbeam, tmp_path):
    write(tmp_path / "a", conllu_of(parse_of([0, 1])))
    write(tmp_path / "b", conllu_of(parse_of([2, 0])))
    assert sentences_in(arcbeam("combine", "a", "b", "--weights=1,2").out)[0].heads == [2, 0]


@pytest.mark.parametrize(
    ("other", "weights", "message"),
    [
        (parse_of([0, 1], form="b"), None, "word 1 is 'b'"),
        (parse_of([0]), None, "word 2 is ''"),
        ([], None, "parse 2: ends before sentence 1"),
        (parse_of([0, 1]), [1], "weights must be 2 positive numbers"),
    ],
)
def test_parses_must_match(other, weights, message):
    with pytest.raises(parser.ArcbeamError, match=message):
        list(parser.combine([parse_of([0, 1]), other], weights=weights))

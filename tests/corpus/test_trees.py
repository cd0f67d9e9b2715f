import numpy as np

from parser.corpus import trees
from parser.corpus.pseudo_projective import lift, lower
from tests.support import twins


def test_tree_facts_equal_their_definitions():
    for heads in np.random.default_rng(0).integers(0, 6, (3000, 5)).tolist():
        assert trees.is_tree(heads) == twins.is_tree(heads)
    for heads in twins.all_trees(5):
        assert (not trees.non_projective_words(heads)) == twins.is_projective(heads)


def test_lifting_an_extraposed_phrase():
    heads = [2, 3, 0, 3, 6, 2]  # A report appeared today about storms
    labels = ["det", "nsubj:pass", "root", "obl", "case", "nmod"]
    lifted = lift(heads, labels)
    assert lifted == ([2, 3, 0, 3, 6, 3], [*labels[:5], "nmod nsubj"])
    assert lower(*lifted) == (heads, labels)


def test_an_arc_is_not_lowered_to_a_head_that_has_its_rival():
    heads, labels = [2, 0, 2, 3, 3], ["obj xcomp", "root", "xcomp", "obj", "xcomp"]
    assert lower(heads, labels)[0][0] == 3
    assert lower(heads, labels, lambda *pair: pair == ("obj", "obj"))[0][0] == 5


def test_lifting_gives_a_projective_tree_and_lowering_any_labels_gives_a_tree():
    rng = np.random.default_rng(1)
    for length in rng.integers(1, 15, 300).tolist():
        heads = twins.random_tree(rng, length)
        lifted, _ = lift(heads, twins.random_labels(rng, heads))
        assert twins.is_tree(lifted) and twins.is_projective(lifted)
        lowered, labels = lower(lifted, rng.choice(["a", "b", "a b", "b a"], length).tolist())
        assert twins.is_tree(lowered)
        assert set(labels) <= {"a", "b"}


def test_one_lift_is_undone_exactly_when_labels_are_distinct():
    checked = 0
    for heads in twins.all_trees(5):
        lifted = lift(heads, list("abcde"))
        if sum(" " in label for label in lifted[1]) == 1:
            assert lower(*lifted) == (heads, list("abcde"))
            checked += 1
    assert checked > 100

import itertools

import numpy as np

from parser.corpus.partial_trees import impose, projective_part
from tests.support import twins


def test_any_part_of_any_tree_can_be_imposed_on_any_other():
    rng = np.random.default_rng(0)
    for length in rng.integers(1, 12, 2000):
        gold, parsed = twins.random_tree(rng, length), twins.random_tree(rng, length)
        given = twins.random_part(rng, gold, twins.random_labels(rng, gold))
        heads, labels = impose(given, parsed, twins.random_labels(rng, parsed), "dep")
        assert twins.is_tree(heads) and twins.has_part(heads, labels, given)
        assert labels[heads.index(0)] == "root" or "root" in given.labels


def test_a_tree_that_has_the_given_arcs_is_left_alone():
    rng = np.random.default_rng(1)
    for length in rng.integers(1, 12, 300):
        heads = twins.random_tree(rng, length)
        labels = twins.random_labels(rng, heads)
        assert impose(twins.random_part(rng, heads, labels), heads, labels, "x") == (heads, labels)


def test_the_projective_part_fits_a_projective_tree_and_is_whole_if_that_does():
    def parts(trees):
        masks = list(itertools.product((False, True), repeat=5))
        return {tuple(h if m else None for h, m in zip(t, mask)) for t in trees for mask in masks}

    possible = parts(twins.all_trees(5, projective=True))
    for heads in parts(twins.all_trees(5)):
        kept = tuple(projective_part(heads))
        assert kept in possible and (kept == heads) == (heads in possible)
        assert all(new in (old, None) for old, new in zip(heads, kept))

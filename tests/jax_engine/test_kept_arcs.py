import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from parser.corpus.partial_trees import PartialTree
from parser.features.batching import Shape, sorted_batches
from parser.features.given_arcs import given_table
from parser.features.vocabulary import Vocabulary
from parser.jax_engine.kept_arcs import (
    given_batch,
    steered_arc_scores,
    transition_cost,
    unwanted_arcs,
)
from parser.pipeline.decoding import best_trees, choose_search
from parser.search.beam import beam_search
from parser.search.eisner import eisner
from parser.search.trellis import read_trees
from parser.transitions.arc_hybrid import ArcHybrid
from parser.transitions.arc_standard import ArcStandard
from tests.support import small, twins


def random_gold(rng, lengths, make_tree):
    return [(h, twins.random_labels(rng, h)) for h in (make_tree(rng, n) for n in lengths)]


def steered(system, given, length, beam_size, scorer):
    """The scores, heads and labels of each sentence's last beam."""
    inventory, lengths = twins.inventory(system), np.full(len(given), length)
    (batch,) = sorted_batches(lengths, [Shape(len(lengths), length)])

    @jax.jit
    def search(table):
        cost = transition_cost(system, inventory, table)
        trellis = beam_search(
            system,
            inventory,
            scorer,
            batch.lengths,
            capacity=length,
            beam_size=beam_size,
            cost=cost,
        )
        return trellis.scores, *read_trees(system, trellis, trellis.final.ravel(), length)

    table = given_batch(given_table(given, inventory.labels), batch)
    scores, heads, labels = jax.device_get(search(table))
    names = np.array(["", "", "", *inventory.labels.entries])[labels]
    return scores, heads.reshape(*scores.shape, -1), names.reshape(*scores.shape, -1)


@twins.each_system
def test_a_wide_beam_holds_exactly_the_trees_that_have_all_that_is_given(system, twin):
    rng = np.random.default_rng(0)
    gold = random_gold(rng, [4] * 150, twins.random_projective_tree)
    given = [twins.random_part(rng, *tree) for tree in gold]
    every_tree = [
        (heads, list(labels))
        for heads in twins.all_trees(4, projective=True)
        for labels in itertools.product(*(["a", "b"] if head else ["root"] for head in heads))
    ]
    huge = jnp.asarray(1e12 * rng.normal(size=len(twins.inventory(system))))
    for part, scores, heads, labels in zip(given, *steered(system, given, 4, 256, lambda *_: huge)):
        found = zip(heads[scores > -np.inf].tolist(), labels[scores > -np.inf].tolist())
        assert sorted(found) == [tree for tree in every_tree if twins.has_part(*tree, part)]


@pytest.mark.parametrize("system", [ArcStandard(), ArcHybrid()], ids=["arc_standard", "arc_hybrid"])
def test_greedy_search_builds_a_given_tree(system):
    """Arc-eager needs its beam for that, since it cannot foresee the cost of a REDUCE."""
    rng = np.random.default_rng(2)
    gold = random_gold(rng, [12] * 200, twins.random_projective_tree)
    table = jnp.asarray(rng.normal(size=(200, len(twins.inventory(system)))))
    given = [PartialTree(*tree) for tree in gold]
    _, heads, labels = steered(system, given, 12, 1, lambda row, *_: table[row])
    assert list(zip(heads[:, 0].tolist(), labels[:, 0].tolist())) == gold


def test_given_arcs_outweigh_any_arc_scores_and_rules():
    rng = np.random.default_rng(3)
    gold = random_gold(rng, [9] * 30, twins.random_projective_tree)
    (batch,) = sorted_batches(np.full(30, 9), [Shape(30, 9)])
    table = given_table([PartialTree(*tree) for tree in gold], Vocabulary(["a", "b"]))
    unwanted = unwanted_arcs(given_batch(table, batch), rng.random((30, 10, 1)) < 0.5)
    scores = steered_arc_scores(1e9 * rng.normal(size=(30, 10, 10)), unwanted)
    assert jax.jit(jax.vmap(eisner))(scores, batch.lengths).tolist() == [h for h, _ in gold]


@pytest.mark.parametrize(
    ("preset", "beam_size"), [("weiss", 1), ("zhang_nivre", 4), ("mst", None)], ids=str
)
def test_any_part_of_any_tree_survives_parsing(preset, beam_size):
    engine, rng = small.make_engine(preset), np.random.default_rng(1)
    lengths = rng.integers(1, 9, 300)
    given = [twins.random_part(rng, *t) for t in random_gold(rng, lengths, twins.random_tree)]
    tokens, search = small.random_inputs(rng, lengths.sum()), choose_search(engine, None, beam_size)
    for part, (heads, labels) in zip(given, best_trees(engine, tokens, lengths, search, given)):
        assert twins.is_tree(heads) and twins.has_part(heads, labels, part)

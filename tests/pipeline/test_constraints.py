import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from parser.corpus.batching import Shape, sorted_batches
from parser.pipeline.constraints import given_batch, given_table, transition_penalty
from parser.search.beam import beam_search, read_trees
from parser.transitions.arc_eager import ArcEager
from parser.transitions.arc_standard import ArcStandard
from tests import small, twins


def random_gold(rng, lengths, make_tree):
    return [(h, twins.random_labels(rng, h)) for h in (make_tree(rng, n) for n in lengths)]


@pytest.mark.parametrize("system", [ArcStandard(), ArcEager()], ids=["standard", "eager"])
def test_a_derivation_is_penalised_exactly_if_its_tree_lacks_something_given(system):
    rng, inventory, lengths = np.random.default_rng(0), twins.inventory(system), np.full(150, 4)
    given = [
        twins.random_part(rng, *tree)
        for tree in random_gold(rng, lengths, twins.random_projective_tree)
    ]
    (batch,) = sorted_batches(lengths, [Shape(len(lengths), 4)])

    @jax.jit
    def every_tree(table):
        search = functools.partial(beam_search, capacity=4, beam_size=256)
        penalty = transition_penalty(system, inventory, table)
        trellis = search(system, inventory, lambda *_: 0.0, jnp.full(150, 4), penalty=penalty)
        return trellis.scores, *read_trees(system, trellis, trellis.final.ravel(), 4)

    table = given_batch(given_table(given, inventory.labels), batch)
    scores, heads, labels = jax.device_get(every_tree(table))
    names = np.array(["", "", "", *inventory.labels.entries])[labels]
    assert (np.isfinite(scores).sum(axis=1) == 30 * 2**3).all()
    for place in np.flatnonzero(np.isfinite(scores)):
        fits = twins.has_part(heads[place], names[place], given[place // 256])
        assert fits == (scores.flat[place] == 0)


@pytest.mark.parametrize(
    ("preset", "beam_size"), [("weiss", 1), ("zhang_nivre", 4), ("mst", None)], ids=str
)
def test_any_part_of_any_tree_survives_parsing(preset, beam_size):
    parser, rng = small.make_parser(preset), np.random.default_rng(1)
    lengths = rng.integers(1, 9, 300)
    given = [twins.random_part(rng, *t) for t in random_gold(rng, lengths, twins.random_tree)]
    tokens, search = small.random_tokens(rng, lengths.sum()), parser.choose_search(None, beam_size)
    for part, (heads, labels) in zip(given, parser.parse(tokens, lengths, search, given)):
        assert twins.is_tree(heads) and twins.has_part(heads, labels, part)

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from parser.models import mcdonald, zhang_nivre
from parser.models.layers import hashing
from parser.models.search_batch import special_inputs
from parser.search.trellis import follow
from tests.support import small, twins


def assert_same_partition(values, hashes):
    """Two features have one hash exactly when they have one value."""
    assert len(set(values)) == len(set(hashes)) == len(set(zip(values, hashes)))


def test_mcdonalds_hashed_features_equal_their_spelled_out_twins():
    engine, length = small.make_engine("mst"), 13
    tokens = small.random_inputs(np.random.default_rng(0), length)
    rows = np.concatenate([special_inputs(tokens), tokens]).tolist()
    sides = engine.parser.scorer.sides(jnp.array(rows))
    arcs = [(h, d) for h in range(length + 1) for d in range(1, length + 1) if h != d]
    hashes, present = jax.device_get(engine.parser.scorer.features(sides, *jnp.array(arcs).T))

    def read(atom, head, dependent):
        place, attribute = atom.split(".")
        node = (head if place[0] == "h" else dependent) + {"": 0, "-": -1, "+": 1}[place[1:]]
        word, upos, xpos, feats = rows[node + 1 if node <= length else 0]
        return {"w": word, "p": (upos, xpos), "c": upos, "m": (upos, feats)}[attribute]

    values, found, count = [], [], len(mcdonald.TEMPLATES)
    for number, (head, dependent) in enumerate(arcs):
        distance = abs(head - dependent)
        binned = distance if distance <= 5 else "6-10" if distance <= 10 else "11+"
        for (t, template), joined in itertools.product(enumerate(mcdonald.TEMPLATES), (0, 1)):
            atoms = tuple(read(atom, head, dependent) for atom in template.split())
            values.append((template, atoms, head < dependent, joined and binned))
            found.append(hashes[number, joined, t])
        between = tokens[min(head, dependent) : max(head, dependent) - 1, 1]
        assert set(np.flatnonzero(present[number, 0, count:])) == set(between % 3)
    assert_same_partition(values, found)

    weights = engine.weights["structured"]
    expected = (weights["arcs"][hashing.bucket(hashes, 16)] * present).sum(axis=(1, 2))
    scores = engine.parser.scorer.arc_scores(weights, sides)[*np.transpose(arcs)]
    np.testing.assert_allclose(scores, expected, atol=1e-4)


def test_zhang_and_nivres_templates_read_the_right_words():
    assert len(zhang_nivre.TEMPLATES) - 4 == 72
    engine = small.make_engine("zhang_nivre")
    (tokens, _), batch = small.make_batch(np.random.default_rng(0), [7, 7])
    actions = engine.parser.system.oracle(
        [3, 3, 0, 3, 3, 7, 3], ["a", "b", "root", "a", "b", "a", "b"]
    )
    numbers = np.array([list(map(engine.parser.inventory.actions.index, actions))])
    features, *_ = follow(
        engine.parser.system, engine.parser.inventory, np.array([7]), jnp.asarray(numbers)
    )
    # Just before the arc from word 3 to word 7.
    state = twins.Eager.start(7)
    for action in actions[:11]:
        state = state.apply(action)
    assert (state.stack, state.front) == ((3,), 7)
    atoms = zhang_nivre.atoms(batch, 0, jax.tree.map(lambda array: array[0, 11], features))
    words = {"S0": 3, "N0": 7, "S0l": 1, "S0l2": 2, "S0r": 5, "S0r2": 4, "N0l": 6}
    assert {name: atoms[f"{name}.w"] for name in words} == {
        name: tokens[word - 1, 0] for name, word in words.items()
    }
    assert [atoms[name] for name in ("d", "S0l.v", "S0r.v", "N0l.v", "N1.w")] == [4, 2, 2, 1, 0]
    assert [atoms["S0l.l"], atoms["S0r.l"]] == list(engine.components.parser.labels.ids("ab"))


def test_an_update_raises_the_score_of_its_action_and_less_so_its_kind():
    engine = small.make_engine("zhang_nivre")
    scorer, kinds, phi = engine.parser.scorer, engine.parser.inventory.kinds, jnp.arange(5) * 100
    weights = scorer.add(scorer.zeros(), phi[None], jnp.array([1]), jnp.array([1.0]))
    expected = 5 * (kinds == kinds[1]) + 5 * (np.arange(len(kinds)) == 1)
    assert scorer.scores(weights, phi).tolist() == pytest.approx(expected.tolist())

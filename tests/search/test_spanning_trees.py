import jax
import numpy as np
import pytest

from parser.search.chu_liu_edmonds import chu_liu_edmonds
from parser.search.eisner import eisner
from tests.support import twins

DECODERS = pytest.mark.parametrize(
    ("decode", "projective"), [(eisner, True), (chu_liu_edmonds, False)], ids=["eisner", "cle"]
)


@DECODERS
@pytest.mark.parametrize("kind", ["normal", "ties", "greedy root"])
def test_the_decoder_equals_brute_force(decode, projective, kind):
    rng, decode = np.random.default_rng(0), jax.jit(jax.vmap(decode))
    for length in range(1, 7):
        trees, words = np.array(twins.all_trees(length, projective)), np.arange(1, length + 1)
        scores = rng.normal(size=(40, 7, 7)).astype(np.float32)
        if kind == "ties":
            scores = scores.round()
        if kind == "greedy root":
            scores[:, 0] += 50
        for matrix, heads in zip(scores, np.asarray(decode(scores, np.full(40, length)))):
            heads = heads[:length].tolist()
            assert heads in trees.tolist()
            best = matrix[trees, words].sum(axis=1).max()
            assert matrix[heads, words].sum() == pytest.approx(best, abs=1e-4)


@DECODERS
def test_a_planted_tree_is_found_in_a_long_sentence(decode, projective):
    rng, decode = np.random.default_rng(1), jax.jit(decode)
    for length in (17, 40, 64):
        heads = (twins.random_projective_tree if projective else twins.random_tree)(rng, length)
        scores = rng.random((65, 65), np.float32)
        scores[heads, np.arange(1, length + 1)] += 2
        assert decode(scores, length)[:length].tolist() == heads


@DECODERS
@pytest.mark.parametrize("scale", [0.0, 1.0, 1e20])
def test_any_scores_give_a_tree(decode, projective, scale):
    scores = scale * np.random.default_rng(2).normal(size=(30, 31, 31)).astype(np.float32)
    lengths = np.arange(1, 31)
    for heads, length in zip(jax.jit(jax.vmap(decode))(scores, lengths).tolist(), lengths):
        assert twins.is_tree(heads[:length])
        assert twins.is_projective(heads[:length]) or not projective

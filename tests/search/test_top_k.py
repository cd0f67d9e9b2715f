import jax
import numpy as np
import pytest

from parser.search.top_k import argmax, best_candidates, map_chosen


def test_argmax_is_numpys_with_ties_and_in_range_with_nan():
    scores = np.random.default_rng(0).integers(0, 4, (50, 7)).astype(np.float32)
    scores[0] = -np.inf
    np.testing.assert_array_equal(jax.jit(argmax)(scores), scores.argmax(axis=1))
    assert 0 <= argmax(np.float32([1, np.nan, 2])) < 3


@pytest.mark.parametrize(("beam_size", "num_actions"), [(1, 9), (4, 30), (4, 5)])
def test_the_best_candidates_are_those_of_a_full_sort(beam_size, num_actions):
    rng = np.random.default_rng(0)
    scores = rng.integers(0, 40, (200, beam_size, num_actions)).astype(np.float32)
    scores[rng.random(scores.shape) < rng.random((200, 1, 1))] = -np.inf
    best, places = jax.jit(best_candidates)(scores)
    flat = scores.reshape(200, -1)
    np.testing.assert_array_equal(best, -np.sort(-flat)[:, :beam_size])
    np.testing.assert_array_equal(np.take_along_axis(flat, np.asarray(places), 1), best)
    assert all(len(set(row)) == beam_size for row in places.tolist())


def test_only_the_chosen_places_get_a_result():
    table = np.random.default_rng(0).standard_normal((11, 3), np.float32)
    function = jax.jit(
        lambda chosen: map_chosen(jax.numpy.asarray(table).__getitem__, chosen, 3, 4)
    )
    for share in (0, 0.3, 0.7, 1):
        is_chosen = np.random.default_rng(1).random(11) < share
        wanted = np.where(is_chosen[:, None], table, -np.inf)
        np.testing.assert_array_equal(function(is_chosen), wanted)

import itertools

import jax
import numpy as np
import pytest

from parser.search import crf


@pytest.mark.parametrize("seed", range(5))
def test_the_crf_equals_enumeration_over_a_row_of_packed_sentences(seed):
    rng = np.random.default_rng(seed)
    emissions, transitions = 3 * rng.normal(size=(6, 3)), 2 * rng.normal(size=(3, 3))
    starts = np.array([True, False, False, True, True, False])
    chain = crf.Chain(*jax.device_put((emissions, transitions, starts)))

    def score(tags):
        links = (transitions[tags[i - 1], tags[i]] for i in range(6) if not starts[i])
        return emissions[range(6), tags].sum() + sum(links)

    paths = list(map(list, itertools.product(range(3), repeat=6)))
    best = max(paths, key=score)
    assert crf.viterbi(chain).tolist() == best
    assert crf.path_score(chain, np.array(best)) == pytest.approx(score(best), abs=1e-4)
    log_z = np.logaddexp.reduce(list(map(score, paths)))
    assert crf.log_partition(chain) == pytest.approx(log_z, abs=1e-4)

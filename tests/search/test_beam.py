import jax
import jax.numpy as jnp
import numpy as np
import pytest

from parser.search.beam import beam_search
from parser.search.trellis import read_trees
from parser.transitions.network_features import NetworkSystem
from tests.support import twins


class Game:
    """Random scores for each sentence, action and three tokens of the state."""

    def __init__(self, system, lengths, labels=("a", "b"), scale=1.0):
        self.system, self.lengths = system, np.array(lengths, np.int32)
        self.inventory, self.capacity = twins.inventory(system, labels), max(lengths)
        shape = (len(lengths), *[self.capacity + 2] * 3, len(self.inventory))
        self.table = scale * np.random.default_rng(0).normal(size=shape).astype(np.float32)

    def scorer(self, row, features, legal):
        if isinstance(self.system, NetworkSystem):
            tokens = features.positions[0], features.positions[1], features.positions[4]
        else:
            tokens = features.top.word, features.top.head, features.buffer[0]
        return jnp.asarray(self.table)[row, *tokens]

    def twin_scorer(self, row):
        def score(state):
            is_standard = isinstance(self.system, NetworkSystem)
            second = state.at(1) if is_standard else state.head(state.at(0))[0]
            return self.table[row, state.at(0), second, state.buffer(1)[0]].tolist()

        return score

    def search(self, beam_size, margin=None):
        """For each sentence, the scores and the heads in its last beam."""

        def run():
            trellis = beam_search(
                self.system,
                self.inventory,
                self.scorer,
                jnp.asarray(self.lengths),
                capacity=self.capacity,
                beam_size=beam_size,
                margin=margin,
            )
            heads, _ = read_trees(self.system, trellis, trellis.final.ravel(), self.capacity)
            return trellis.scores, heads.reshape(len(self.lengths), beam_size, -1)

        for length, scores, heads in zip(self.lengths, *jax.device_get(jax.jit(run)())):
            yield scores[scores > -np.inf], heads[scores > -np.inf, :length].tolist()


@twins.each_system
@pytest.mark.parametrize(("beam_size", "margin"), [(1, None), (2, None), (8, None), (8, 1.0)])
def test_the_beam_equals_the_twins(system, twin, beam_size, margin):
    game = Game(system, [1, 2, 3, 5, 8, 9, 9, 4])
    for row, (scores, trees) in enumerate(game.search(beam_size, margin)):
        start = twin.start(int(game.lengths[row]))
        score = game.twin_scorer(row)
        *_, beam = twins.beams(start, game.inventory.actions, score, beam_size, margin)
        np.testing.assert_allclose(scores, [h.score for h in beam], atol=1e-4)
        assert trees[0] == beam[0].state.tree()[0]


@twins.each_system
def test_a_wide_beam_is_exhaustive_and_holds_each_tree_once(system, twin):
    game = Game(system, [1, 2, 3, 4, 5], labels=["a"])
    for row, (scores, trees) in enumerate(game.search(256)):
        every_tree = twins.all_trees(row + 1, projective=True)
        assert sorted(trees) == every_tree

        def total(heads, row=row):
            state, score = twin.start(len(heads)), 0.0
            for action in system.oracle(heads, ["a" if head else "root" for head in heads]):
                score += game.twin_scorer(row)(state)[game.inventory.actions.index(action)]
                state = state.apply(action)
            return score

        np.testing.assert_allclose(scores, list(map(total, trees)), atol=1e-4)
        assert total(trees[0]) == pytest.approx(max(map(total, every_tree)))


@twins.each_system
@pytest.mark.parametrize("scale", [0.0, 1e30])
def test_every_hypothesis_ends_in_a_tree_whatever_the_scores(system, twin, scale):
    for _, trees in Game(system, list(range(1, 21)), scale=scale).search(4):
        assert trees
        assert all(twins.is_tree(heads) and twins.is_projective(heads) for heads in trees)


@twins.each_system
def test_a_spare_row_changes_nothing(system, twin):
    (scores, trees), _ = Game(system, [6, 0]).search(4)
    ((alone_scores, alone_trees),) = Game(system, [6]).search(4)
    assert trees == alone_trees
    np.testing.assert_allclose(scores, alone_scores, atol=1e-5)

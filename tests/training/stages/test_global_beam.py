import jax
import numpy as np
import pytest

from parser.training.stages.global_beam import BeamLoss, Decisions, sample
from tests.support import small, twins

LENGTHS = [1, 2, 2, 3, 3, 4, 6]


def twin_scorer(engine, tokens):
    def score(state):
        parts, weights = small.twin_activations(engine, tokens, state), engine.weights["structured"]
        return np.log(parts["p"] + 1e-300) + sum(parts[name] @ weights[name] for name in weights)

    return score


def twin_histories(engine, tokens, derivation):
    """Gold's prefix and its rivals, where it falls out of the beam or at the end."""
    start, score = twins.Standard.start(len(tokens)), twin_scorer(engine, tokens)
    beam_size = engine.parser.config.structured.beam_size
    for step, beam in enumerate(
        twins.beams(start, engine.parser.inventory.actions, score, beam_size), 1
    ):
        prefix, paths = tuple(derivation[:step]), [hypothesis.actions for hypothesis in beam]
        if prefix not in paths:
            break
    return [prefix, *(path for path in paths if path != prefix)]


def twin_loss(engine, sentences, histories):
    loss = 0.0
    for tokens, paths in zip(sentences, histories):
        totals = []
        for path in paths:
            state, total = twins.Standard.start(len(tokens)), 0.0
            for action in path:
                total += twin_scorer(engine, tokens)(state)[action]
                state = state.apply(engine.parser.inventory.actions[action])
            totals.append(total)
        loss += np.logaddexp.reduce(totals) - totals[0]
    return loss


def test_the_loss_and_its_gradient_equal_those_of_whole_histories():
    settings = {"structured.method": "global", "structured.beam_size": 3, "network.dropout": 0}
    engine, rng = small.make_engine("weiss", **settings), np.random.default_rng(1)
    sentences, batch = small.make_batch(rng, LENGTHS)
    gold = small.gold_actions(engine, rng, LENGTHS)
    beam_loss = BeamLoss(engine.parser, decisions_per_word=5)
    loss, gradient = jax.jit(jax.value_and_grad(beam_loss.global_loss))(
        engine.weights, batch, gold, jax.random.key(0)
    )

    engine.weights = weights = jax.tree.map(lambda a: np.array(a, float), engine.weights)
    histories = [twin_histories(engine, *pair) for pair in zip(sentences, gold.tolist())]
    is_early = [len(paths[0]) < 2 * length for paths, length in zip(histories, LENGTHS)]
    assert any(is_early) and not all(is_early[1:])
    assert loss == pytest.approx(twin_loss(engine, sentences, histories), rel=1e-4)
    for part in weights:
        direction = jax.tree.map(lambda a: rng.standard_normal(a.shape), weights[part])
        ends = []
        for step in (-1e-6, 1e-6):
            moved = jax.tree.map(lambda w, d, step=step: w + step * d, weights[part], direction)
            engine.weights = weights | {part: moved}
            ends.append(twin_loss(engine, sentences, histories))
        slope = sum(jax.tree.leaves(jax.tree.map(np.vdot, gradient[part], direction)))
        assert slope == pytest.approx((ends[1] - ends[0]) / 2e-6, rel=2e-3)


def test_sampled_decisions_keep_their_weights_on_average():
    weights = np.array([-1, 0.6, 0.1, 0.1, -0.05, 0.02, 0, 0], np.float32)
    decisions = Decisions(np.arange(8), np.arange(8), weights)
    keys = jax.random.split(jax.random.key(0), 40_000)
    links, _, sampled = jax.jit(jax.vmap(lambda key: sample(decisions, 3, key)))(keys)
    means = np.bincount(links.ravel(), sampled.ravel(), 8) / len(keys)
    np.testing.assert_allclose(means, weights, atol=0.01)

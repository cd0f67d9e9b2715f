import jax
import jax.numpy as jnp
import numpy as np
import pytest

from parser.pipeline.decoding import choose_search
from parser.training.loop.perceptron_learner import AveragedWeights, PerceptronLearner
from parser.training.stages.perceptron import early_update, tree_update
from tests.support import small, twins

LENGTHS = [1, 2, 2, 2, 3, 3, 4, 6, 9]


def test_lazy_averaging_equals_the_plain_mean():
    rng = np.random.default_rng(0)
    weights, history = AveragedWeights.start({"v": jnp.zeros(6)}), []
    for _ in range(50):
        for place in rng.integers(6, size=rng.integers(3)):
            change = rng.normal() * np.eye(6)[place]
            weights = weights.add(lambda w, by, change=change: {"v": w["v"] + by * change})
        weights = weights.tick()
        history.append(weights.current["v"])
        np.testing.assert_allclose(weights.mean()["v"], np.mean(history, axis=0), atol=1e-4)


@pytest.mark.parametrize(("beam_size", "phi"), [(1, "p"), (3, "hidden,p"), (16, "h2")])
def test_the_early_update_equals_the_twins(beam_size, phi):
    engine, rng = small.make_engine("weiss", **{"structured.phi": phi}), np.random.default_rng(1)
    sentences, batch = small.make_batch(rng, LENGTHS)
    gold, actions = small.gold_actions(engine, rng, LENGTHS), engine.parser.inventory.actions
    before = jax.device_get(engine.weights["structured"])
    expected, outcomes = jax.tree.map(np.copy, before), []
    for tokens, derivation in zip(sentences, gold.tolist()):

        def score(state, tokens=tokens):
            parts = small.twin_activations(engine, tokens, state)
            return sum(parts[name] @ before[name] for name in before)

        start = twins.Standard.start(len(tokens))
        for step, beam in enumerate(twins.beams(start, actions, score, beam_size), 1):
            prefix, paths = tuple(derivation[:step]), [h.actions for h in beam]
            if prefix not in paths:
                break
        outcomes.append("right" if prefix == paths[0] else "full" if prefix in paths else "early")
        for path, sign in ((prefix, +1), (paths[0], -1)):
            state = start
            for action in path:
                parts = small.twin_activations(engine, tokens, state)
                for name in expected:
                    expected[name][:, action] += sign * parts[name]
                state = state.apply(actions[action])
    assert {"right", "early", *(["full"] if beam_size > 1 else [])} == set(outcomes)

    rule = jax.jit(
        early_update(engine.parser.system, engine.parser.inventory, engine.parser.scorer, beam_size)
    )
    after, error_rate = rule(AveragedWeights.start(before), engine.weights["network"], batch, gold)
    assert error_rate == pytest.approx(1 - outcomes.count("right") / len(outcomes))
    for name in expected:
        np.testing.assert_allclose(after.current[name], expected[name], atol=1e-4)


def decode(engine, weights, batch, **search):
    return jax.jit(engine.parser.decode, static_argnums=2)(
        weights, batch, choose_search(engine, **search), None
    )


def learn(engine, rule, batch, gold):
    """The weights once the batch is learned, which must not take long."""
    learner = PerceptronLearner(rule, None)
    state = learner.init({"structured": engine.parser.scorer.zeros()})
    for _ in range(100):
        state, error_rate = learner.step(state, (batch, gold))
    assert error_rate == 0
    return {"structured": state.current}


def test_the_same_loop_learns_zhang_and_nivres_features():
    engine, rng = small.make_engine("zhang_nivre"), np.random.default_rng(2)
    _, batch = small.make_batch(rng, LENGTHS)
    gold = small.gold_actions(engine, rng, LENGTHS)
    rule = early_update(engine.parser.system, engine.parser.inventory, engine.parser.scorer, 4)
    weights = learn(engine, rule, batch, gold)
    heads, _ = decode(engine, weights, batch, beam_size=4)
    for length, found, derivation in zip(LENGTHS, heads.tolist(), gold):
        state = twins.Eager.start(length)
        for action in derivation[: 2 * length]:
            state = state.apply(engine.parser.inventory.actions[action])
        assert found[:length] == state.tree()[0]


def test_the_tree_update_learns_crossing_arcs_and_their_labels():
    engine = small.make_engine("mst", **{"linear.decoder": "chu_liu_edmonds"})
    rng = np.random.default_rng(3)
    _, batch = small.make_batch(rng, LENGTHS)
    trees = [twins.random_tree(rng, length) for length in LENGTHS]
    labels = [twins.random_labels(rng, heads) for heads in trees]
    assert not all(map(twins.is_projective, trees))
    gold = np.zeros((len(LENGTHS) + 1, max(LENGTHS), 2), np.int32)
    for row, (heads, names) in enumerate(zip(trees, labels)):
        gold[row, : len(heads)] = list(
            zip(heads, map(engine.components.parser.labels.entries.index, names))
        )
    weights = learn(engine, tree_update(engine.parser), batch, gold.reshape(len(gold), -1))
    heads, label_ids = decode(engine, weights, batch)
    for row, length in enumerate(LENGTHS):
        assert heads[row, :length].tolist() == trees[row]
        assert label_ids[row, :length].tolist() == list(
            engine.components.parser.labels.ids(labels[row])
        )

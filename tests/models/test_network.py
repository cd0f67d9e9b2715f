import jax
import numpy as np
import pytest

from parser.corpus.pseudo_projective import lower
from parser.corpus.trees import Tree
from parser.devices.backend import matmul_precision
from parser.models.layers.matmul import matmul
from parser.models.search_batch import special_inputs
from parser.pipeline.decoding import best_trees
from parser.pipeline.engine import Search
from tests.support import small, twins


def test_the_training_network_equals_equations_1_to_3():
    engine, rng = small.make_engine("weiss"), np.random.default_rng(0)
    tokens, state = small.random_inputs(rng, 9), twins.Standard.start(9)
    heads = twins.random_projective_tree(rng, 9)
    for action in engine.parser.system.oracle(heads, twins.random_labels(rng, heads)):
        positions, labels = state.features()
        hidden, logits = engine.parser.scorer.network.apply(
            {"params": engine.weights["network"]},
            np.concatenate([special_inputs(tokens), tokens])[None, np.add(positions, 1)],
            np.array(
                [[engine.components.parser.labels[label] if label else 0 for label in labels]]
            ),
            np.isin(engine.parser.inventory.kinds, list(state.legal()))[None],
        )
        expected = small.twin_activations(engine, tokens, state)
        for found, wanted in zip([*hidden, jax.nn.softmax(logits)], expected.values()):
            np.testing.assert_allclose(found[0], wanted, atol=1e-4)
        state = state.apply(action)


@pytest.mark.parametrize(
    "search",
    [
        Search("softmax", 1),
        Search("softmax", 4),
        Search("softmax", 6, 0.3),
        Search("structured", 4),
    ],
    ids=str,
)
def test_parsing_packed_rows_from_precomputed_products_equals_the_twins(search):
    engine, lengths = small.make_engine("weiss"), np.array([7, 1, 12, 3, 5, 1, 20, 15, 2, 9])
    tokens = small.random_inputs(np.random.default_rng(1), lengths.sum())
    weights = jax.device_get(engine.weights["structured"])
    trees = best_trees(engine, tokens, lengths, search)
    for sentence, tree in zip(np.split(tokens, lengths.cumsum()[:-1]), trees):

        def score(state, sentence=sentence):
            parts = small.twin_activations(engine, sentence, state)
            if search.decoder == "softmax":
                return np.log(parts["p"] + 1e-30)
            return sum(parts[name] @ weights[name] for name in weights)

        start = twins.Standard.start(len(sentence))
        *_, beam = twins.beams(start, engine.parser.inventory.actions, score, *search[1:])
        assert tree == Tree(*lower(*beam[0].state.tree()))


def test_initialisation_is_the_papers():
    params = jax.jit(small.make_engine("weiss").parser.initial_weights)(jax.random.key(0))[
        "network"
    ]
    assert params["token_kernel"].shape == (20, 64 + 32, 12)
    assert params["token_kernel"].var() == pytest.approx(1e-4, rel=0.05)
    np.testing.assert_allclose([*params["bias"], *params["layers_0"]["bias"]], 0.2)


def test_chen_and_manning_is_a_setting_of_the_same_network():
    engine = small.make_engine("chen_manning", **{"network.hidden_sizes": 8})
    params = engine.weights["network"]
    assert params["token_kernel"].shape == (18, 50 + 50, 8)
    assert params["label_kernel"].shape == (12, 50, 8)
    first, legal = np.arange(-4.0, 4.0), np.ones(len(engine.parser.inventory), bool)
    hidden, _ = engine.parser.scorer.network.apply(
        {"params": params}, first, legal, method="activate"
    )
    np.testing.assert_allclose(hidden, [first**3])


def test_a_product_in_bfloat16_and_its_gradients_are_near_the_exact_ones():
    rng = np.random.default_rng(0)
    factors = [rng.standard_normal(shape, np.float32) for shape in ((2, 5, 7), (7, 3))]
    function = jax.jit(jax.value_and_grad(lambda a, b: (matmul(a, b) ** 2).sum(), (0, 1)))
    exact = function(*factors)
    with matmul_precision("bfloat16"):
        rounded = function(*factors)
    for wanted, found in zip(jax.tree.leaves(exact), jax.tree.leaves(rounded), strict=True):
        assert 0 < np.linalg.norm(found - wanted) < 0.01 * np.linalg.norm(wanted)

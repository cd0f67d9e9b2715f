"""JAX defines the networks. The native ones differ from it by their rounding alone."""

import numpy as np
import pytest

from parser.features.batching import offsets_of
from parser.features.tagset import Tagset
from parser.features.tree_rules import TreeRules
from parser.jax_engine.engine import JaxEngine
from parser.native import kernels
from parser.native.engine import NativeEngine
from parser.pipeline.engine import Search
from tests.support.native import each_kernel, free_tags, random_features, random_model

ARCHITECTURES = {
    "all parts": {"rules": TreeRules(["D"])},
    "every layer is residual": {"encoder.embedding_size": 42, "vector_size": 0},
    "no LSTM and no tags": {
        "encoder.recurrent_layers": 0,
        "tagset": Tagset({"upos": [], "xpos": [], "feats": []}),
    },
}


@pytest.mark.parametrize("settings", ARCHITECTURES.values(), ids=ARCHITECTURES)
def test_the_encoder_is_that_of_jax(settings):
    model, rng = random_model(**settings), np.random.default_rng(0)
    lengths = rng.integers(1, 40, 40)
    features, fixed = random_features(rng, lengths), rng.integers(-12, 3, sum(lengths)).clip(-1)
    (classes, vectors), (wanted_classes, wanted_vectors) = (
        engine.open(model).tag(features, lengths, fixed.astype(np.int32))
        for engine in (NativeEngine, JaxEngine)
    )
    assert (
        classes.shape == wanted_classes.shape and (classes == wanted_classes).mean(0).min() > 0.95
    )
    assert (classes[:, 0] == fixed)[fixed >= 0].all()
    assert np.std(vectors[:, :13] - wanted_vectors[:, :13]) < 0.03 * np.std(vectors[:, :13])


def test_the_tokenizer_is_that_of_jax():
    model, rng = random_model(), np.random.default_rng(0)
    features, segments = random_features(rng, [1500]), (rng.random(1500) < 0.1).cumsum(dtype="i4")
    found, wanted = (
        engine.open(model).boundary_logits(features, segments)
        for engine in (NativeEngine, JaxEngine)
    )
    errors = (found - wanted) / wanted.std()
    assert errors.std() < 0.03 and np.abs(errors).max() < 0.15


@pytest.mark.parametrize(
    ("decoder", "settings"),
    [
        ("softmax", {"network.descendant_tokens": 0, "network.descendant_labels": 1}),
        ("structured", {"network.descendant_tokens": 5, "network.descendant_labels": 3}),
        ("structured", {"structured.method": "perceptron", "network.hidden_sizes": (18, 11)}),
    ],
)
def test_the_steps_of_a_tree_are_those_of_jax(decoder, settings):
    model, rng = random_model(**settings), np.random.default_rng(0)
    lengths, search = rng.integers(1, 20, 20), Search(decoder, 1)
    vectors, engine = rng.standard_normal((sum(lengths), 14), np.float32), NativeEngine.open(model)
    arcs = engine.best_arcs(vectors, lengths, search, None)
    found = engine.steps(vectors, lengths, search, arcs)
    wanted = JaxEngine.open(model).steps(vectors, lengths, search, arcs)
    np.testing.assert_array_equal(found[3:], wanted[3:])
    np.testing.assert_allclose(found[:3], wanted[:3], atol=0.25)
    assert np.std(found.score - wanted.score) < 0.03 * np.std(wanted.score)


def everything(engine, features, lengths):
    """Each result has a row for each word."""
    segments = np.arange(len(lengths), dtype=np.int32).repeat(lengths)
    classes, vectors = engine.tag(features, lengths, free_tags(lengths))
    arcs, scores = engine.beams(vectors, lengths, Search("structured", 3), None)
    logits = engine.boundary_logits(features, segments)
    return logits, classes, vectors, *arcs, scores.repeat(lengths, axis=0)


@each_kernel
def test_a_sentence_gets_the_same_bits_from_any_kernel_in_any_batch(kernel):
    model, rng = random_model(rules=TreeRules(["D"])), np.random.default_rng(0)
    lengths = np.array([*rng.integers(1, 9, 40), 600, 70, 71, 90])
    features, plain = random_features(rng, lengths), NativeEngine(model, kernels.PLAIN)
    alone = (
        everything(plain, features[start : start + length], length[None])
        for start, length in zip(offsets_of(lengths), lengths)
    )
    for whole, parts in zip(
        everything(NativeEngine(model, kernel), features, lengths), zip(*alone)
    ):
        np.testing.assert_array_equal(whole, np.concatenate(parts))

"""Whatever reaches the compiled code, it raises an error or gives a result. It never crashes."""

import contextlib

import numpy as np
import pytest

from parser.base import compiled
from parser.base.errors import ArcbeamError
from parser.features.given_arcs import FREE
from parser.features.tree_rules import TreeRules
from parser.native.engine import NativeEngine
from parser.pipeline.engine import Search
from parser.pipeline.model_folder import named_arrays
from tests.support.native import each_kernel, free_tags, random_features, random_model

LENGTHS, SEARCH = np.array([2, 3]), Search("structured", 4, 3.0)
FEATURES, FIXED = random_features(np.random.default_rng(0), LENGTHS), free_tags(LENGTHS)
VECTORS, GIVEN = np.ones((5, 14), np.float32), np.tile(FREE, (6, 1))
ARCS = np.array([[2, 0, 0, 1, 2], [3, 5, 5, 4, 4]], np.int32)
GOOD_CALLS = {
    "boundary_logits": (FEATURES, FIXED),
    "tag": (FEATURES, LENGTHS, FIXED),
    "best_arcs": (VECTORS, LENGTHS, SEARCH, GIVEN),
    "beams": (VECTORS, LENGTHS, SEARCH, GIVEN),
    "steps": (VECTORS, LENGTHS, SEARCH, ARCS),
}


@pytest.fixture(scope="module")
def model():
    return random_model(rules=TreeRules(["D"]))


def changed(array, place, value):
    array = array.copy()
    array[place] = value
    return array


@pytest.mark.parametrize(
    ("method", "place", "value", "cause"),
    [
        ("boundary_logits", 0, changed(FEATURES, (4, 3), 10**6), "id is out of range"),
        ("boundary_logits", 0, FEATURES[:, :0], "too few features"),
        ("boundary_logits", 1, FIXED[1:], "segments do not fit"),
        ("tag", 0, changed(FEATURES, (0, 0), -1), "id is out of range"),
        ("tag", 0, changed(FEATURES, (4, 3), 23), "id is out of range"),
        ("tag", 0, FEATURES[:, :1], "too few features"),
        ("tag", 1, np.array([2, 4]), "lengths do not fit"),
        ("tag", 1, np.array([-1, 6]), "lengths do not fit"),
        ("tag", 2, changed(FIXED, 1, 3), "tag is out of range"),
        ("tag", 2, FIXED[1:], "fixed tags do not fit"),
        ("best_arcs", 0, VECTORS[:, 1:], "wrong size"),
        ("best_arcs", 0, changed(VECTORS, (1, -1), np.nan), "set of tags is out of range"),
        ("best_arcs", 1, np.array([0, 5]), "lengths do not fit"),
        ("best_arcs", 2, Search("softmax", 0), "beam is invalid"),
        ("beams", 2, Search("softmax", 10**6), "number of trees is invalid"),
        ("beams", 3, GIVEN[1:], "given arcs do not fit"),
        ("beams", 3, changed(GIVEN, (0, 1), 99), "given label is out of range"),
        ("steps", 3, ARCS[:1], "arcs do not fit"),
        ("steps", 3, changed(ARCS, (0, 0), 3), "head is out of range"),
        ("steps", 3, changed(ARCS, (0, 1), 1), "no projective tree"),
        ("steps", 3, changed(ARCS, (1, 0), 99), "no action"),
    ],
)
def test_a_bad_argument_is_named(model, method, place, value, cause):
    call, arguments = getattr(NativeEngine.open(model), method), list(GOOD_CALLS[method])
    call(*arguments)
    arguments[place] = value
    with pytest.raises(ArcbeamError, match=cause):
        call(*arguments)


@each_kernel
@pytest.mark.parametrize("method", GOOD_CALLS)
def test_random_damage_to_the_arguments_is_survived(model, kernel, method):
    call, rng, errors = getattr(NativeEngine(model, kernel), method), np.random.default_rng(0), 0
    numbers = [-(2**31), -2, -1, 0, 1, 4, 22, 2**31 - 1]
    for _ in range(300):
        arguments = list(GOOD_CALLS[method])
        place = rng.choice([n for n, each in enumerate(arguments) if isinstance(each, np.ndarray)])
        array = arguments[place].copy()
        values = [*numbers, np.nan, np.inf, 3e38] if array.dtype.kind == "f" else numbers
        array.flat[rng.integers(array.size, size=2)] = rng.choice(values, 2)
        arguments[place] = [array, array, array[:0], array[..., 1:], array[None]][rng.integers(5)]
        try:
            call(*arguments)
        except (ArcbeamError, TypeError):  # nanobind rejects an array of another rank
            errors += 1
    assert 0 < errors < 300


def damaged(model, name, change):
    """Returns the model with one of its arrays changed."""
    target = named_arrays(model.components, model.weights)[name]

    def copied(tree):
        if isinstance(tree, dict):
            return {key: copied(branch) for key, branch in tree.items()}
        return change(tree) if tree is target else tree

    return model._replace(weights=copied(model.weights))


def test_every_array_of_a_model_is_checked(model):
    for name in named_arrays(model.components, model.weights).keys() - {"vectors"}:
        with pytest.raises(ArcbeamError, match=f"model.json: .*damaged .*{name} the shape"):
            NativeEngine.open(damaged(model, name, lambda array: array[1:]))
        with pytest.raises(ArcbeamError, match=r"model\.json: .*damaged .*not a finite number"):
            NativeEngine.open(damaged(model, name, lambda array: changed(array, -1, np.inf)))
    with pytest.raises(ArcbeamError, match="extra the shape None"):
        NativeEngine.open(model._replace(weights=model.weights | {"extra": np.zeros(2)}))


@each_kernel
def test_weights_whose_sums_overflow_are_survived(model, kernel):
    results = 0
    for name in named_arrays(model.components, model.weights).keys() - {"vectors"}:
        with contextlib.suppress(ArcbeamError), np.errstate(all="ignore"):
            huge = damaged(model, name, lambda array: array.astype(np.float32) * 3e37)
            engine = NativeEngine(huge, kernel)
            engine.boundary_logits(FEATURES, FIXED)
            classes, vectors = engine.tag(FEATURES, LENGTHS, FIXED)
            assert classes.min() >= 0 and (classes.max(axis=0)[:4] < [3, 2, 3, 41]).all()
            heads, _ = engine.best_arcs(vectors, LENGTHS, SEARCH, None)
            results += heads.tolist().count(0) == len(LENGTHS)
    assert results > 10


def test_layers_that_do_not_fit_each_other_are_refused():
    module = compiled.module("plain")

    def dense(inputs, outputs):
        return module.Dense(np.ones((inputs, outputs), "f"), np.ones(outputs, "f"), False)

    table, square = module.Embedding(np.zeros((4, 16), np.uint16), 16), np.ones((3, 3), "f")
    heads = module.Heads(dense(16, 3), module.Matrix(square), [])
    matrices = module.Matrix(square), module.Matrix(square)
    network = module.Network(
        module.Positions(3, 1, 2, 2), dense(4, 8), *matrices, [dense(4, 4)], []
    )
    for build in (
        lambda: module.Dense(square, np.ones(2, "f"), False),
        lambda: module.Dense(square[:0], np.ones(3, "f"), False),
        lambda: dense(3, 3)(np.ones((1, 4), "f")),
        lambda: module.Embedding(np.zeros((4, 8), np.uint16), 8),
        lambda: module.Lstm(dense(4, 64), dense(4, 16)),
        lambda: module.Heads(dense(16, 4), module.Matrix(square), []),
        lambda: module.Tokenizer(table, [dense(16, 4), dense(4, 5)], [1]),
        lambda: module.Tokenizer(table, [dense(16, 4), dense(5, 5)], []),
        lambda: module.Encoder(table, None, [], heads, dense(17, 4)),
        lambda: module.Parser(network, [], module.Rules(-1, []), False),
    ):
        with pytest.raises(ValueError, match=r"fit|size|padded"):
            build()

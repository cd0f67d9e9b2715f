import functools
import itertools

import numpy as np
import pytest

from parser.corpus.partial_trees import PartialTree
from parser.features.actions import LEFT_ARC, SHIFT
from parser.features.batching import offsets_of
from parser.features.given_arcs import given_table
from parser.features.tree_rules import TreeRules
from parser.jax_engine.engine import JaxEngine
from parser.native.engine import NativeEngine
from parser.pipeline.decoding import ranked_trees
from parser.pipeline.engine import Search
from tests.support import native, twins
from tests.support.native import F, each_kernel, product, random_model

PAPERS_POSITIONS = {f"network.{part}_tokens": 4 for part in ("stack", "buffer")}
PAPERS_POSITIONS |= {f"network.descendant_{part}": 6 for part in ("tokens", "labels")}
RULES = TreeRules(["D"], {"a": ["N"]}, {"b": ["N", "V"]}, [["a", "a"]])
TAGS = ["N", "V", "D"]


def random_vectors(rng, lengths):
    """The last number is the set of a word's likely tags."""
    tags = rng.integers(1, 1 << len(TAGS), (sum(lengths), 1))
    return np.hstack([rng.normal(size=(sum(lengths), 13)), tags]).astype(F)


def twin_scorer(model, vectors, decoder):
    """Adds up the first layer in the engine's order, so that it rounds to the same bytes."""
    weights, parser = model.weights["network"], model.components.parser
    kernel = np.hstack(list(weights["token_kernel"].astype(F)))
    rows = [0 * kernel[0], kernel.sum(axis=0), *product(vectors[:, :-1], kernel, F(0))]
    by_label = (weights["labels"].astype(float) @ weights["label_kernel"].astype(float)).astype(F)
    by_label[0] += weights["bias"]
    softmax = [weights["softmax"][name].astype(F) for name in ("kernel", "bias")]

    def score(state):
        positions, labels = state.features()
        parts = [rows[word + 1].reshape(20, -1)[n] for n, word in enumerate(positions)]
        parts += [by_label[n, parser.labels[name] if name else 0] for n, name in enumerate(labels)]
        hidden = np.maximum(sum(parts), 0)[None]
        logits = product(hidden, *softmax, is_fine=True)[0].astype(float)
        logits -= np.log(np.exp(logits)[np.isin(parser.inventory.kinds, list(state.legal()))].sum())
        if decoder == "softmax":
            return logits
        return logits + product(hidden, model.weights["structured"]["h1"].astype(F), F(0))[0]

    return score


def breaks_rule(rules, vectors, state, action):
    if action.kind == SHIFT:
        return False
    head, dependent = state.stack[-2:][:: -1 if action.kind == LEFT_ARC else 1]

    def must_be(banned, word):
        likely = {tag for bit, tag in enumerate(TAGS) if int(vectors[word - 1, -1]) >> bit & 1}
        return word > 0 and likely <= set(banned)

    banned = rules.childless.get(action.label, [])
    if any(parent == dependent for parent, _, _ in state.arcs):
        banned = [*rules.parents.get(action.label, []), *rules.leaf_tags]
    siblings = (label for parent, _, label in state.arcs if parent == head)
    has_rival = any(rules.are_rivals(action.label, label) for label in siblings)
    return has_rival or must_be(banned, dependent) or must_be(rules.leaf_tags, head)


@pytest.fixture(autouse=True)
def remembered_columns(monkeypatch):
    twin = native.rounded_column
    remembered = functools.cache(lambda weights: twin(np.array(weights, F)))
    monkeypatch.setattr(
        native, "rounded_column", lambda weights: remembered(tuple(weights.tolist()))
    )


@each_kernel
@pytest.mark.parametrize(
    ("search", "rules"),
    [
        (Search("softmax", 1), RULES),
        (Search("softmax", 4, 1.0), TreeRules()),
        (Search("structured", 5, 3.0), RULES),
        (Search("structured", 12), TreeRules()),
    ],
)
def test_the_search_is_its_twin(kernel, search, rules):
    model, rng = random_model(rules=rules, **PAPERS_POSITIONS), np.random.default_rng(0)
    engine, parser = NativeEngine(model, kernel), model.components.parser
    lengths, actions = np.array([1, 2, 3, 6, 9, 14]), parser.inventory.actions
    vectors = random_vectors(rng, lengths)
    best = parser.trees(engine.best_arcs(vectors, lengths, search, None), lengths)
    beams = ranked_trees(engine, vectors, lengths, search)
    for own, tree, beam in zip(np.split(vectors, offsets_of(lengths)[1:]), best, beams):
        score = twin_scorer(model, own, search.decoder)
        cost = functools.partial(breaks_rule, rules, own)
        start = twins.Standard.start(len(own))
        *_, pruned = twins.beams(start, actions, score, *search[1:], cost=cost)
        *_, whole = twins.beams(start, actions, score, search.beam_size, cost=cost)
        assert tree == pruned[0].state.tree()
        assert [each.tree for each in beam] == [each.state.tree() for each in whole]
        assert [e.score for e in beam] == pytest.approx([e.score for e in whole], abs=1e-3)


@each_kernel
def test_a_wide_beam_holds_exactly_the_trees_that_have_all_that_is_given(kernel):
    engine, rng = NativeEngine(random_model(), kernel), np.random.default_rng(0)
    every_tree = [
        (heads, list(labels))
        for heads in twins.all_trees(4, projective=True)
        for labels in itertools.product(*(["a", "b"] if head else ["root"] for head in heads))
    ]
    given = [twins.random_part(rng, *tree) for tree in every_tree]
    lengths, parser = np.full(len(given), 4), engine.components.parser
    table, search = given_table(given, parser.labels), Search("softmax", 256)
    arcs, scores = engine.beams(random_vectors(rng, lengths), lengths, search, table)
    for number, part in enumerate(given):
        own = arcs[:, 4 * number : 4 * number + 4, scores[number] > -np.inf]
        found = zip(own[0].T.tolist(), parser.label_names[own[1].T].tolist())
        assert sorted(found) == [tree for tree in every_tree if twins.has_part(*tree, part)]


@pytest.mark.parametrize("seed", range(3))
def test_given_arcs_and_rules_cost_what_they_do_in_jax(seed):
    """The softmax has only its bias, so there is nothing to round."""
    model, rng = random_model(seed, rules=RULES), np.random.default_rng(seed)
    model.weights["network"]["softmax"]["kernel"][:] = 0
    lengths = rng.integers(1, 16, 200)
    trees = (twins.random_tree(rng, length) for length in lengths)
    parts = [twins.random_part(rng, heads, twins.random_labels(rng, heads)) for heads in trees]
    parts[::10] = (PartialTree([None] * len(heads), labels) for heads, labels in parts[::10])
    arguments = random_vectors(rng, lengths), lengths, Search("softmax", 1)
    table = given_table(parts, model.components.parser.labels)
    found, wanted = (e.open(model).best_arcs(*arguments, table) for e in (NativeEngine, JaxEngine))
    np.testing.assert_array_equal(found, wanted)

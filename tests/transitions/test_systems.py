import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from parser.features.actions import (
    LEFT_ARC,
    NO_LABEL,
    REDUCE,
    RIGHT_ARC,
    ROOT_ARC,
    SHIFT,
    Action,
    Inventory,
)
from parser.search.beam import beam_search
from parser.search.trellis import follow, read_trees
from parser.transitions.arc_eager import ArcEager, label_bits
from parser.transitions.arc_hybrid import ArcHybrid
from parser.transitions.arc_standard import ArcStandard
from tests.support import twins

CAPACITY = 14


def random_walks(system, twin, count=60):
    """Pairs each twin state on random legal walks with the features and legal kinds in JAX."""
    rng, inventory = np.random.default_rng(0), twins.inventory(system)
    lengths = rng.integers(1, CAPACITY + 1, count)
    actions, states = np.zeros((count, 2 * CAPACITY), np.int32), []
    for row, length in enumerate(lengths.tolist()):
        state = twin.start(length)
        for step in range(2 * length):
            states.append((row, step, state))
            kind = rng.choice(sorted(state.legal()))
            actions[row, step] = rng.choice(np.flatnonzero(inventory.kinds == kind))
            state = state.apply(inventory.actions[actions[row, step]])
        assert not state.legal()
        assert twins.is_tree(state.tree()[0])
    seen = jax.device_get(jax.jit(functools.partial(follow, system, inventory))(lengths, actions))
    for row, step, state in states:
        yield state, *jax.tree.map(lambda array, at=(row, step): array[at].tolist(), seen[:2])


def label_id(label):
    return twins.inventory(ArcStandard()).labels[label] if label else NO_LABEL


def test_oracles_on_a_sentence_worked_out_on_paper():
    heads, labels = [2, 0, 4, 2], ["nsubj", "root", "det", "obj"]  # She reads the book
    shift, root, obj = Action(SHIFT), Action(ROOT_ARC, "root"), Action(RIGHT_ARC, "obj")
    nsubj, det = Action(LEFT_ARC, "nsubj"), Action(LEFT_ARC, "det")
    standard = [shift, shift, nsubj, shift, shift, det, obj, root]
    assert ArcStandard().oracle(heads, labels) == standard
    hybrid = [shift, nsubj, shift, shift, det, shift, obj, root]
    assert ArcHybrid().oracle(heads, labels) == hybrid
    eager = [shift, nsubj, shift, shift, det, obj, Action(REDUCE), root]
    assert ArcEager().oracle(heads, labels) == eager


@twins.each_system
def test_the_oracle_rebuilds_every_projective_tree(system, twin):
    rng, inventory = np.random.default_rng(1), twins.inventory(system)
    trees = [heads for n in range(1, 7) for heads in twins.all_trees(n, projective=True)]
    assert len(trees) == 1 + 2 + 7 + 30 + 143 + 728
    trees += [twins.random_projective_tree(rng, CAPACITY) for _ in range(100)]
    labels = [twins.random_labels(rng, heads) for heads in trees]
    gold = np.zeros((len(trees), 2 * CAPACITY), np.int32)
    for row, tree in enumerate(zip(trees, labels)):
        state = twin.start(len(tree[0]))
        for step, action in enumerate(system.oracle(*tree)):
            assert action.kind in state.legal()
            state, gold[row, step] = state.apply(action), inventory.actions.index(action)
        assert state.tree() == tree

    lengths = jnp.array([len(heads) for heads in trees])
    features, *_ = follow(system, inventory, lengths, gold)
    fingerprints = np.concatenate(
        [np.reshape(leaf, (*gold.shape, -1)) for leaf in jax.tree.leaves(features)], axis=-1
    )

    def scorer(row, features, legal):
        """Recognises the gold state by its features, and asks for the oracle's action there."""
        here = jnp.concatenate([leaf.ravel() for leaf in jax.tree.leaves(features)])
        step = (jnp.asarray(fingerprints)[row] == here).all(axis=-1).argmax()
        return jax.nn.one_hot(jnp.asarray(gold)[row, step], len(inventory))

    trellis = beam_search(system, inventory, scorer, lengths, capacity=CAPACITY, beam_size=1)
    found = jax.device_get(read_trees(system, trellis, trellis.final[:, 0], CAPACITY))
    for length, heads, label_ids, *tree in zip(lengths.tolist(), *found, trees, labels):
        assert heads[:length].tolist() == tree[0]
        assert label_ids[:length].tolist() == list(map(label_id, tree[1]))


@twins.each_system
def test_legal_actions_equal_the_twins(system, twin):
    for state, _, legal in random_walks(system, twin):
        assert set(np.flatnonzero(legal).tolist()) == state.legal()


@pytest.mark.parametrize(
    ("system", "twin", "sizes"),
    [(ArcStandard(), twins.Standard, (20, 12)), (ArcHybrid(), twins.Hybrid, (23, 15))],
    ids=["arc_standard", "arc_hybrid"],
)
def test_the_networks_positions_and_labels_equal_the_twins(system, twin, sizes):
    assert (system.num_positions, system.num_label_positions) == sizes
    for state, features, _ in random_walks(system, twin):
        positions, labels = state.features()
        assert (len(positions), len(labels)) == sizes
        assert features.positions == positions
        assert features.labels == list(map(label_id, labels))


def test_arc_eager_features_equal_the_twins():
    for state, features, _ in random_walks(ArcEager(), twins.Eager):
        top, item = state.at(0), features.top
        head, label = state.head(top)
        grandparent, head_label = state.head(head)
        assert (item.word, item.head, item.grandparent) == (top, head, grandparent)
        assert (item.label, item.head_label) == (label_id(label), label_id(head_label))
        assert features.buffer == state.buffer(3)
        sides = (item.left, top, -1), (item.right, top, +1), (features.front_left, state.front, -1)
        for side, word, direction in sides:
            children = state.children(word, direction)
            first, second = (state.child(word, direction, rank) for rank in (0, 1))
            assert (side.outermost, side.outermost_label) == (first[0], label_id(first[1]))
            assert (side.second, side.second_label) == (second[0], label_id(second[1]))
            assert side.valency == len(children)
            bits = [label_bits(label_id(label)) for _, label in children]
            assert side.label_set == functools.reduce(int.__or__, bits, 0)


def test_a_window_of_three_gives_chen_and_mannings_eighteen_positions():
    assert ArcStandard(stack_tokens=3, buffer_tokens=3).num_positions == 18


def test_an_inventory_has_every_kind_even_if_the_treebank_lacks_one():
    inventory = Inventory.of([Action(SHIFT), Action(ROOT_ARC, "root")], ArcStandard.KINDS)
    assert Action(LEFT_ARC, "dep") in inventory.actions
    assert sorted(inventory.kinds) == sorted(ArcStandard.KINDS)

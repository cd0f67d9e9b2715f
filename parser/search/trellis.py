"""The table of states that a search leaves, and how trees and actions are read from it."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from parser.devices.arrays import Scalar, take
from parser.features.actions import Inventory
from parser.transitions.system import Lookup, Searchable, State, TransitionSystem, kind_and_label


class Trellis(NamedTuple):
    """Every hypothesis that was in a beam. A link is a row of the first three arrays."""

    states: Int[Array, "links fields"]
    parents: Int[Array, " links"]
    actions: Int[Array, " links"]  # the action that led from the parent to the state
    final: Int[Array, "batch beam"]  # links to the last beam, best first
    scores: Float[Array, "batch beam"]  # -inf where the beam was not full
    gold_parent: Int[Array, " batch"]  # links to gold's state one step before the last beam
    gold_score: Float[Array, " batch"]  # of gold's prefix that is as long as the last beam's
    num_steps: Int[Array, " batch"]


class Path(NamedTuple):
    """The state before each step of a derivation. Every array begins with [batch, steps]."""

    features: Any
    legal: Bool[Array, "batch steps kinds"]
    dependents: tuple[Int[Array, "batch steps"], Int[Array, "batch steps"]]


def make_lookup(system: Searchable, states: Int[Array, "links fields"]) -> Lookup:
    structure = jax.tree.structure(jax.eval_shape(system.init, jnp.int32(0)))
    return lambda link: jax.tree.unflatten(structure, jnp.unstack(take(states, link), axis=-1))


def read_trees(
    system: Searchable, trellis: Trellis, links: Int[Array, " batch"], capacity: int
) -> tuple[Int[Array, "batch capacity"], Int[Array, "batch capacity"]]:
    """Returns the heads and the label ids of the hypotheses at `links`.

    `trellis.final[:, 0]` links to each sentence's best one. Past a sentence's end, both are 0.
    """
    lookup = make_lookup(system, trellis.states)
    rows = jnp.arange(len(links))

    def back(_: Scalar, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        links, arcs = carry
        arc = lookup(links).arc
        # Column 0 takes the steps that made no arc, as do the initial states where paths end.
        arcs = arcs.at[rows, jnp.maximum(arc.dependent, 0)].set(jnp.stack([arc.head, arc.label], 1))
        return take(trellis.parents, links), arcs

    arcs = jnp.zeros((len(links), capacity + 1, 2), jnp.int32)
    _, arcs = jax.lax.fori_loop(0, trellis.num_steps.max(), back, (links, arcs))
    return arcs[:, 1:, 0], arcs[:, 1:, 1]


def read_actions(trellis: Trellis, max_steps: int) -> Int[Array, "batch steps"]:
    """Returns the best derivation of each sentence, padded with -1."""
    rows = jnp.arange(len(trellis.final))

    def back(undone: Scalar, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        links, actions = carry
        step = trellis.num_steps - 1 - undone
        places = rows, jnp.where(step < 0, max_steps, step)
        actions = actions.at[places].set(take(trellis.actions, links), mode="drop")
        return take(trellis.parents, links), actions

    start = trellis.final[:, 0], jnp.full((len(rows), max_steps), -1)
    return jax.lax.fori_loop(0, trellis.num_steps.max(), back, start)[1]


def follow(
    system: TransitionSystem,
    inventory: Inventory,
    lengths: Int[Array, " batch"],
    actions: Int[Array, "batch steps"],
) -> Path:
    """Replays derivations, and returns the features and legal kinds before each step.

    `actions` holds numbers of `inventory`. Steps past the end of a derivation mean nothing.
    """

    def one_sentence(length: Scalar, actions: Int[Array, " steps"]) -> Path:
        def step(states: Array, link: Scalar) -> tuple[Array, Path]:
            lookup = make_lookup(system, states)
            state = lookup(link)
            moved = system.step(state, *kind_and_label(inventory, actions[link]), link, lookup)
            seen = Path(
                system.features(state, lookup), system.legal(state), system.dependents(state)
            )
            return states.at[link + 1].set(pack_state(moved)), seen

        states = jnp.tile(pack_state(system.init(length)), (len(actions) + 1, 1))
        return jax.lax.scan(step, states, jnp.arange(len(actions)))[1]

    return jax.vmap(one_sentence)(lengths, actions)


def pack_state(state: State) -> Int[Array, "*batch fields"]:
    return jnp.stack(jax.tree.leaves(state), axis=-1)

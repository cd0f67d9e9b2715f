"""The one beam search, for any transition system and any scorer. Greedy search is width 1.

A whole batch shares one loop and one step index. `vmap` over a loop whose bound differs by
sentence would instead select over the whole table of states at every step.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from parser.devices.backend import is_accelerator
from parser.search.selection import best_candidates, map_chosen
from parser.transitions.system import (
    Inventory,
    Lookup,
    Scalar,
    State,
    TransitionSystem,
    choose,
    take,
)

# Scores every action of one hypothesis, given its sentence's row, its features and its legal mask.
Scorer = Callable[[Scalar, Any, Bool[Array, " actions"]], Float[Array, " actions"]]

# What to take off each action's score, given the row and the state.
Penalty = Callable[[Scalar, State], Float[Array, " actions"]]

# Fewer hypotheses than this make too thin a matrix product.
MIN_CHUNK = 16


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
    """What a derivation meets before each of its steps. Arrays begin with [batch, steps]."""

    features: Any
    legal: Bool[Array, "batch steps kinds"]
    pair: tuple[Array, Array]


class Part(NamedTuple):
    """Some of a batch's rows. Those past its end count as empty sentences."""

    first_row: Scalar
    num_rows: int


class _Loop(NamedTuple):
    step: Scalar
    beam: State  # [batch, beam]
    scores: Float[Array, "batch beam"]  # relative to the best, which keeps float32 precise
    active: Bool[Array, " batch"]
    gold: Int[Array, " batch"]  # gold's place in the beam
    trellis: Trellis


def beam_search(
    system: TransitionSystem,
    inventory: Inventory,
    scorer: Scorer,
    lengths: Int[Array, " batch"],
    *,
    capacity: int,
    beam_size: int,
    gold_actions: Int[Array, "batch steps"] | None = None,
    penalty: Penalty | None = None,
    part: Part | None = None,
    margin: float | None = None,
    is_settled: Callable[[State], Bool[Array, ""]] | None = None,
) -> Trellis:
    """Searches sentences of at most `capacity` words, for only as many steps as they need.

    With `gold_actions`, a sentence stops as soon as gold falls out of its beam: the early update
    of Collins and Roark (2004). The trellis of a `part` holds only its rows, but its links are
    those of the whole batch's.

    A hypothesis more than `margin` behind the best is dropped, and on a CPU its place costs no
    scoring. Where the best one `is_settled`, it alone goes on.
    """
    batch_size, num_actions = part.num_rows if part else len(lengths), len(inventory)
    per_step, links_per_step = batch_size * beam_size, len(lengths) * beam_size
    first_place = part.first_row * beam_size if part else 0
    places = first_place + jnp.arange(per_step).reshape(batch_size, beam_size)
    rows = places // beam_size
    if part and gold_actions is not None:
        gold_actions = take(gold_actions, rows[:, 0])
    idle = jnp.where(jnp.arange(num_actions) == 0, 0.0, -jnp.inf)

    def own_lookup(states: Array) -> Lookup:
        lookup = make_lookup(system, states)
        if not part:
            return lookup
        return lambda link: lookup(
            link // links_per_step * per_step + link % links_per_step - first_place
        )

    def expand(lookup: Lookup, row: Scalar, state: State, score: Array) -> Array:
        legal = inventory.mask(system.legal(state))
        scores = scorer(row, system.features(state, lookup), legal)
        if penalty is not None:
            scores -= penalty(row, state)
        scores = jnp.where(system.is_finished(state), idle, jnp.where(legal, scores, -jnp.inf))
        return jnp.where(score > -jnp.inf, score + scores, -jnp.inf)

    def expand_all(lookup: Lookup, loop: _Loop) -> Float[Array, "batch beam actions"]:
        # An accelerator scores every place faster than it loops over chunks of the living ones.
        if margin is None or per_step <= MIN_CHUNK or is_accelerator():
            return _over_beams(expand, lookup)(rows, loop.beam, loop.scores)

        def expand_at(chosen: Array) -> Array:
            states = jax.vmap(lookup)(loop.step * links_per_step + first_place + chosen)
            hypotheses = take(rows.ravel(), chosen), states, take(loop.scores.ravel(), chosen)
            return jax.vmap(functools.partial(expand, lookup))(*hypotheses)

        is_alive = loop.scores.ravel() > -jnp.inf
        candidates = map_chosen(expand_at, is_alive, num_actions, max(batch_size, MIN_CHUNK))
        return candidates.reshape(batch_size, beam_size, num_actions)

    def pruned(beam: State, scores: Array) -> Array:
        if margin is not None:
            scores = jnp.where(scores < scores[:, :1] - margin, -jnp.inf, scores)
        if is_settled is not None:
            is_rival = jax.vmap(jax.vmap(is_settled))(beam)[:, :1] & (places % beam_size > 0)
            scores = jnp.where(is_rival, -jnp.inf, scores)
        return scores

    def advance(lookup: Lookup, link: Scalar, action: Scalar) -> State:
        state = lookup(link)
        moved = system.step(state, *inventory.decode(action), link, lookup)
        return choose(system.is_finished(state), state, moved)

    def body(loop: _Loop) -> _Loop:
        trellis, active = loop.trellis, loop.active
        lookup = own_lookup(trellis.states)
        candidates = expand_all(lookup, loop)
        scores, choices = best_candidates(candidates)
        candidates = candidates.reshape(batch_size, -1)
        first_link = loop.step * links_per_step + places[:, :1]
        parents, actions = first_link + choices // num_actions, choices % num_actions
        beam = _over_beams(advance, lookup)(parents, actions)
        scores = pruned(beam, scores)
        going_on = _is_unfinished(system, beam, scores)

        gold, gold_parent, gold_score = loop.gold, trellis.gold_parent, trellis.gold_score
        if gold_actions is not None:
            gold_parent = jnp.where(active, first_link[:, 0] + gold, gold_parent)
            choice = (gold * num_actions + take(gold_actions.T, loop.step))[:, None]
            total = trellis.scores[:, :1] + jnp.take_along_axis(candidates, choice, 1, mode="clip")
            gold_score = jnp.where(active, total[:, 0], gold_score)
            is_gold = (choices == choice) & (scores > -jnp.inf)
            gold, going_on = is_gold.argmax(axis=1), going_on & is_gold.any(axis=1)

        def append(table: Array, new: Array) -> Array:
            new = new.reshape(per_step, *table.shape[1:])
            return jax.lax.dynamic_update_slice_in_dim(table, new, (loop.step + 1) * per_step, 0)

        trellis = Trellis(
            states=append(trellis.states, _pack(beam)),
            parents=append(trellis.parents, parents),
            actions=append(trellis.actions, actions),
            final=jnp.where(
                active[:, None], (loop.step + 1) * links_per_step + places, trellis.final
            ),
            scores=jnp.where(active[:, None], trellis.scores[:, :1] + scores, trellis.scores),
            gold_parent=gold_parent,
            gold_score=gold_score,
            num_steps=trellis.num_steps + active,
        )
        return _Loop(loop.step + 1, beam, scores - scores[:, :1], active & going_on, gold, trellis)

    beam = jax.vmap(jax.vmap(system.init))(jnp.take(lengths, rows, mode="fill", fill_value=0))
    scores = jnp.where(places % beam_size == 0, 0.0, -jnp.inf).astype(jnp.float32)
    max_steps = system.max_steps(capacity)
    first_states = _pack(beam).reshape(per_step, -1)
    num_links = (max_steps + 1) * per_step
    states = jnp.pad(first_states, ((0, num_links - per_step), (0, 0)))
    zeros, no_links = jnp.zeros(batch_size, jnp.int32), jnp.zeros(num_links, jnp.int32)
    trellis = Trellis(states, no_links, no_links, places, scores, places[:, 0], scores[:, 0], zeros)
    start = _Loop(jnp.int32(0), beam, scores, _is_unfinished(system, beam, scores), zeros, trellis)
    end = jax.lax.while_loop(lambda loop: loop.active.any() & (loop.step < max_steps), body, start)
    return end.trellis


def make_lookup(system: TransitionSystem, states: Int[Array, "links fields"]) -> Lookup:
    structure = jax.tree.structure(jax.eval_shape(system.init, jnp.int32(0)))
    return lambda link: jax.tree.unflatten(structure, jnp.unstack(take(states, link), axis=-1))


def read_trees(
    system: TransitionSystem, trellis: Trellis, links: Int[Array, " batch"], capacity: int
) -> tuple[Int[Array, "batch capacity"], Int[Array, "batch capacity"]]:
    """The heads and labels of the hypotheses at `links`, read off the back-pointers."""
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
    """The best derivation of each sentence, filled up with -1."""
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
    """Walks along given derivations."""

    def one_sentence(length: Scalar, actions: Int[Array, " steps"]) -> Path:
        def step(states: Array, link: Scalar) -> tuple[Array, Path]:
            lookup = make_lookup(system, states)
            state = lookup(link)
            moved = system.step(state, *inventory.decode(actions[link]), link, lookup)
            seen = Path(system.features(state, lookup), system.legal(state), system.pair(state))
            return states.at[link + 1].set(_pack(moved)), seen

        states = jnp.tile(_pack(system.init(length)), (len(actions) + 1, 1))
        return jax.lax.scan(step, states, jnp.arange(len(actions)))[1]

    return jax.vmap(one_sentence)(lengths, actions)


def _pack(state: State) -> Int[Array, "*batch fields"]:
    return jnp.stack(jax.tree.leaves(state), axis=-1)


def _over_beams(function: Callable[..., Any], lookup: Lookup) -> Callable[..., Any]:
    """Maps over sentences and hypotheses as one flat axis, so that a product is one matrix."""

    def mapped(first: Array, *others: Any) -> Any:
        flat = jax.tree.map(jnp.ravel, (first, *others))
        results = jax.vmap(functools.partial(function, lookup))(*flat)
        return jax.tree.map(lambda array: array.reshape(first.shape + array.shape[1:]), results)

    return mapped


def _is_unfinished(system: TransitionSystem, beam: State, scores: Array) -> Bool[Array, " batch"]:
    return (~jax.vmap(jax.vmap(system.is_finished))(beam) & (scores > -jnp.inf)).any(axis=1)

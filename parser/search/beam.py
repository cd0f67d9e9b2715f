"""The one beam search, for any transition system and any scorer. Greedy search is width 1.

A whole batch shares one loop and one step index. `vmap` over a loop whose bound differs by
sentence would instead select over the whole table of states at every step.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from parser.devices.arrays import Scalar, choose, take
from parser.devices.backend import is_accelerator
from parser.features.actions import Inventory
from parser.search.top_k import best_candidates, map_chosen
from parser.search.trellis import Trellis, make_lookup, pack_state
from parser.transitions.system import Lookup, Searchable, State, kind_and_label

# Scores every action of one hypothesis, given its sentence's row, its features and its legal mask.
Scorer = Callable[[Scalar, Any, Bool[Array, " actions"]], Float[Array, " actions"]]
# Gives every action of one hypothesis a cost, given its sentence's row and its state.
Cost = Callable[[Scalar, State], Int[Array, " actions"]]

# Fewer hypotheses than this make too thin a matrix product.
MIN_CHUNK = 16


def beam_search(
    system: Searchable,
    inventory: Inventory,
    scorer: Scorer,
    lengths: Int[Array, " batch"],
    *,
    capacity: int,
    beam_size: int,
    margin: float | None = None,
    gold_actions: Int[Array, "batch steps"] | None = None,
    cost: Cost | None = None,
) -> Trellis:
    """Searches a batch of sentences. A hypothesis scores the sum of its actions' scores.

    Args:
        system: The transition system.
        inventory: The labelled actions, in the order in which `scorer` scores them.
        scorer: Maps a row [], the system's features and a legal mask [actions] to scores
            [actions]. It sees one hypothesis; the search applies `vmap`.
        lengths: [batch], the words in each sentence, or 0 for a spare row.
        capacity: The most words that a sentence may have. It fixes the shapes.
        beam_size: How many hypotheses each sentence keeps.
        margin: A hypothesis this far behind the best is dropped, and on a CPU is not scored.
        gold_actions: [batch, steps]. A sentence stops as soon as this derivation falls out of
            its beam, for the early update of Collins and Roark (2004).
        cost: Maps a row [] and a state to integers [actions]. At each step, only a sentence's
            cheapest candidates go on, whatever their scores. There is thus no dead end.

    Returns:
        The trellis. `final` and `scores` are [batch, beam], best first.
    """
    return BeamSearch(
        system, inventory, scorer, lengths, capacity, beam_size, margin, gold_actions, cost
    ).run()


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


@dataclasses.dataclass
class BeamSearch:
    """The arguments of `beam_search`, and two more for packed rows and for several devices."""

    system: Searchable
    inventory: Inventory
    scorer: Scorer
    lengths: Int[Array, " batch"]
    capacity: int
    beam_size: int
    margin: float | None = None
    gold_actions: Int[Array, "batch steps"] | None = None
    cost: Cost | None = None
    # When this holds of the best hypothesis, all the others are dropped.
    is_settled: Callable[[State], Bool[Array, ""]] | None = None
    # The trellis then holds only these rows, but its links are those of the whole batch.
    part: Part | None = None

    def __post_init__(self) -> None:
        self._num_rows = self.part.num_rows if self.part else len(self.lengths)
        self._per_step = self._num_rows * self.beam_size
        self._links_per_step = len(self.lengths) * self.beam_size
        self._first_place = self.part.first_row * self.beam_size if self.part else 0
        self._places = self._first_place + jnp.arange(self._per_step).reshape(-1, self.beam_size)
        self._rows = self._places // self.beam_size
        self._gold = self.gold_actions
        if self.part and self.gold_actions is not None:
            self._gold = take(self.gold_actions, self._rows[:, 0])

    def run(self) -> Trellis:
        max_steps = self.system.max_steps(self.capacity)

        def goes_on(loop: _Loop) -> Array:
            return loop.active.any() & (loop.step < max_steps)

        return jax.lax.while_loop(goes_on, self._step, self._start(max_steps)).trellis

    def _start(self, max_steps: int) -> _Loop:
        lengths = jnp.take(self.lengths, self._rows, mode="fill", fill_value=0)
        beam = jax.vmap(jax.vmap(self.system.init))(lengths)
        scores = jnp.where(self._places % self.beam_size == 0, 0.0, -jnp.inf).astype(jnp.float32)
        num_links = (max_steps + 1) * self._per_step
        states = pack_state(beam).reshape(self._per_step, -1)
        zeros, no_links = jnp.zeros(self._num_rows, jnp.int32), jnp.zeros(num_links, jnp.int32)
        trellis = Trellis(
            states=jnp.pad(states, ((0, num_links - self._per_step), (0, 0))),
            parents=no_links,
            actions=no_links,
            final=self._places,
            scores=scores,
            gold_parent=self._places[:, 0],
            gold_score=scores[:, 0],
            num_steps=zeros,
        )
        return _Loop(jnp.int32(0), beam, scores, self._is_unfinished(beam, scores), zeros, trellis)

    def _step(self, loop: _Loop) -> _Loop:
        trellis, active, num_actions = loop.trellis, loop.active, len(self.inventory)
        lookup = self._lookup(trellis.states)
        candidates = self._cheapest(self._expand_all(lookup, loop))
        scores, choices = best_candidates(candidates)
        first_link = loop.step * self._links_per_step + self._places[:, :1]
        parents, actions = first_link + choices // num_actions, choices % num_actions
        beam = _over_beams(self._advance, lookup)(parents, actions)
        scores = self._pruned(beam, scores)
        going_on, gold = self._is_unfinished(beam, scores), loop.gold
        if self._gold is not None:
            choice = (gold * num_actions + take(self._gold.T, loop.step))[:, None]
            flat = candidates.reshape(self._num_rows, -1)
            total = trellis.scores[:, :1] + jnp.take_along_axis(flat, choice, 1, mode="clip")
            trellis = trellis._replace(
                gold_parent=jnp.where(active, first_link[:, 0] + gold, trellis.gold_parent),
                gold_score=jnp.where(active, total[:, 0], trellis.gold_score),
            )
            is_gold = (choices == choice) & (scores > -jnp.inf)
            gold, going_on = is_gold.argmax(axis=1), going_on & is_gold.any(axis=1)
        step = loop.step + 1
        links = step * self._links_per_step + self._places
        trellis = trellis._replace(
            states=self._append(trellis.states, step, pack_state(beam)),
            parents=self._append(trellis.parents, step, parents),
            actions=self._append(trellis.actions, step, actions),
            final=jnp.where(active[:, None], links, trellis.final),
            scores=jnp.where(active[:, None], trellis.scores[:, :1] + scores, trellis.scores),
            num_steps=trellis.num_steps + active,
        )
        return _Loop(step, beam, scores - scores[:, :1], active & going_on, gold, trellis)

    def _lookup(self, states: Array) -> Lookup:
        lookup, whole = make_lookup(self.system, states), self._links_per_step
        if not self.part:
            return lookup
        return lambda link: lookup(
            link // whole * self._per_step + link % whole - self._first_place
        )

    def _expand(self, lookup: Lookup, row: Scalar, state: State, score: Array) -> Array:
        """Returns the total score of each action. A finished state idles with action 0.

        With a `cost`, only its cheapest actions have one, and minus their cost follows as a column.
        """
        legal = self.inventory.mask(self.system.legal(state))
        scores = self.scorer(row, self.system.features(state, lookup), legal)
        idle = jnp.where(jnp.arange(len(self.inventory)) == 0, 0.0, -jnp.inf)
        scores = jnp.where(self.system.is_finished(state), idle, jnp.where(legal, scores, -jnp.inf))
        scores = jnp.where(score > -jnp.inf, score + scores, -jnp.inf)
        if self.cost is None:
            return scores
        merits = jnp.where(scores > -jnp.inf, -self.cost(row, state).astype(scores.dtype), -jnp.inf)
        return jnp.append(jnp.where(merits == merits.max(), scores, -jnp.inf), merits.max())

    def _expand_all(self, lookup: Lookup, loop: _Loop) -> Float[Array, "batch beam columns"]:
        # An accelerator scores every place faster than it loops over chunks of the living ones.
        if self.margin is None or self._per_step <= MIN_CHUNK or is_accelerator():
            return _over_beams(self._expand, lookup)(self._rows, loop.beam, loop.scores)

        def expand_at(chosen: Array) -> Array:
            states = jax.vmap(lookup)(loop.step * self._links_per_step + self._first_place + chosen)
            rows, scores = take(self._rows.ravel(), chosen), take(loop.scores.ravel(), chosen)
            return jax.vmap(functools.partial(self._expand, lookup))(rows, states, scores)

        is_alive, chunk_size = loop.scores.ravel() > -jnp.inf, max(self._num_rows, MIN_CHUNK)
        num_columns = len(self.inventory) + (self.cost is not None)
        candidates = map_chosen(expand_at, is_alive, num_columns, chunk_size)
        return candidates.reshape(self._num_rows, self.beam_size, -1)

    def _cheapest(self, expanded: Array) -> Float[Array, "batch beam actions"]:
        if self.cost is None:
            return expanded
        scores, merits = expanded[..., :-1], expanded[..., -1:]
        return jnp.where(merits == merits.max(axis=1, keepdims=True), scores, -jnp.inf)

    def _advance(self, lookup: Lookup, link: Scalar, action: Scalar) -> State:
        state = lookup(link)
        moved = self.system.step(state, *kind_and_label(self.inventory, action), link, lookup)
        return choose(self.system.is_finished(state), state, moved)

    def _pruned(self, beam: State, scores: Array) -> Float[Array, "batch beam"]:
        if self.margin is not None:
            scores = jnp.where(scores < scores[:, :1] - self.margin, -jnp.inf, scores)
        if self.is_settled is not None:
            best_is_settled = jax.vmap(jax.vmap(self.is_settled))(beam)[:, :1]
            is_rival = self._places % self.beam_size > 0
            scores = jnp.where(best_is_settled & is_rival, -jnp.inf, scores)
        return scores

    def _append(self, table: Array, step: Scalar, new: Array) -> Array:
        new = new.reshape(self._per_step, *table.shape[1:])
        return jax.lax.dynamic_update_slice_in_dim(table, new, step * self._per_step, 0)

    def _is_unfinished(self, beam: State, scores: Array) -> Bool[Array, " batch"]:
        is_finished = jax.vmap(jax.vmap(self.system.is_finished))(beam)
        return (~is_finished & (scores > -jnp.inf)).any(axis=1)


def _over_beams(function: Callable[..., Any], lookup: Lookup) -> Callable[..., Any]:
    """Maps over sentences and hypotheses as one flat axis, so that a product is one matrix."""

    def mapped(first: Array, *others: Any) -> Any:
        flat = jax.tree.map(jnp.ravel, (first, *others))
        results = jax.vmap(functools.partial(function, lookup))(*flat)
        return jax.tree.map(lambda array: array.reshape(first.shape + array.shape[1:]), results)

    return mapped

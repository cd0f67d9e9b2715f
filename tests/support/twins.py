"""Slow, obvious versions of the vectorised routines, and random trees to feed them."""

import dataclasses
import itertools

import numpy as np
import pytest

from parser.corpus.partial_trees import PartialTree
from parser.features.actions import LEFT_ARC, REDUCE, RIGHT_ARC, ROOT_ARC, SHIFT, Action, Inventory
from parser.transitions import SYSTEMS

NONE = -1
ARCS = [Action(kind, label) for kind in (LEFT_ARC, RIGHT_ARC) for label in "ab"]


def ancestors(heads, word):
    seen = []
    while word and word not in seen:
        seen.append(word)
        word = heads[word - 1]
    return [*seen, word]


def is_tree(heads):
    words = range(1, len(heads) + 1)
    return list(heads).count(0) == 1 and all(ancestors(heads, word)[-1] == 0 for word in words)


def is_projective(heads):
    arcs = [sorted(arc) for arc in enumerate(heads, 1)]
    return not any(a < c < b < d for a, b in arcs for c, d in arcs)


def all_trees(length, projective=False):
    candidates = itertools.product(range(length + 1), repeat=length)
    return [list(h) for h in candidates if is_tree(h) and (is_projective(h) or not projective)]


def random_tree(rng, length):
    order = (rng.permutation(length) + 1).tolist()
    heads = {word: order[rng.integers(place)] if place else 0 for place, word in enumerate(order)}
    return [heads[word] for word in sorted(heads)]


def random_projective_tree(rng, length):
    heads = [0] * length

    def attach(first, last, head):
        while first <= last:
            end = int(rng.integers(first, last + 1)) if head else last
            child = int(rng.integers(first, end + 1))
            heads[child - 1] = head
            attach(first, child - 1, child)
            attach(child + 1, end, child)
            first = end + 1

    attach(1, length, 0)
    return heads


def random_labels(rng, heads):
    return [str(rng.choice(["a", "b"])) if head else "root" for head in heads]


def random_part(rng, heads, labels):
    """Some heads and some labels. As in a file, the root's label gives its head."""
    has_head, has_label = rng.random((2, len(heads))) < rng.random((2, 1))
    has_head |= has_label & (np.array(heads) == 0)
    return PartialTree(
        [head if kept else None for head, kept in zip(heads, has_head)],
        [label if kept else "_" for label, kept in zip(labels, has_label)],
    )


def has_part(heads, labels, part):
    pairs = zip([*part.heads, *part.labels], [*heads, *labels])
    return all(given in (None, "_", found) for given, found in pairs)


def inventory(system, labels=("a", "b")):
    return Inventory.of([arc for arc in ARCS if arc.label in labels], system.KINDS)


@dataclasses.dataclass(frozen=True)
class Configuration:
    """A whole stack, a buffer position, and every arc so far as (head, dependent, label)."""

    length: int
    stack: tuple
    front: int = 1
    arcs: tuple = ()
    last_kind: int | None = None

    def children(self, head, side):
        """With their labels, the outermost first."""
        found = sorted((d, label) for h, d, label in self.arcs if h == head and (d - h) * side > 0)
        return found if side < 0 else found[::-1]

    def child(self, head, side, rank=0):
        found = self.children(head, side)
        return found[rank] if rank < len(found) else (NONE, "")

    def head(self, word):
        return next(((h, label) for h, d, label in self.arcs if d == word), (NONE, ""))

    def at(self, depth):
        return self.stack[-1 - depth] if depth < len(self.stack) else NONE

    def buffer(self, count):
        return [w if w <= self.length else NONE for w in range(self.front, self.front + count)]

    def tree(self):
        arcs = [self.head(word) for word in range(1, self.length + 1)]
        return [head for head, _ in arcs], [label for _, label in arcs]

    def moved(self, kind, stack, advance=0, arc=None):
        arcs = (*self.arcs, arc) if arc else self.arcs
        return type(self)(self.length, stack, self.front + advance, arcs, kind)


class Standard(Configuration):
    @classmethod
    def start(cls, length):
        return cls(length, (0,))

    def legal(self):
        kinds = {SHIFT} if self.front <= self.length else set()
        if len(self.stack) > 2:
            kinds |= {RIGHT_ARC} if self.children(self.at(0), +1) else {LEFT_ARC, RIGHT_ARC}
        return kinds or ({ROOT_ARC} if len(self.stack) == 2 else set())

    def apply(self, action):
        if action.kind == SHIFT:
            return self.moved(SHIFT, (*self.stack, self.front), advance=1)
        head, dependent = self.stack[-2:][:: -1 if action.kind == LEFT_ARC else 1]
        return self.moved(
            action.kind, (*self.stack[:-2], head), arc=(head, dependent, action.label)
        )

    def sides(self):
        return list(itertools.product((self.at(0), self.at(1)), (-1, +1)))

    def features(self):
        """The positions and the labels."""
        descendants = []
        for item, side in self.sides():
            outermost = self.child(item, side)
            descendants += [outermost, self.child(item, side, 1), self.child(outermost[0], side)]
        tokens, labels = zip(*descendants)
        return [*map(self.at, range(4)), *self.buffer(4), *tokens], list(labels)


class Hybrid(Standard):
    def legal(self):
        if self.front > self.length:
            return {RIGHT_ARC} if len(self.stack) > 2 else {ROOT_ARC} if self.stack[1:] else set()
        kinds = {SHIFT, LEFT_ARC} if len(self.stack) > 1 else {SHIFT}
        return kinds | {RIGHT_ARC} if len(self.stack) > 2 and self.last_kind != LEFT_ARC else kinds

    def apply(self, action):
        if action.kind != LEFT_ARC:
            return super().apply(action)
        return self.moved(LEFT_ARC, self.stack[:-1], arc=(self.front, self.at(0), action.label))

    def sides(self):
        return [*super().sides(), (self.front, -1)]


class Eager(Configuration):
    @classmethod
    def start(cls, length):
        return cls(length, ())

    def legal(self):
        headless = [word for word in self.stack if self.head(word)[0] == NONE]
        in_buffer = self.length - self.front + 1
        kinds = set()
        if in_buffer and (in_buffer > 1 or not self.stack) and self.last_kind != REDUCE:
            kinds.add(SHIFT)
        if self.stack and (in_buffer > 1 or (in_buffer == 1 and len(headless) == 1)):
            kinds.add(RIGHT_ARC)
        if self.stack:
            kinds.add(REDUCE if self.at(0) not in headless else LEFT_ARC if in_buffer else ROOT_ARC)
        return kinds

    def apply(self, action):
        kind, label = action
        if kind in (SHIFT, RIGHT_ARC):
            arc = (self.at(0), self.front, label) if kind == RIGHT_ARC else None
            return self.moved(kind, (*self.stack, self.front), advance=1, arc=arc)
        arc = None if kind == REDUCE else (self.front * (kind == LEFT_ARC), self.at(0), label)
        return self.moved(kind, self.stack[:-1], arc=arc)


TWINS = {"arc_standard": Standard, "arc_hybrid": Hybrid, "arc_eager": Eager}
# A system that is added to the table needs a twin here.
each_system = pytest.mark.parametrize(
    ("system", "twin"), [(system(), TWINS[name]) for name, system in SYSTEMS.items()], ids=SYSTEMS
)


@dataclasses.dataclass
class Hypothesis:
    score: float
    actions: tuple
    state: Configuration


def beams(start, actions, score, beam_size, margin=None, cost=lambda state, action: 0):
    """Each step's beam, best first. `score(state)` gives a number for each action."""
    beam = [Hypothesis(0.0, (), start)]
    while beam[0].state.legal():
        moves = [
            (cost(old.state, action), old, number, value)
            for old in beam
            for number, (action, value) in enumerate(zip(actions, score(old.state)))
            if action.kind in old.state.legal()
        ]
        cheapest = min(move[0] for move in moves)
        candidates = [
            Hypothesis(old.score + value, (*old.actions, number), old.state.apply(actions[number]))
            for own_cost, old, number, value in moves
            if own_cost == cheapest
        ]
        beam = sorted(candidates, key=lambda hypothesis: -hypothesis.score)[:beam_size]
        beam = [each for each in beam if margin is None or each.score >= beam[0].score - margin]
        yield beam

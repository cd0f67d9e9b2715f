"""What a treebank's trees almost never do, found by counting, and as tables for a search."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, combinations_with_replacement, product
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from parser.corpus.pseudo_projective import plain_label
from parser.corpus.sentence import EMPTY
from parser.corpus.trees import ROOT, Tree, universal_label
from parser.features.vocabulary import NUM_SPECIALS, Vocabulary

# What is known of a dependent's own children when it is attached.
CHILDLESS, PARENT, UNDECIDED = range(3)
# A word's children are summed up in one integer: this bit, and one for each label of `exclusive`.
HAS_CHILD = 1
MAX_EXCLUSIVE_LABELS = 30
# A set of UPOS tags has a bit for each of the commonest, and fits a float32. The last bit is for
# all other tags, which no rule binds.
NUM_TAG_BITS = 23
# A rule may be broken by at most this share of the words that it is about.
MAX_EXCEPTIONS = 0.001
# Two labels often miss each other only because they prefer other heads, so they need more evidence.
PAIR_CAUTION = 6


def tag_set(classes: Any) -> Any:
    """Returns the set that holds one tag, counted from 0. It works in NumPy and in JAX."""
    return 1 << (classes % (1 << 16)).clip(max=NUM_TAG_BITS - 1)


class RuleTables(NamedTuple):
    """Labels are indexed by their ids."""

    head_tags: int  # the set of tags that may take a child
    fitting_tags: Int[np.ndarray, "3 labels"]  # sets, by CHILDLESS, PARENT or UNDECIDED
    marks: Int[np.ndarray, " labels"]  # the bits that a child sets in its head
    rivals: Int[np.ndarray, " labels"]  # the bits that its head must lack


@dataclasses.dataclass(frozen=True)
class TreeRules:
    """`childless` and `parents` give the UPOS tags that a word with each label cannot have."""

    leaf_tags: Sequence[str] = ()  # they take no child
    childless: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    parents: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    exclusive: Sequence[Sequence[str]] = ()  # pairs of labels that no head has together

    def __bool__(self) -> bool:
        return any(self.describe().values())

    @classmethod
    def learn(
        cls,
        trees: Sequence[Tree],
        tags: Iterable[Sequence[str]],
        evidence: float,
        base: "TreeRules | None" = None,
    ) -> "TreeRules":
        """A rule needs a pattern to be `evidence` times rarer than chance would make it.

        Of the rules of `base`, those stay that the trees do not contradict.
        """
        counts, old = _Counts(trees, tags), base or cls()

        def holds(count: _Count, is_old: bool = False) -> bool:
            is_rare = count.seen <= MAX_EXCEPTIONS * count.occasions
            return is_rare and (is_old or count.expected >= evidence * (count.seen + 1))

        def misfits(children: int, known: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
            pairs = {*product(counts.labels, counts.tags)}
            pairs |= {(label, tag) for label in known for tag in known[label]}
            found = defaultdict(list)
            for label, tag in sorted(pairs):
                own = counts.of_pair([label], tag, children)
                # A rare subtype that never has the tag borrows the evidence of its whole type.
                kin = [] if own.seen else [counts.of_pair(counts.kin(label), tag, children)]
                leaf = [counts.of_parent(label)] if children == PARENT else []
                if holds(own, tag in known.get(label, ())) or any(map(holds, kin + leaf)):
                    found[label].append(tag)
            return dict(found)

        leaves = sorted({*counts.tags, *old.leaf_tags})
        old_pairs = {(first, second) for first, second in old.exclusive}
        pairs = {*combinations_with_replacement(sorted(counts.children), 2), *old_pairs}
        exclusive = [pair for pair in pairs if holds(counts.of_siblings(*pair), pair in old_pairs)]
        exclusive.sort(key=lambda pair: (-counts.of_siblings(*pair).expected, pair))
        return cls(
            [tag for tag in leaves if holds(counts.of_head(tag), tag in old.leaf_tags)],
            misfits(CHILDLESS, old.childless),
            misfits(PARENT, old.parents),
            _within_limit(exclusive),
        )

    def are_rivals(self, label: str, other: str) -> bool:
        return sorted((label, other)) in self.exclusive

    def describe(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def tables(self, tags: Vocabulary, labels: Vocabulary) -> RuleTables:
        """A lifted arc has not found its head yet, so it is no rival of its siblings."""
        names, bound = [""] * NUM_SPECIALS + labels.entries, tags.entries[: NUM_TAG_BITS - 1]

        def all_but(banned: Sequence[str]) -> int:
            return ~sum(1 << number for number, tag in enumerate(bound) if tag in banned)

        childless, parents = (
            np.array([all_but(table.get(plain_label(name), ())) for name in names], np.int32)
            for table in (self.childless, self.parents)
        )
        parents &= all_but(self.leaf_tags)
        rivals: defaultdict[str, set[str]] = defaultdict(set)
        for first, second in self.exclusive:
            rivals[first].add(second)
            rivals[second].add(first)
        bits = {label: HAS_CHILD << place for place, label in enumerate(rivals, 1)}
        return RuleTables(
            all_but(self.leaf_tags),
            np.stack([childless, parents, childless | parents]),
            np.array([HAS_CHILD | bits.get(name, 0) for name in names], np.int32),
            np.array([sum(bits[rival] for rival in rivals[name]) for name in names], np.int32),
        )


class _Count(NamedTuple):
    seen: int
    expected: float  # if its parts were independent
    occasions: int


class _Counts:
    def __init__(self, trees: Sequence[Tree], tags: Iterable[Sequence[str]]) -> None:
        self.words: Counter[tuple[str, str, int]] = Counter()  # label, tag, CHILDLESS or PARENT
        self.children: Counter[str] = Counter()
        self.siblings: Counter[tuple[str, ...]] = Counter()
        self.num_heads = 0
        for (heads, labels), own_tags in zip(trees, tags):
            families = defaultdict(list)
            for head, label in zip(heads, labels):
                families[head].append(label)
            for word, (label, tag) in enumerate(zip(labels, own_tags), 1):
                if tag != EMPTY:
                    self.words[plain_label(label), tag, int(word in families)] += 1
            del families[ROOT]
            self.num_heads += len(families)
            for family in families.values():
                own = sorted(label for label in family if label == plain_label(label))
                self.children.update(own)
                self.siblings.update(set(combinations(own, 2)))
        self.labels, self.tags, self.kinds = (self._sum_by(field) for field in range(3))
        self.total = max(self.words.total(), 1)

    def _sum_by(self, field: int) -> Counter[Any]:
        return Counter(key[field] for key in self.words.elements())

    def of_head(self, tag: str) -> _Count:
        seen = sum(self.words[label, tag, PARENT] for label in self.labels)
        return _Count(seen, self.tags[tag] * self.kinds[PARENT] / self.total, self.tags[tag])

    def of_parent(self, label: str) -> _Count:
        seen, size = sum(self.words[label, tag, PARENT] for tag in self.tags), self.labels[label]
        return _Count(seen, size * self.kinds[PARENT] / self.total, size)

    def kin(self, label: str) -> list[str]:
        return [other for other in self.labels if universal_label(other) == universal_label(label)]

    def of_pair(self, labels: Sequence[str], tag: str, children: int) -> _Count:
        sizes = sum(self.labels[label] for label in labels), self.tags[tag]
        expected = sizes[0] * sizes[1] * self.kinds[children] / self.total**2
        seen = sum(self.words[label, tag, children] for label in labels)
        return _Count(seen, expected, min(sizes))

    def of_siblings(self, first: str, second: str) -> _Count:
        sizes = self.children[first], self.children[second]
        expected = sizes[0] * sizes[1] / max(self.num_heads, 1) / (1 + (first == second))
        expected /= 1 if first == second else PAIR_CAUTION
        return _Count(self.siblings[first, second], expected, min(sizes))


def _within_limit(pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    """Keeps the first pairs, as long as their labels fit the bits of an integer."""
    labels, kept = set[str](), []
    for pair in pairs:
        if len(labels | set(pair)) <= MAX_EXCLUSIVE_LABELS:
            labels.update(pair)
            kept.append(list(pair))
    return sorted(kept)

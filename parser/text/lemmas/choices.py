"""A log-linear model that chooses among alternatives, each of which is a list of features."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from parser.text.lemmas.rules import Entry

ITERATIONS, LEARNING_RATE, L2 = 60, 1.0, 1.0
# A feature that fewer words have may spell one of them out, and teaches little.
MIN_FEATURE_WORDS = 2
MIN_WEIGHT = 0.08

Weights = Mapping[str, float]


class Choice(NamedTuple):
    word: str
    alternatives: Sequence[Sequence[str]]
    right: int


class Table(NamedTuple):
    """Many choices as arrays. The alternatives of all are numbered in a row."""

    features: np.ndarray
    alternatives: np.ndarray  # that has each of the features
    counts: np.ndarray  # of each choice's alternatives
    right: np.ndarray  # each choice's alternative
    words: np.ndarray  # a small number for each choice's word


def score(weights: Weights, features: Iterable[str]) -> float:
    return sum(map(weights.get, features, repeat(0.0)))


def fit(choices: Iterable[Choice], prior: Weights) -> dict[str, float]:
    """Each weight is drawn towards `prior`, or 0."""
    numbers = {name: number for number, name in enumerate(prior)}
    words: dict[str, int] = {}
    ids, sizes, counts, owners, right = list[int](), list[int](), [], [], []
    for word, alternatives, number in choices:
        right.append(len(sizes) + number)
        counts.append(len(alternatives))
        owners.append(words.setdefault(word, len(words)))
        sizes += map(len, alternatives)
        ids += [numbers.setdefault(f, len(numbers)) for each in alternatives for f in each]
    if not right:
        return dict(prior)
    rows = np.arange(len(sizes)).repeat(sizes)
    table = Table(np.array(ids), rows, np.array(counts), np.array(right), np.array(owners))
    centre = np.pad(np.array(list(prior.values())), (0, len(numbers) - len(prior)))
    pruned = zip(numbers, fit_table(table, centre).round(2).tolist())
    return dict(sorted((name, weight) for name, weight in pruned if abs(weight) >= MIN_WEIGHT))


def fit_table(table: Table, centre: np.ndarray, rate: float = LEARNING_RATE) -> np.ndarray:
    """Minimises the cross-entropy by AdaGrad, with the weights drawn towards `centre`."""
    features, rows, counts, right, words = table
    groups, num_words = np.arange(len(counts)).repeat(counts), words.max() + 1
    pairs = np.unique(features * num_words + words[groups[rows]])
    is_kept = np.bincount(pairs // num_words, minlength=len(centre))[features] >= MIN_FEATURE_WORDS
    features, rows = features[is_kept], rows[is_kept]
    weights, squares, starts = centre.copy(), np.full(len(centre), 1e-3), counts.cumsum() - counts
    for _ in range(ITERATIONS):
        scores = np.bincount(rows, weights[features], len(groups))
        errors = np.exp(scores - np.maximum.reduceat(scores, starts)[groups])
        errors /= np.add.reduceat(errors, starts)[groups]
        errors[right] -= 1
        gradient = np.bincount(features, errors[rows], len(centre)) + L2 * (weights - centre)
        squares += gradient**2
        weights -= rate * gradient / np.sqrt(squares)
    return weights


def with_wrong_tags(
    examples: Collection[tuple[Entry, str]], share: float
) -> Iterator[tuple[Entry, str]]:
    """Gives some words the tags of another with the same last letter, as a tagger will."""
    by_ending, rng = defaultdict(list), random.Random(0)
    for entry, _ in examples:
        by_ending[entry[0][-1:]].append(entry)
    for entry, lemma in examples:
        other = rng.choice(by_ending[entry[0][-1:]]) if rng.random() < share else entry
        yield (entry[0], other[1], other[2], other[3]), lemma

"""Every decision of the gold derivations, with the features that the network reads for it."""

import functools
from typing import NamedTuple

import jax
import numpy as np

from parser.corpus.trees import ROOT
from parser.features import batching
from parser.features.actions import LEFT_ARC, SHIFT
from parser.jax_engine.transition_parser import TransitionParser
from parser.search.trellis import follow
from parser.training.data.examples import Examples

REPLAY_SHAPES = [batching.Shape(256, 64), batching.Shape(16, 512), batching.Shape(1, 10_000)]

_replay = jax.jit(follow, static_argnums=(0, 1))


class Configurations(NamedTuple):
    """Every decision of the gold derivations in which more than one action was legal."""

    words: np.ndarray  # [n, positions], indexing NO_WORD, ROOT and then all the words
    labels: np.ndarray
    legal_kinds: np.ndarray
    actions: np.ndarray
    weights: np.ndarray  # 1, or less where no given head is at stake
    has_open_label: np.ndarray  # any action of the same kind is as good
    steps: np.ndarray  # each one's place when all the derivations lie end to end


def gold_configurations(parser: TransitionParser, examples: Examples) -> Configurations:
    replay = functools.partial(_replay, parser.system, parser.inventory)
    parts = []
    for batch in batching.sorted_batches(examples.lengths, REPLAY_SHAPES):
        actions = examples.gold(batch)
        features, legal, candidates = jax.device_get(replay(batch.lengths, actions))
        is_step = np.arange(actions.shape[1]) < 2 * batch.lengths[:, None]
        # In NumPy throughout: JAX would compile `nonzero` anew, and keep it, for every batch.
        num_legal = legal @ np.bincount(parser.inventory.kinds)
        rows, steps = np.nonzero(is_step & (num_legal > 1))
        positions = features.positions[rows, steps]
        words = positions + 1 + np.where(positions > ROOT, batch.words[rows, :1], 0)
        labels = features.labels[rows, steps].astype(np.int16)
        places = 2 * batch.words[rows, 0] + steps
        chosen = actions[rows, steps]
        pairs = np.column_stack([own[rows, steps] for own in candidates])
        pairs = np.where(pairs > ROOT, batch.words[rows, :1] + pairs - 1, -1)
        trust = _trust(parser, examples.is_guess, pairs, chosen)
        parts.append((words, labels, legal[rows, steps], chosen, *trust, places))
    return Configurations(*map(np.concatenate, zip(*parts)))


def _trust(
    parser: TransitionParser, is_guess: np.ndarray, candidates: np.ndarray, actions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the weights and the open labels. `candidates` [n, 2] indexes words, or is -1.

    A step may attach one of its two candidates, so it counts fully if either head is given.
    """
    is_word, kinds = candidates >= 0, parser.inventory.kinds[actions]
    heads, labels = (is_guess[candidates, column] & is_word for column in (0, 1))
    weights = np.where(heads.any(1) & (heads == is_word).all(1), parser.config.guess_weight, 1)
    is_open = np.where(kinds == LEFT_ARC, labels[:, 0], labels[:, 1]) & (kinds != SHIFT)
    return weights.astype(np.float32), is_open

"""Every decision of the gold derivations, with the features that the network reads for it."""

import functools
from typing import NamedTuple

import jax
import numpy as np

from parser.corpus.trees import ROOT
from parser.features import batching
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
    steps: np.ndarray  # each one's place when all the derivations lie end to end


def gold_configurations(parser: TransitionParser, examples: Examples) -> Configurations:
    replay = functools.partial(_replay, parser.system, parser.inventory)
    parts = []
    for batch in batching.sorted_batches(examples.lengths, REPLAY_SHAPES):
        actions = examples.gold(batch)
        features, legal, _ = jax.device_get(replay(batch.lengths, actions))
        is_step = np.arange(actions.shape[1]) < 2 * batch.lengths[:, None]
        # In NumPy throughout: JAX would compile `nonzero` anew, and keep it, for every batch.
        num_legal = legal @ np.bincount(parser.inventory.kinds)
        rows, steps = np.nonzero(is_step & (num_legal > 1))
        positions = features.positions[rows, steps]
        words = positions + 1 + np.where(positions > ROOT, batch.words[rows, :1], 0)
        labels = features.labels[rows, steps].astype(np.int16)
        places = 2 * batch.words[rows, 0] + steps
        parts.append((words, labels, legal[rows, steps], actions[rows, steps], places))
    return Configurations(*map(np.concatenate, zip(*parts)))

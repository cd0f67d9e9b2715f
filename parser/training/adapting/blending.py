"""Takes a continued model only as far from its base as held-out sentences justify.

Weights between the base's and the trained ones keep most of a gain, and forget far less.
"""

import functools
from collections.abc import Callable, Sequence
from itertools import chain

import jax
import numpy as np
from flax.traverse_util import flatten_dict

from parser.corpus import guesses
from parser.corpus.sentence import Sentence, column, lengths_of
from parser.features.tagger_vocabulary import Analysis
from parser.features.vocabulary import UNKNOWN_ID
from parser.jax_engine.engine import JaxEngine
from parser.pipeline.decoding import best_trees, choose_search
from parser.pipeline.model_folder import Weights
from parser.pipeline.tagging_step import analyse, parser_inputs
from parser.training.data.gold_text import gold_text, with_text
from parser.training.loop.warm_start import inherit
from parser.training.training_run import Shares, TrainingRun

SHARES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
# In standard errors: what counts as a gain over the base, and as a loss against the best share.
GAIN_ERRORS, LOSS_ERRORS = 2.0, 1.0
# A word that the base had right and a blend has wrong is also a sign of what it forgets elsewhere.
BROKEN_WEIGHT = 1.5
TOKENIZER, WORD_HEAD = "tokenizer", "heads_"

Hits = Callable[[JaxEngine, Sequence[Sentence]], np.ndarray]


def blend(run: TrainingRun) -> None:
    if run.recipe.base:
        forced = run.recipe.config.change_share
        run.shares = (
            Shares(forced, forced, forced) if forced else run.shares or choose(run, run.dev)
        )
        run.engine.weights = _Blends(run).at(run.shares)


def choose(run: TrainingRun, held_out: Sequence[Sentence]) -> Shares:
    """A part that the base lacks, such as a new column of tags, has no way back."""
    assert run.recipe.base
    engine, trained, blends = run.engine, run.engine.weights, _Blends(run)

    def best(hits: Hits, shares_for: Callable[[float], Shares]) -> float:
        results = []
        for share in SHARES:
            engine.weights = blends.at(shares_for(share))
            results.append(hits(engine, held_out))
        engine.weights = trained
        return SHARES[least_as_good(results)]

    old = run.recipe.base.components
    tokenizer = best(_boundary_hits, lambda share: Shares(share, 0, 0)) if old.tokenizer else 1.0
    if old.tagset.columns != engine.components.tagset.columns:
        return Shares(tokenizer, 1.0, 1.0)
    parser = best(_tree_hits, lambda share: Shares(0, share, share))
    word_heads = best(_tag_hits, lambda share: Shares(0, parser, max(share, parser)))
    return Shares(tokenizer, parser, max(word_heads, parser))


def least_as_good(results: Sequence[np.ndarray]) -> int:
    """Returns 0 unless the best result clearly wins, and else an early one that it does not beat.

    That is the second, since the first is at the edge, where new labels only just come through.
    """
    changes = [result - results[0] for result in results]
    results = [np.minimum(change, BROKEN_WEIGHT * change) for change in changes]
    best = max(results, key=np.sum)

    def is_beaten(result: np.ndarray, errors: float) -> bool:
        return (best - result).sum() > errors * np.linalg.norm(best - result)

    if not is_beaten(results[0], GAIN_ERRORS):
        return 0
    return [n for n, result in enumerate(results) if not is_beaten(result, LOSS_ERRORS)][:2][-1]


class _Blends:
    def __init__(self, run: TrainingRun) -> None:
        """A part that no stage has trained stays as the base has it."""
        engine = run.engine
        shapes = engine.shapes([*run.inherited, *engine.weights])
        self._base = {
            part: jax.jit(functools.partial(inherit, shapes[part]))(weights)
            for part, weights in run.inherited.items()
            if part in shapes and flatten_dict(weights).keys() == flatten_dict(shapes[part]).keys()
        }
        self._trained = self._base | engine.weights

    def at(self, shares: Shares) -> Weights:
        trained = {part: self._trained[part] for part in self._base}
        return self._trained | _between(self._base, trained, Shares(*map(float, shares)))


@jax.jit
def _between(base: Weights, trained: Weights, shares: Shares) -> Weights:
    def between(path: tuple, old: jax.Array, new: jax.Array) -> jax.Array:
        share = shares.word_heads if path[1].key.startswith(WORD_HEAD) else shares.parser
        return old + (shares.tokenizer if path[0].key == TOKENIZER else share) * (new - old)

    return jax.tree.map_with_path(between, base, trained)


def _tree_hits(engine: JaxEngine, sentences: Sequence[Sentence]) -> np.ndarray:
    """Scores each checked arc and UPOS with 1 if it is right. A label's subtype counts."""
    analysis, tags = _tags(engine, sentences, slice(1))
    inputs = parser_inputs(engine, sentences, analysis)
    trees = best_trees(engine, inputs, lengths_of(sentences), choose_search(engine))
    heads, labels = (
        np.array(column(sentences, name)) == np.array(list(chain.from_iterable(found)))
        for name, found in zip(("heads", "deprels"), zip(*trees))
    )
    arcs = heads & (labels | guesses.are_unchecked(sentences, "deprels"))
    return np.concatenate([arcs[~guesses.are_unchecked(sentences, "heads")], tags])


def _tag_hits(engine: JaxEngine, sentences: Sequence[Sentence]) -> np.ndarray:
    return _tags(engine, sentences, slice(1, None))[1]


def _tags(
    engine: JaxEngine, sentences: Sequence[Sentence], columns: slice
) -> tuple[Analysis, np.ndarray]:
    analysis = analyse(engine, column(sentences, "forms"), lengths_of(sentences))
    gold = engine.components.tagset.encode_gold([sentences])[:, columns]
    return analysis, (analysis.tags[:, columns] == gold)[gold != UNKNOWN_ID].astype(float)


def _boundary_hits(engine: JaxEngine, sentences: Sequence[Sentence]) -> np.ndarray:
    if not (tokenizer := engine.components.tokenizer) or not (spelled := with_text(sentences)):
        return np.zeros(0)
    gold = gold_text(spelled)
    text = tokenizer.read(gold.text)
    return (tokenizer.boundaries(text, engine.boundary_logits) == gold.at_atoms(text)).astype(float)

"""Trains the tokenizer's network: on gold, on gold respelled, and on plain text."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import jax
import jax.numpy as jnp
import numpy as np

from parser.config.settings import TextConfig
from parser.corpus.sentence import Sentence
from parser.corpus.spacing import paragraphs
from parser.features.vector_table import VectorTable
from parser.jax_engine.engine import on_devices
from parser.pipeline.engine import Engine
from parser.text.atoms import LETTER
from parser.text.tokenizer import Text, Tokenizer
from parser.text.word_list import ABBREVIATION, Tagged
from parser.training.data.gold_text import (
    SENTENCE_ENDS,
    SENTENCE_GOES_ON,
    GoldText,
    PairCounts,
    gold_text,
    passages_of,
    spelled,
    with_text,
)
from parser.training.data.joined_words import JoinedWords
from parser.training.data.mixture import Mixture
from parser.training.data.prose import bare_share, labelled_prose, split_only_as_typo
from parser.training.data.respelling import Respeller
from parser.training.loop.warm_start import inherit
from parser.training.stages.labeler import LabelerTraining, Sequences
from parser.training.training_run import TrainingRun

STAGE, LEARNS = "tokenizer", ("tokenizer",)
# Tokens with spaces are learned by heart within an epoch, so their share raises both dropouts.
SPACED_CAUTION, MAX_DROPOUT = 20, 0.99


def train(run: TrainingRun) -> None:
    """Without text to learn from, a continued model keeps the tokenizer that it has."""
    engine, tokenizer = run.engine, run.engine.components.tokenizer
    if tokenizer is None or engine.tokenizer is None:
        return
    if not (sentences := with_text(run.recipe.treebanks.train)):
        shapes = engine.shapes(LEARNS)
        blank = jax.tree.map(lambda shape: jnp.zeros(shape.shape), shapes)
        engine.weights |= on_devices(inherit(blank, run.inherited))
        return
    config, text = run.recipe.config, run.recipe.text
    tagged = run.recipe.silver.tagged if run.recipe.silver else {}
    lessons = _Lessons(tokenizer, sentences, text.sample if text else [], tagged, config.text)
    caution = 1 + SPACED_CAUTION * lessons.spaced_share
    # Gold keeps its updates, and a rare word stays rare although each pass repeats it.
    own = dataclasses.replace(
        config.tokenizer,
        min_updates=round(config.tokenizer.min_updates * lessons.growth),
        dropout=min(config.tokenizer.dropout + lessons.spaced_share, MAX_DROPOUT),
        feature_dropout=config.tokenizer.feature_dropout * lessons.growth * caution,
    )
    network = engine.tokenizer.network.clone(config=own)
    size = round(lessons.gold_atoms * lessons.growth)
    training = LabelerTraining(run, "tokenizer", network, own, size, VectorTable())
    dev = with_text(run.dev)
    score = _boundary_f1(engine, tokenizer, gold_text(dev)) if dev else None
    training.train(STAGE, Mixture(lessons.draw), score, "boundary F1")


class _Lessons:
    """Each pass has all of gold as it is, and new draws of the other two kinds."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        sentences: Sequence[Sentence],
        prose: Sequence[str],
        tagged: Mapping[Tagged, int],
        config: TextConfig,
    ) -> None:
        self.tokenizer, self.prose, self.config = tokenizer, prose, config
        self.passages = list(passages_of(sentences))
        whole = gold_text(sentences)
        self.pairs = PairCounts(tokenizer, whole)
        self.joined = JoinedWords(tokenizer, whole, tagged) if tagged else None
        self.spaced_share = sum(" " in token.form for token in whole.tokens) / len(whole.tokens)
        self.bare_share = bare_share(paragraphs(sentences))
        self.is_one_word = split_only_as_typo(tokenizer, sentences)
        self.own_pairs = [PairCounts(tokenizer, spelled(passage)) for passage in self.passages]
        self.gold = list(map(self._of_gold, map(spelled, self.passages), self.own_pairs))
        self.gold_atoms = sum(len(part.features) for part in self.gold)
        self.prose_chars = min(config.prose * len(whole.text), sum(map(len, prose)))
        self.growth = 1 + config.respelled + self.prose_chars / len(whole.text)

    def draw(self, rng: np.random.Generator) -> Sequences:
        parts = [*self.gold, *self._respelled(rng), *self._prose(rng)]
        return Sequences(*map(np.concatenate, zip(*parts)))

    def _respelled(self, rng: np.random.Generator) -> Iterator[Sequences]:
        kinds = self.tokenizer.words.abbreviations if self.tokenizer.words else {}
        known = [word for word, kind in kinds.items() if kind == ABBREVIATION and len(word) > 1]
        respeller, count = Respeller(int(rng.integers(2**31)), known), len(self.passages)
        for number in np.resize(rng.permutation(count), math.ceil(self.config.respelled * count)):
            gold = spelled(respeller.passage(self.passages[number]))
            yield self._of_gold(gold, self.own_pairs[number], is_respelled=True)

    def _prose(self, rng: np.random.Generator) -> Iterator[Sequences]:
        if not (self.prose_chars and self.tokenizer.words):
            return
        order = rng.permutation(len(self.prose))
        sizes = np.cumsum([len(self.prose[number]) for number in order.tolist()])
        chosen = [
            self.prose[number] for number in order[: sizes.searchsorted(self.prose_chars) + 1]
        ]
        text, labels = labelled_prose(
            chosen, self.tokenizer, self.tokenizer.words, rng, self.bare_share, self.is_one_word
        )
        if self.joined:
            self.joined.label(text, labels)
        yield self._sequences(text, labels, None)

    def _of_gold(
        self, gold: GoldText, own_pairs: PairCounts, is_respelled: bool = False
    ) -> Sequences:
        text = self.tokenizer.read(gold.text)
        kinds = self.pairs.kinds(self.tokenizer.pair_names(text), own_pairs)
        labels = gold.labels(text)
        if is_respelled and self.tokenizer.joins_spaces:
            # Which words make one token is hard enough to learn from their true spelling.
            is_word = text.atoms.classes == LETTER
            is_open = is_word & np.roll(is_word, -1) & (labels & SENTENCE_ENDS == 0)
            labels[is_open] = SENTENCE_GOES_ON
        return self._sequences(text, labels, kinds)

    def _sequences(self, text: Text, labels: np.ndarray, pairs: np.ndarray | None) -> Sequences:
        lengths = np.diff(np.flatnonzero(text.is_last), prepend=-1)
        return Sequences(self.tokenizer.features(text, pairs), labels.astype(np.int32), lengths)


def _boundary_f1(engine: Engine, tokenizer: Tokenizer, gold: GoldText) -> Callable[[], float]:
    text = tokenizer.read(gold.text)
    wanted = gold.at_atoms(text)

    def score() -> float:
        found = tokenizer.boundaries(text, engine.boundary_logits)
        return 200 * float(
            ((found == wanted) & (found > 0)).sum() / np.count_nonzero([found, wanted])
        )

    return score

"""Trains the tagger, and jackknifes the tags that the parser trains on (section 4.1)."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from parser.corpus.sentence import Sentence, column, lengths_of
from parser.features import batching
from parser.features.tagger_vocabulary import TaggerVocabulary
from parser.features.vocabulary import UNKNOWN_ID
from parser.jax_engine.tagger import Tagger
from parser.pipeline.engine import Engine
from parser.pipeline.tagging_step import analyse
from parser.training.data.examples import Examples
from parser.training.data.mixture import Mixture
from parser.training.stages.labeler import LabelerTraining, Sequences
from parser.training.training_run import TrainingRun

STAGE, LEARNS = "tagger", ("tagger",)
FOLD_STAGE = "jackknife"  # followed by the fold's number
# Neighbouring sentences share rare words, so each fold takes blocks of consecutive sentences.
MAX_BLOCK = 100


def train(run: TrainingRun) -> None:
    """Trains the tagger, and makes the parser's examples with predicted tags."""
    engine, recipe = run.engine, run.recipe
    tags = engine.components.tagset.encode_gold(recipe.treebanks.files)
    if engine.tagger:
        tags = _train_with_folds(run, engine.tagger, tags)

    def predicted_tags(chunk: list[Sentence]) -> np.ndarray:
        # Windows bound the batches in flight, as in parsing.
        windows = batching.windows(chunk, batching.WINDOW_WORDS)
        return np.concatenate([_tags(engine, window) for window in windows])

    run.examples = run.make_examples(Examples, tags, predicted_tags)


def _train_with_folds(run: TrainingRun, tagger: Tagger, gold: np.ndarray) -> np.ndarray:
    """Returns the tags that each fold's tagger gives the sentences held out from it.

    The folds see no silver, because its teacher has seen those sentences.
    """
    engine, config, silver = run.engine, run.recipe.config, run.recipe.silver
    vocabulary, sentences = tagger.vocabulary, run.recipe.treebanks.train

    def features_of(chosen: list[Sentence]) -> np.ndarray:
        return engine.components.word_features(column(chosen, "forms"))

    features, lengths = features_of(sentences), lengths_of(sentences)
    score = functools.partial(_accuracy, engine, vocabulary, run.dev)
    metric = vocabulary.tagset.columns[0].upper()

    def training_for(num_words: int) -> LabelerTraining:
        return LabelerTraining(
            run, "tagger", tagger.network, config.tagger, num_words, vocabulary.vectors
        )

    def sequences(chosen: np.ndarray) -> Sequences:
        words = np.repeat(chosen, lengths)
        return Sequences(features[words], vocabulary.classes(gold[words]), lengths[chosen])

    def silver_sequences(chunk: list[Sentence]) -> Sequences:
        classes = vocabulary.classes(vocabulary.tagset.encode_silver(chunk))
        return Sequences(features_of(chunk), classes, lengths_of(chunk))

    training, tags = training_for(len(features)), gold.copy()
    if (num_folds := min(config.folds, len(sentences))) > 1:
        block = min(MAX_BLOCK, max(1, len(sentences) // (4 * num_folds)))
        folds = np.arange(len(sentences)) // block % num_folds
        for fold in range(num_folds):
            training.train(
                f"{FOLD_STAGE}{fold + 1}", Mixture(sequences(folds != fold)), score, metric
            )
            held_out = list(itertools.compress(sentences, folds == fold))
            tags[np.repeat(folds == fold, lengths)] = _tags(engine, held_out)
    mixture = Mixture(sequences(np.ones(len(sentences), bool)), silver, silver_sequences)
    if silver:
        training = training_for(round(len(features) * mixture.growth))
    training.train(STAGE, mixture, score, metric)
    return tags


def _tags(engine: Engine, sentences: Sequence[Sentence]) -> np.ndarray:
    return analyse(engine, column(sentences, "forms"), lengths_of(sentences)).tags


def _accuracy(engine: Engine, vocabulary: TaggerVocabulary, sentences: Sequence[Sentence]) -> float:
    """Scores the CRF's column, over the words whose gold tag the model knows."""
    first = vocabulary.columns[0]
    predicted, gold = (
        _tags(engine, sentences)[:, first],
        vocabulary.tagset.encode(sentences)[:, first],
    )
    return 100 * float((predicted == gold).sum() / max(1, (gold != UNKNOWN_ID).sum()))

"""Trains the tagger, and jackknifes the tags that the parser trains on (section 4.1)."""

from collections.abc import Sequence

import numpy as np

from parser.corpus.sentence import Sentence
from parser.corpus.tagset import Tagset, column, lengths_of
from parser.corpus.vocabulary import UNKNOWN
from parser.models.config import Config
from parser.pipeline.tagger import Tagger
from parser.training.data import Data
from parser.training.labeling import LabelerTraining, Sequences
from parser.training.loop import Trainer
from parser.training.silver import Mixture, Silver

STAGE = "tagger"
# Neighbouring sentences share rare words, so folds are dealt in runs, not one sentence at a time.
MAX_RUN = 100


def train_tagger(
    trainer: Trainer,
    config: Config,
    tagger: Tagger,
    tagset: Tagset,
    data: Data,
    silver: Silver | None,
) -> np.ndarray:
    """Gives `tagger` its weights, and returns the tags of the training words for the parser.

    The folds see no silver: its teacher has seen the held-out sentences.
    """
    sentences, inherited = data.train, tagger.weights
    forms, lengths = np.array(column(sentences, "forms"), object), lengths_of(sentences)
    features, gold = tagger.features(forms.tolist()), tagset.encode_gold(data.treebanks)
    training = LabelerTraining(tagger, config.tagger, len(forms), tagger.vectors)
    metric = tagset.columns[0].upper()

    def sequences(chosen: np.ndarray) -> Sequences:
        words = np.repeat(chosen, lengths)
        return Sequences(features[words], tagger.classes(gold[words]), lengths[chosen])

    def silver_sequences(piece: list[Sentence]) -> Sequences:
        classes = tagger.classes(tagset.encode_silver(piece))
        return Sequences(tagger.features(column(piece, "forms")), classes, lengths_of(piece))

    def fit(name: str, mixture: Mixture[Sequences]) -> None:
        stage = training.stage(name, mixture, lambda: accuracy(tagger, tagset, data.dev), metric)
        tagger.weights = trainer.run(stage, inherited)

    num_folds = min(config.folds, len(sentences))
    tags = gold.copy()
    if num_folds > 1:
        run = min(MAX_RUN, max(1, len(sentences) // (4 * num_folds)))
        folds = np.arange(len(sentences)) // run % num_folds
        for fold in range(num_folds):
            fit(f"jackknife{fold + 1}", Mixture(sequences(folds != fold)))
            held_out = np.repeat(folds == fold, lengths)
            tags[held_out] = tagger.analyse(forms[held_out].tolist(), lengths[folds == fold]).tags
    mixture = Mixture(sequences(np.ones(len(sentences), bool)), silver, silver_sequences)
    if silver:
        num_words = round(len(forms) * mixture.growth)
        training = LabelerTraining(tagger, config.tagger, num_words, tagger.vectors)
    fit(STAGE, mixture)
    return tags


def accuracy(tagger: Tagger, tagset: Tagset, sentences: Sequence[Sentence]) -> float:
    """Of the chain's column, over the words whose gold tag the model knows."""
    chain = tagger.columns[0]
    predicted = tagger.analyse(column(sentences, "forms"), lengths_of(sentences)).tags[:, chain]
    gold = tagset.encode(sentences)[:, chain]
    return 100 * float((predicted == gold).sum() / max(1, (gold != UNKNOWN).sum()))

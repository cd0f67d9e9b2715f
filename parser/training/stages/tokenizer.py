"""Trains the tokenizer's network."""

from collections.abc import Callable

import numpy as np

from parser.features.vector_table import VectorTable
from parser.jax_engine.engine import on_devices
from parser.pipeline.engine import Engine
from parser.text.tokenizer import (
    BOUNDARIES,
    Tokenizer,
)
from parser.training.data.gold_text import GoldText, gold_text, number_pairs, pair_kinds, with_text
from parser.training.data.mixture import Mixture
from parser.training.stages.labeler import LabelerTraining, Sequences
from parser.training.training_run import TrainingRun

STAGE, LEARNS = "tokenizer", ("tokenizer",)
PAIR_RUN_ATOMS = 2000


def train(run: TrainingRun) -> None:
    """Without text to learn from, a continued model keeps the tokenizer that it has."""
    engine, tokenizer = run.engine, run.engine.components.tokenizer
    if tokenizer is None or engine.tokenizer is None:
        return
    if not (sentences := with_text(run.recipe.treebanks.train)):
        engine.weights["tokenizer"] = on_devices(run.inherited["tokenizer"])
        return
    gold = gold_text(sentences)
    text = tokenizer.read(gold.text)
    boundaries = gold.at_atoms(text)
    _, pairs = number_pairs(tokenizer, text)
    runs = np.arange(len(pairs)) // PAIR_RUN_ATOMS
    features = tokenizer.features(text, pair_kinds(pairs, boundaries == 0, runs, leave_out=True))
    classes = np.searchsorted(BOUNDARIES, boundaries).astype(np.int32)
    sequences = Sequences(features, classes, np.diff(np.flatnonzero(text.is_last), prepend=-1))
    network, config = engine.tokenizer.network, run.recipe.config.tokenizer
    training = LabelerTraining(run, "tokenizer", network, config, len(features), VectorTable())
    dev = with_text(run.dev)
    score = _boundary_f1(engine, tokenizer, gold_text(dev)) if dev else None
    training.train(STAGE, Mixture(sequences), score, "boundary F1")


def _boundary_f1(engine: Engine, tokenizer: Tokenizer, gold: GoldText) -> Callable[[], float]:
    text = tokenizer.read(gold.text)
    wanted = gold.at_atoms(text)

    def score() -> float:
        found = tokenizer.boundaries(text, engine.boundary_logits)
        return 200 * float(
            ((found == wanted) & (found > 0)).sum() / np.count_nonzero([found, wanted])
        )

    return score

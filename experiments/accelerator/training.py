"""Trains a preset briefly, with the batches that a full treebank would get, and times it."""

import contextlib
import json
import logging
import signal
from pathlib import Path
from typing import Any

from parser.config.presets import NOMINAL_WORDS, accelerator_batch_scale, configure
from parser.devices import backend
from parser.training.data.huggingface import PretrainedEncoder
from parser.training.data.treebanks import Treebanks
from parser.training.fit import fit
from parser.training.loop import trainer
from parser.training.loop.interrupts import Stopped
from parser.training.loop.metrics_log import METRICS_FILE
from parser.training.recipe import Recipe

EPOCHS = 2  # the first compiles, and the last is timed
# Each epoch is one pass, and the folds would only repeat the tagger's stage.
BRIEF = {"folds": 0, "tokenizer.min_updates": 0, "tagger.min_updates": 0}
STOPPED_STAGE = "pretraining"


def recipe_for(
    preset: str, treebanks: Treebanks, encoder: PretrainedEncoder | None, *, resumes: bool
) -> Recipe:
    scale = accelerator_batch_scale(preset, NOMINAL_WORDS) if backend.is_accelerator() else 1
    config = configure(preset, BRIEF | {"batch_scale": scale}, EPOCHS)
    if resumes:  # which compiles again
        config = config.override({f"{STOPPED_STAGE}.max_epochs": EPOCHS + 1})
    return Recipe(preset, config, treebanks, encoder=encoder)


def train_until_stopped(recipe: Recipe, folder: Path) -> bool:
    """Sends this process SIGTERM after an epoch, as a scheduler would. Says whether it stopped."""

    def stop(record: logging.LogRecord) -> bool:
        if record.getMessage().startswith(f"{STOPPED_STAGE}: epoch 1/"):
            signal.raise_signal(signal.SIGTERM)
        return True

    with contextlib.ExitStack() as stack:
        stack.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, lambda *_: None)
        )
        stack.callback(trainer.logger.removeFilter, stop)
        trainer.logger.addFilter(stop)
        try:
            fit(recipe, folder, progress=False)
        except Stopped:
            return True
    return False


def epochs_in(folder: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, (folder / METRICS_FILE).read_text().splitlines()))


def words_per_second(folder: Path, num_words: int) -> dict[str, int]:
    """By stage, in its last epoch. That includes scoring dev."""
    return {row["stage"]: round(num_words / max(row["seconds"], 0.01)) for row in epochs_in(folder)}


def has_learned(folder: Path) -> bool:
    """Says whether the loss fell in each stage that starts from nothing."""
    epochs = epochs_in(folder)
    first, last = ({row["stage"]: row for row in rows} for rows in (epochs[::-1], epochs))
    refining = {"perceptron", "global"} if "pretraining" in first else set()
    return all(last[stage]["loss"] < first[stage]["loss"] for stage in first.keys() - refining)

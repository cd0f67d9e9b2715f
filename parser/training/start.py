"""Sets up a run: the untrained model, and what it inherits."""

import logging
from pathlib import Path

from parser.devices import hosts
from parser.jax_engine.engine import JaxEngine
from parser.training import run_folder
from parser.training.adapting.inheritance import inherited_weights
from parser.training.data.treebanks import MIN_DEV_WORDS, is_enough
from parser.training.initial_model import initial_components
from parser.training.loop.trainer import Trainer
from parser.training.privacy import Privacy
from parser.training.recipe import Recipe
from parser.training.training_run import TrainingRun

logger = logging.getLogger(__name__)


def start_run(
    recipe: Recipe, folder: Path, progress: bool, *, is_draft: bool = False
) -> TrainingRun:
    dev, base = recipe.treebanks.dev, recipe.base
    if not is_enough(dev) and not is_draft:
        cause = f"dev has fewer than {MIN_DEV_WORDS} words to score on"
        logger.warning("%s, so every stage runs all its epochs, and there are no scores", cause)
        dev = []
    components = run_folder.as_when_begun(initial_components(recipe), folder)
    inherited = recipe.encoder.weights if recipe.encoder else {}
    silver_forms = recipe.silver.forms if recipe.silver else {}
    return TrainingRun(
        recipe,
        dev,
        JaxEngine(components, {}),
        inherited_weights(recipe, components) if base else inherited,
        Privacy(recipe.treebanks.train, silver_forms, base.components if base else None),
        Trainer(folder, recipe.seed, progress and hosts.is_first(), has_dev=bool(dev)),
    )

"""Takes a `Recipe` through every step of the plan, from an empty folder to a saved model."""

import contextlib
import logging
from pathlib import Path
from typing import Any

import jax

from parser.base import locking
from parser.base.errors import plural
from parser.devices import backend, hosts, mesh
from parser.evaluation.scores import evaluate
from parser.jax_engine.engine import JaxEngine
from parser.loading import EngineChoice, load
from parser.pipeline import model_folder
from parser.pipeline.engine import AUTO, JAX
from parser.pipeline.model import Model
from parser.training import run_folder
from parser.training.continuing import inherited_weights
from parser.training.data.treebanks import MIN_DEV_WORDS, is_enough
from parser.training.initial_model import initial_components
from parser.training.loop.trainer import Trainer
from parser.training.plan import steps_for
from parser.training.privacy import Privacy
from parser.training.recipe import Recipe
from parser.training.training_run import TrainingRun

logger = logging.getLogger(__name__)

DEV_METRICS = ("UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS", "FullLAS")


def fit(recipe: Recipe, folder: Path, *, overwrite: bool = False, progress: bool = True) -> Model:
    """Trains, or resumes if `folder` holds a run of the same recipe."""
    backend.start()
    steps, info = steps_for(recipe.config), recipe.info()
    with contextlib.ExitStack() as stack, backend.matmul_precision(recipe.precision):

        def claim() -> bool:
            stack.enter_context(locking.exclusive(folder, *run_folder.TOP_FILES))
            return run_folder.claim(folder, recipe.config.settings(), info, overwrite)

        if hosts.on_first(claim):
            logger.info("%s: this model is already trained", folder)
            return load(folder)
        _announce(info, recipe)
        run = _start(recipe, folder, progress)
        begun = run.privacy.shareable(run.engine.components)
        hosts.on_first(lambda: run_folder.write_record(folder, begun, info, again=False))
        for step in steps:
            step.run(run)
        return _save(run, info)


def _announce(info: dict[str, Any], recipe: Recipe) -> None:
    sizes = plural(info["train_sentences"], "sentence"), plural(info["train_words"], "word")
    devices = plural(mesh.size(), f"{jax.default_backend()} device")
    logger.info("training %s on %s, %s, with %s", info["preset"], *sizes, devices)
    if (scale := recipe.config.batch_scale) > 1:
        logger.info("batches are %d times a CPU's; --set=batch_scale changes that", scale)
    if silver := recipe.silver:
        words = plural(info["silver"]["words"], "word")
        logger.info("and on %s of silver, %.1f for each gold word", words, silver.ratio)


def _start(recipe: Recipe, folder: Path, progress: bool) -> TrainingRun:
    dev, base = recipe.treebanks.dev, recipe.base
    if not is_enough(dev):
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
        inherited_weights(base, components) if base else inherited,
        Privacy(recipe.treebanks.train, silver_forms, base.components if base else None),
        Trainer(folder, recipe.seed, progress and hosts.is_first(), has_dev=bool(dev)),
    )


def _save(run: TrainingRun, begun: dict[str, Any]) -> Model:
    engine, folder, info = run.engine, run.trainer.folder, dict(begun)
    model = Model(engine, info, EngineChoice(JAX))
    scores = evaluate(run.dev, model.parse(run.dev)) if run.dev else {}
    info["dev_scores"] = {name: round(scores[name], 2) for name in DEV_METRICS if scores}
    info["stages"] = {name: stage.summary() for name, stage in run.trainer.progress.items()}
    hosts.on_first(lambda: model_folder.save(engine.components, engine.weights, info, folder))
    # The run's record gets the decoder and the calibration too, for a later `export`.
    hosts.on_first(lambda: run_folder.write_record(folder, engine.components, begun, again=True))
    summary = ", ".join(f"{name} {score:.2f}" for name, score in info["dev_scores"].items())
    logger.info("saved %s%s", folder, summary and f"; on dev, from gold words: {summary}")
    # It must parse as the saved one will. On JAX, it can keep the programs that it has compiled.
    if (choice := EngineChoice(AUTO)).name_for(engine.components.config, AUTO) == JAX:
        return Model(engine, info, choice)
    return Model(model_folder.encode(engine.components, engine.weights, info), info, choice)

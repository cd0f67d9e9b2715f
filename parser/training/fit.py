"""Takes a `Recipe` through every step of the plan, from an empty folder to a saved model."""

import contextlib
import logging
from pathlib import Path
from typing import Any

import jax

from parser.base import locking
from parser.base.errors import plural
from parser.corpus.sentence import Sentence
from parser.devices import backend, hosts, mesh
from parser.evaluation.scores import evaluate
from parser.loading import EngineChoice, load, model_of
from parser.pipeline import model_folder
from parser.pipeline.engine import AUTO, JAX
from parser.pipeline.model import Model
from parser.training import draft, run_folder
from parser.training.adapting.rehearsal import with_rehearsal
from parser.training.adapting.report import report
from parser.training.plan import steps_for
from parser.training.recipe import Recipe
from parser.training.start import start_run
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
        recipe, shares = draft.prepared(recipe, progress)
        run = start_run(with_rehearsal(recipe), folder, progress)
        run.shares = shares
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


def _save(run: TrainingRun, begun: dict[str, Any]) -> Model:
    engine, folder, info = run.engine, run.trainer.folder, dict(begun)
    model = Model(engine, info, EngineChoice(JAX))
    info["dev_scores"] = _dev_scores(model, run.dev)
    if (base := run.recipe.base) and run.shares:
        before = _dev_scores(model_of(base, JAX), run.dev)
        info["continued"] = {"dev_scores_before": before, "change_share": run.shares.parser}
    info["stages"] = {name: stage.summary() for name, stage in run.trainer.progress.items()}
    hosts.on_first(lambda: model_folder.save(engine.components, engine.weights, info, folder))
    # The run's record gets the decoder and the calibration too, for a later `export`.
    hosts.on_first(lambda: run_folder.write_record(folder, engine.components, begun, again=True))
    summary = ", ".join(f"{name} {score:.2f}" for name, score in info["dev_scores"].items())
    logger.info("saved %s%s", folder, summary and f"; on dev, from gold words: {summary}")
    if base and run.shares:
        report(run.shares, before, info["dev_scores"])
    # It must parse as the saved one will. On JAX, it can keep the programs that it has compiled.
    if (choice := EngineChoice(AUTO)).name_for(engine.components.config, AUTO) == JAX:
        return Model(engine, info, choice)
    return Model(model_folder.encode(engine.components, engine.weights, info), info, choice)


def _dev_scores(model: Model, dev: list[Sentence]) -> dict[str, float]:
    scores = evaluate(dev, model.parse(dev)) if dev else {}
    return {name: round(scores[name], 2) for name in DEV_METRICS if scores}

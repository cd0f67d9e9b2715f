"""A first, throwaway run. It completes partial trees, and can stand in for a missing dev set."""

import dataclasses
import logging
import tempfile
from pathlib import Path

from parser.base.errors import plural
from parser.config.presets import configure
from parser.corpus.sentence import Sentence
from parser.corpus.trees import is_partial
from parser.loading import EngineChoice, model_of
from parser.pipeline.engine import JAX
from parser.pipeline.model import Model
from parser.training.adapting import blending, completion
from parser.training.adapting.rehearsal import with_rehearsal
from parser.training.data.treebanks import Treebanks, is_enough
from parser.training.plan import steps_for
from parser.training.recipe import Recipe
from parser.training.stages import tokenizer
from parser.training.start import start_run
from parser.training.training_run import Shares, TrainingRun

logger = logging.getLogger(__name__)

HELD_OUT_EVERY = 4
DRAFT_PRESET = "fast"


def prepared(recipe: Recipe, progress: bool) -> tuple[Recipe, Shares | None]:
    """Returns the recipe with whole trees and, if dev cannot choose them, the shares to keep."""
    given, base = recipe.treebanks.train, recipe.base
    num_partial = sum(map(is_partial, given))
    lacks_dev = not (is_enough(recipe.treebanks.dev) or recipe.config.change_share)
    if num_partial:
        count = sum(head is not None for sentence in given for head in sentence.heads)
        sizes = plural(num_partial, "sentence"), plural(count, "head")
        logger.info("completing %s with partial annotation; the data gives %s", *sizes)
    shares = None
    if base and (num_partial or lacks_dev):
        whole = completion.completed(given, model_of(base)) if num_partial else given
        held_out = whole[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY] if lacks_dev else []
        if lacks_dev and not held_out:
            return _with_train(recipe, whole), Shares(0, 0, 0)
        rest = [s for n, s in enumerate(whole, 1) if n % HELD_OUT_EVERY or not lacks_dev]
        logger.info("a draft learns from %s first", plural(len(rest), "sentence"))
        run = _drafted(dataclasses.replace(recipe, treebanks=Treebanks([rest], [])), progress)
        run.shares = shares = blending.choose(run, held_out) if lacks_dev else None
        run.dev = recipe.treebanks.dev
        blending.blend(run)
    elif num_partial:
        logger.info("a draft of the preset %s learns from them first", DRAFT_PRESET)
        run = _drafted(_from_nothing(recipe), progress)
    if num_partial:
        draft = Model(run.engine, {}, EngineChoice(JAX))
        recipe = _with_train(recipe, completion.completed(given, draft))
    return recipe, shares


def _from_nothing(recipe: Recipe) -> Recipe:
    """Whole trees teach better than blind guesses, wherever they hold most of the heads."""
    given = recipe.treebanks.train
    whole = [sentence for sentence in given if not is_partial(sentence)]
    num_heads = sum(head is not None for sentence in given for head in sentence.heads)
    chosen = whole if 2 * sum(map(len, whole)) > num_heads else completion.completed_blindly(given)
    epochs, num_words = recipe.config.pretraining.max_epochs, sum(map(len, chosen))
    config = configure(DRAFT_PRESET, {}, epochs, num_words)
    return Recipe(DRAFT_PRESET, config, Treebanks([chosen], []), recipe.seed, recipe.precision)


def _drafted(recipe: Recipe, progress: bool) -> TrainingRun:
    """It is not kept: a resumed run makes the same draft again."""
    with tempfile.TemporaryDirectory() as folder:
        run = start_run(with_rehearsal(recipe), Path(folder), progress, is_draft=True)
        for step in steps_for(recipe.config):
            if step.stage and (recipe.base or step.stage != tokenizer.STAGE):
                step.run(run)
    return run


def _with_train(recipe: Recipe, sentences: list[Sentence]) -> Recipe:
    remaining = iter(sentences)
    files = [[next(remaining) for _ in file] for file in recipe.treebanks.files]
    return dataclasses.replace(recipe, treebanks=dataclasses.replace(recipe.treebanks, files=files))

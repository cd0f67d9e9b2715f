"""The one list of training's steps, in order. Training runs them, and `export` reads them."""

import re
from collections.abc import Callable
from typing import NamedTuple

import jax

from parser.base.errors import ArcbeamError
from parser.config.settings import Config
from parser.jax_engine.engine import PARSER_PARTS, JaxEngine, runner_for
from parser.pipeline.kinds import kind_of
from parser.pipeline.model_folder import halved
from parser.training.adapting import blending
from parser.training.stages import (
    calibration,
    global_beam,
    perceptron,
    pretrain_encoder,
    pretrain_network,
    tagger,
    tokenizer,
)
from parser.training.training_run import TrainingRun


class Step(NamedTuple):
    """A stage is a step that learns weights. Its name is a folder, and seeds its epochs."""

    name: str | None  # as `pipeline.kinds` lists it, or None if every kind takes this step
    run: Callable[[TrainingRun], None]
    stage: str = ""
    learns: tuple[str, ...] = ()
    is_wanted: Callable[[Config], bool] = lambda config: True


def _finalize(run: TrainingRun) -> None:
    """Withholds private words and rounds the weights, so that dev sees the model as it is saved."""
    components = run.privacy.shareable(run.engine.components)
    run.engine = JaxEngine(components, jax.tree.map(halved, run.engine.weights))


STEPS = (
    Step(None, tokenizer.train, tokenizer.STAGE, tokenizer.LEARNS),
    Step("tagger", tagger.train, tagger.STAGE, tagger.LEARNS),
    Step("network", pretrain_network.train, pretrain_network.STAGE, pretrain_network.LEARNS),
    Step("encoder", pretrain_encoder.train, pretrain_encoder.STAGE, pretrain_encoder.LEARNS),
    Step(
        "perceptron",
        perceptron.train_transitions,
        perceptron.STAGE,
        perceptron.LEARNS,
        perceptron.is_wanted,
    ),
    Step(
        "tree perceptron",
        perceptron.train_trees,
        perceptron.STAGE,
        perceptron.LEARNS,
        perceptron.is_wanted,
    ),
    Step("global", global_beam.train, global_beam.STAGE, global_beam.LEARNS, global_beam.is_wanted),
    Step(None, blending.blend),
    Step(None, calibration.choose_decoder),
    Step(None, _finalize),
    Step("calibration", calibration.calibrate),
)
# Matches the name of every folder that a stage can write.
STAGE_NAME = re.compile(
    "|".join([f"{tagger.FOLD_STAGE}[0-9]+", *(s.stage for s in STEPS if s.stage)])
)


def steps_for(config: Config) -> list[Step]:
    """Returns the steps that train this model, or rejects settings that cannot make one."""
    _, parser_type, names, _ = kind_of(config)
    runner_for(parser_type).action_kinds(config)  # checks the transition system
    steps = [step for step in STEPS if step.name in (None, *names) and step.is_wanted(config)]
    if not any(part in step.learns for step in steps for part in PARSER_PARTS):
        wanted = "structured.method=perceptron, and structured.max_epochs of 1 or more"
        raise ArcbeamError(f"a linear parser needs {wanted}")
    return steps

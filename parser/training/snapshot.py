"""`export`: makes a model from the checkpoints that a run has so far."""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from parser.base.errors import ArcbeamError
from parser.base.paths import PathLike
from parser.jax_engine.engine import PARSER_PARTS, JaxEngine
from parser.models.layers.word_vectors import TABLE
from parser.pipeline import model_folder, records
from parser.pipeline.components import Components
from parser.pipeline.model_names import CHECKPOINTS
from parser.training.loop.checkpoints import Checkpoints
from parser.training.plan import steps_for
from parser.training.privacy import without_any_address
from parser.training.run_folder import RUN_FILE, VECTORS_FILE


def export(run: PathLike, output: PathLike, *, overwrite: bool = False) -> dict[str, Any]:
    """Saves the best epoch so far of every stage as a model, and returns its `info`."""
    folder = Path(run) / CHECKPOINTS
    if not (folder / RUN_FILE).is_file():
        raise ArcbeamError(f"{run}: holds no checkpoints of `arcbeam train`")
    model_folder.check_target(Path(output), run, overwrite)
    record = records.read(folder / RUN_FILE)
    components = Components.from_description(without_any_address(record))
    if components.vectors:
        components.vectors.values = _recorded_vectors(folder / VECTORS_FILE)
    engine, stages = JaxEngine(components, {}), {}
    for step in (step for step in steps_for(components.config) if step.stage):
        progress, best = Checkpoints(folder / step.stage).best_so_far(engine.shapes(step.learns))
        if best:
            engine.weights |= best
            stages[step.stage] = progress.summary()
    needed = {"tokenizer": ["tokenizer"], "tagger": ["tagger"], "parser": list(PARSER_PARTS)}
    for name, parts in needed.items():
        if engine.weights.keys().isdisjoint(parts) and engine.shapes(parts):
            raise ArcbeamError(
                f"{run}: the {name} has no checkpoint yet; try after its first epoch"
            )
    info = record["info"] | {"stages": stages, "exported": True}
    model_folder.save(components, engine.weights, info, Path(output))
    return info


def _recorded_vectors(path: Path) -> np.ndarray:
    try:
        return safetensors.numpy.load(path.read_bytes())[TABLE]
    except (OSError, safetensors.SafetensorError) as error:
        raise ArcbeamError(f"{path}: the file is missing or damaged ({error})") from None

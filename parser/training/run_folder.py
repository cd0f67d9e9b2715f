"""The folder of a training run: whose it is, and the model that its checkpoints hold so far."""

import json
import re
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy

from parser.corpus.errors import ArcbeamError
from parser.corpus.files import make_folder, not_ours, replace_when_complete
from parser.corpus.source import PathLike
from parser.models.word_vectors import TABLE
from parser.pipeline import documents, folders, storage
from parser.pipeline.components import Components
from parser.training import global_training, metrics, perceptron, pretraining, tagging, tokenizing
from parser.training.checkpoints import Checkpoints
from parser.training.privacy import without_any_address

RUN_FILE, VECTORS_FILE = "run.json", "vectors.safetensors"
TOP_FILES = (folders.MODEL_FILE, folders.WEIGHTS_FILE, metrics.METRICS_FILE)
CHOICES = ("seed", "precision")
STAGE_NAME = re.compile("tokenizer|jackknife[0-9]+|tagger|pretraining|perceptron|global")
LEARNED_PARTS = {
    pretraining.STAGE: ("encoder", "network"),
    perceptron.STAGE: ("structured",),
    global_training.STAGE: ("encoder", "network", "structured"),
}


def recorded_info(folder: Path, overwrite: bool) -> dict[str, Any] | None:
    """That of the run which the same command would resume."""
    for path in () if overwrite else _records(folder):
        if documents.is_ours(path):
            return documents.read(path).get("info", {})
    return None


def _records(folder: Path) -> tuple[Path, Path]:
    """An overwritten model stays until its successor is saved, so the run has the first word."""
    return folder / folders.CHECKPOINTS / RUN_FILE, folder / folders.MODEL_FILE


def claim(folder: Path, settings: dict[str, Any], info: dict[str, Any], overwrite: bool) -> bool:
    """Makes sure that the folder is new or holds this very run. Says whether that has finished."""
    run_file, model_file = _records(folder)
    stages = _check_replaceable(folder)
    if overwrite:
        for stage in stages:
            stage.discard()
        metrics.discard(folder, STAGE_NAME)
        # Last, or a kill could leave some stages of the old run for the new one to adopt.
        if run_file.exists():
            run_file.with_name(VECTORS_FILE).unlink(missing_ok=True)
            run_file.unlink()
        return False
    found = [documents.read(path) for path in (run_file, model_file) if path.exists()]
    advice = "choose another folder, or pass --overwrite to start afresh"
    if found and (difference := _difference(found[0], settings, info)):
        raise ArcbeamError(f"{folder}: holds a run with {difference}; {advice}")
    if not found and (folder / folders.WEIGHTS_FILE).exists():
        raise ArcbeamError(f"{folder}: holds the weights of another model; {advice}")
    return model_file.exists() and not _difference(found[-1], settings, info)


def _check_replaceable(folder: Path) -> list[Checkpoints]:
    """Refuses a folder with a stranger's file where training writes. Returns our own stages."""
    run_file = _records(folder)[0]
    storage.check_replaceable(folder)
    metrics.check_replaceable(folder)
    documents.check_replaceable(run_file)
    paths = [path for path in run_file.parent.glob("*") if STAGE_NAME.fullmatch(path.name)]
    stages = [Checkpoints(path) for path in paths]
    if not run_file.exists():
        unrecorded = [path for path, stage in zip(paths, stages) if not stage.has_record()]
        if strangers := [*unrecorded, *run_file.parent.glob(VECTORS_FILE)]:
            raise not_ours(strangers[0])
    for stage in stages:
        stage.check_replaceable()
    return stages


def _difference(document: dict[str, Any], settings: dict[str, Any], info: dict[str, Any]) -> str:
    old_info, old_settings = document.get("info", {}), document.get("config", {})
    if old_info.get("data_sha256") != info["data_sha256"]:
        return "other training or dev data"
    if old_info.get("init_from") != info.get("init_from"):
        return "another --init_from"
    if old_info.get("encoder", {}).get("sha256") != info.get("encoder", {}).get("sha256"):
        return "another --encoder" if "encoder" in old_info else "another --preset"
    for name in ("vectors", "silver"):
        if old_info.get(name, {}).get("sha256") != info.get(name, {}).get("sha256"):
            return f"other --{name}" if name in old_info else f"no --{name}"
    if old_info.get("exported"):
        return "a model exported before its training ended"
    old = {name: old_info.get(name) for name in CHOICES} | old_settings
    new = {**{name: info[name] for name in CHOICES}, **json.loads(json.dumps(settings))}
    changes = (
        f"{name}={old.get(name)}, not {new[name]}" for name in new if old.get(name) != new[name]
    )
    return next(changes, "")


def as_when_begun(base: Components, folder: Path) -> Components:
    """A run of format version 1 continued the bundled models as they were, addresses and all."""
    path, description = _records(folder)[0], base.describe()
    if not path.exists() or (run := documents.read(path))["format_version"] > 1:
        return base
    for part in filter(description.get, ("tokenizer", "tagger")):
        description[part]["features"] = run[part]["features"][: len(description[part]["features"])]
    return base.redescribed(description)


def record(folder: Path, components: Components, info: dict[str, Any], *, again: bool) -> None:
    """Writes down the run, with all that `export` needs besides its checkpoints."""
    checkpoints = folder / folders.CHECKPOINTS
    make_folder(checkpoints)
    # First, since it says whose the other files are.
    if again or not (checkpoints / RUN_FILE).exists():
        documents.write(checkpoints / RUN_FILE, {"info": info, **components.describe()})
    if components.vectors:
        with replace_when_complete(checkpoints / VECTORS_FILE) as file:
            file.write(safetensors.numpy.save({TABLE: storage.compact(components.vectors.weights)}))


def export(run: PathLike, output: PathLike, *, overwrite: bool = False) -> dict[str, Any]:
    """Saves the best epoch so far of every stage as a model, and returns its `info`."""
    folder = Path(run) / folders.CHECKPOINTS
    if not (folder / RUN_FILE).is_file():
        raise ArcbeamError(f"{run}: holds no checkpoints of `arcbeam train`")
    if Path(output).resolve() == Path(run).resolve():
        raise ArcbeamError(f"{output}: is the run's own folder; export to another one")
    storage.check_replaceable(Path(output))
    names = folders.MODEL_FILE, folders.WEIGHTS_FILE
    if any(Path(output, name).exists() for name in names) and not overwrite:
        raise ArcbeamError(f"{output}: holds a model already; pass --overwrite to replace it")
    document = documents.read(folder / RUN_FILE)
    components, stages = Components.from_description(without_any_address(document)), {}

    def best(stage: str, like: Any) -> Any:
        checkpoints = Checkpoints(folder / stage)
        progress = checkpoints.progress()
        if not progress.epochs:
            return None
        stages[stage] = progress.summary()
        return checkpoints.restore(progress, "best", like)

    if components.vectors:
        components.vectors.weights = _recorded_vectors(folder / VECTORS_FILE)
    key = jax.random.key(0)
    labelers = {tokenizing.STAGE: components.tokenizer, tagging.STAGE: components.tagger}
    for stage, labeler in labelers.items():
        if labeler:
            labeler.weights = best(stage, jax.eval_shape(labeler.initial_weights, key))
    shapes = jax.eval_shape(components.initial_parser_weights, key)
    for stage, parts in LEARNED_PARTS.items():
        like = {name: shapes[name] for name in parts if name in shapes}
        components.set_parser_weights(best(stage, like) or {})
    for name, part in components.weighted_parts().items():
        if not jax.tree.leaves(part.weights):
            raise ArcbeamError(
                f"{run}: the {name} has no checkpoint yet; try after its first epoch"
            )
    info = document["info"] | {"stages": stages, "exported": True}
    storage.save(components, info, Path(output))
    return info


def _recorded_vectors(path: Path) -> np.ndarray:
    try:
        return safetensors.numpy.load(path.read_bytes())[TABLE]
    except (OSError, safetensors.SafetensorError) as error:
        raise ArcbeamError(f"{path}: the file is missing or damaged ({error})") from None

"""The folder of a training run: whose it is, and the model that its checkpoints hold so far."""

import json
import shutil
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy

from parser.corpus.errors import ArcbeamError
from parser.corpus.files import make_folder, replace_when_complete
from parser.corpus.source import PathLike
from parser.devices import backend
from parser.models.word_vectors import TABLE
from parser.pipeline import storage
from parser.pipeline.components import Components
from parser.training import global_training, metrics, perceptron, pretraining, tagging, tokenizing
from parser.training.checkpoints import Checkpoints

RUN_FILE, VECTORS_FILE = "run.json", "vectors.safetensors"
TOP_FILES = (storage.MODEL_FILE, storage.WEIGHTS_FILE, metrics.METRICS_FILE)
CHOICES = ("seed", "precision")
DISCARDED = ".discarded"
LEARNED_PARTS = {
    pretraining.STAGE: ("encoder", "network"),
    perceptron.STAGE: ("structured",),
    global_training.STAGE: ("encoder", "network", "structured"),
}


def is_for_accelerator(folder: Path, overwrite: bool) -> bool:
    """Whether a run's batches are sized for an accelerator. It keeps them wherever it resumes."""
    for path in (folder / storage.CHECKPOINTS / RUN_FILE, folder / storage.MODEL_FILE):
        if path.exists() and not overwrite:
            return bool(storage.read_document(path).get("info", {}).get("for_accelerator"))
    return backend.is_accelerator()


def claim(folder: Path, settings: dict[str, Any], info: dict[str, Any], overwrite: bool) -> bool:
    """Makes sure that the folder is new or holds this very run. Says whether that has finished."""
    model_file, run_file = folder / storage.MODEL_FILE, folder / storage.CHECKPOINTS / RUN_FILE
    discarded = folder / DISCARDED
    shutil.rmtree(discarded, ignore_errors=True)
    if overwrite and run_file.exists():
        shutil.rmtree(folder / metrics.TENSORBOARD, ignore_errors=True)
        # In one step, or a kill could leave some stages of the old run for the new one to adopt.
        run_file.parent.rename(discarded)
        shutil.rmtree(discarded)
    if overwrite:
        return False
    # An overwritten model stays until its successor is saved, so the run has the last word.
    documents = [storage.read_document(path) for path in (run_file, model_file) if path.exists()]
    if documents and (difference := _difference(documents[0], settings, info)):
        advice = "choose another folder, or pass --overwrite to start afresh"
        raise ArcbeamError(f"{folder}: holds a run with {difference}; {advice}")
    return model_file.exists() and not _difference(documents[-1], settings, info)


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


def record(folder: Path, components: Components, info: dict[str, Any]) -> None:
    """Writes down the run, with all that `export` needs besides its checkpoints."""
    checkpoints = folder / storage.CHECKPOINTS
    make_folder(checkpoints)
    if components.vectors:
        with replace_when_complete(checkpoints / VECTORS_FILE) as file:
            file.write(safetensors.numpy.save({TABLE: storage.compact(components.vectors.weights)}))
    storage.write_document(checkpoints / RUN_FILE, {"info": info, **components.describe()})


def export(run: PathLike, output: PathLike, *, overwrite: bool = False) -> dict[str, Any]:
    """Saves the best epoch so far of every stage as a model, and returns its `info`."""
    folder = Path(run) / storage.CHECKPOINTS
    if not (folder / RUN_FILE).is_file():
        raise ArcbeamError(f"{run}: holds no checkpoints of `arcbeam train`")
    if Path(output).resolve() == Path(run).resolve():
        raise ArcbeamError(f"{output}: is the run's own folder; export to another one")
    if (Path(output) / storage.MODEL_FILE).exists() and not overwrite:
        raise ArcbeamError(f"{output}: holds a model already; pass --overwrite to replace it")
    document = storage.read_document(folder / RUN_FILE)
    components, stages = Components.from_description(document), {}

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

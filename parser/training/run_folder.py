"""The folder of a training run, and the record by which a run knows it as its own."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.numpy

from parser.base import locking
from parser.base.errors import ArcbeamError
from parser.base.files import make_folder, not_ours, replace_when_complete
from parser.models.layers.word_vectors import TABLE
from parser.pipeline import model_folder, model_names, records
from parser.pipeline.components import Components
from parser.training.loop import metrics_log
from parser.training.loop.checkpoints import Checkpoints
from parser.training.plan import STAGE_NAME

RUN_FILE, VECTORS_FILE = "run.json", "vectors.safetensors"
TOP_FILES = (model_names.MODEL_FILE, model_names.WEIGHTS_FILE, metrics_log.METRICS_FILE)
CHOICES = ("seed", "precision")


class Begun(NamedTuple):
    """What a run chose for itself when it began, and keeps wherever it resumes."""

    checks_dev: bool  # a run of format version 1 did not
    settings: dict[str, Any]


def choices_when_begun(folder: Path) -> Begun | None:
    for path in filter(records.is_ours, _records(folder)):
        record = records.read(path)
        info, config = record.get("info", {}), record.get("config", {})
        is_old = record["format_version"] == 1
        names = records.ADDED_SETTINGS if is_old else ["batch_scale"]
        names = config if is_old and "init_from" in info else names  # it had other defaults
        return Begun(info.get("dev_checked", False), {n: config[n] for n in names if n in config})
    return None


def _records(folder: Path) -> tuple[Path, Path]:
    """Returns the run's record, then the model's, which may be of a run that was overwritten."""
    return folder / model_names.CHECKPOINTS / RUN_FILE, folder / model_names.MODEL_FILE


def claim(folder: Path, settings: dict[str, Any], info: dict[str, Any], overwrite: bool) -> bool:
    """Makes sure that the folder is new or holds this very run. Says whether that has finished."""
    run_file, model_file = _records(folder)
    stages = check_replaceable(folder)
    if overwrite:
        for stage in stages:
            stage.discard()
        metrics_log.discard(folder, STAGE_NAME)
        # Last, or a kill could leave some stages of the old run for the new one to adopt.
        if run_file.exists():
            run_file.with_name(VECTORS_FILE).unlink(missing_ok=True)
            run_file.unlink()
        return False
    found = [records.read(path) for path in (run_file, model_file) if path.exists()]
    advice = "choose another folder, or pass --overwrite to start afresh"
    if found and (difference := _difference(found[0], settings, info)):
        raise ArcbeamError(f"{folder}: holds a run with {difference}; {advice}")
    if not found and (folder / model_names.WEIGHTS_FILE).exists():
        raise ArcbeamError(f"{folder}: holds the weights of another model; {advice}")
    return model_file.exists() and not _difference(found[-1], settings, info)


def make_way(folder: Path) -> None:
    """Removes the run and the model that the folder holds."""
    with locking.exclusive(folder, *TOP_FILES):
        claim(folder, {}, {}, overwrite=True)
        for name in (model_names.WEIGHTS_FILE, model_names.MODEL_FILE):
            (folder / name).unlink(missing_ok=True)


def check_replaceable(folder: Path) -> list[Checkpoints]:
    """Refuses a folder with a stranger's file where training writes. Returns our own stages."""
    run_file = _records(folder)[0]
    model_folder.check_replaceable(folder)
    metrics_log.check_replaceable(folder)
    records.check_replaceable(run_file)
    paths = [path for path in run_file.parent.glob("*") if STAGE_NAME.fullmatch(path.name)]
    stages = [Checkpoints(path) for path in paths]
    if not run_file.exists():
        unrecorded = [path for path, stage in zip(paths, stages) if not stage.has_record()]
        if strangers := [*unrecorded, *run_file.parent.glob(VECTORS_FILE)]:
            raise not_ours(strangers[0])
    for stage in stages:
        stage.check_replaceable()
    return stages


def _difference(record: dict[str, Any], settings: dict[str, Any], info: dict[str, Any]) -> str:
    old_info, old_settings = record.get("info", {}), record.get("config", {})
    if old_info.get("data_sha256") != info["data_sha256"]:
        return "other training or dev data"
    if old_info.get("init_from") != info.get("init_from"):
        return "another --init_from"
    if old_info.get("encoder", {}).get("sha256") != info.get("encoder", {}).get("sha256"):
        return "another --encoder" if "encoder" in old_info else "another --preset"
    for name in ("vectors", "silver", "text", "lexicon"):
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


def as_when_begun(components: Components, folder: Path) -> Components:
    """Restores the vocabularies of a run of format version 1, which were counted in another way."""
    path = _records(folder)[0]
    if not path.exists() or (run := records.read(path))["format_version"] > 1:
        return components
    return components.redescribed(run | {"trained_on": components.trained_on})


def write_record(
    folder: Path, components: Components, info: dict[str, Any], *, again: bool
) -> None:
    """Writes down the run, with all that `export` needs besides its checkpoints."""
    checkpoints = folder / model_names.CHECKPOINTS
    make_folder(checkpoints)
    # First, since it says whose the other files are.
    if again or not (checkpoints / RUN_FILE).exists():
        records.write(checkpoints / RUN_FILE, {"info": info, **components.describe()})
    if components.vectors:
        with replace_when_complete(checkpoints / VECTORS_FILE) as file:
            file.write(
                safetensors.numpy.save({TABLE: model_folder.halved(components.vectors.values)})
            )

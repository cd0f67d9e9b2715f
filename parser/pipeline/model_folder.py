"""Reads and writes a model folder: weights in safetensors, then `model.json`, written last."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from parser.base.errors import ArcbeamError
from parser.base.extras import import_extra
from parser.base.files import make_folder, not_ours, replace_when_complete
from parser.base.paths import PathLike
from parser.config.settings import Config
from parser.formats.ud.names import LANGUAGES
from parser.pipeline import compact, records
from parser.pipeline.components import PARTS, Components
from parser.pipeline.model_names import BUNDLED, MODEL_FILE, WEIGHTS_FILE, bundled, find
from parser.pipeline.weight_bounds import check_bounds
from parser.text.common_words import CommonWords

# Nested dictionaries of arrays, by part: tokenizer, tagger or encoder, network, structured.
Weights = dict[str, Any]

# Where each part's arrays are in the file.
PREFIXES = {
    "tokenizer": "tokenizer",
    "tagger": "tagger",
    "encoder": "tagger",
    "network": "parser/network",
    "structured": "parser/structured",
}
VECTORS = "vectors"
# In the header of a file of weights, so that it is known as ours even without its `model.json`.
MARK = {"format": records.FORMAT}


class Files(NamedTuple):
    """The content of a model folder."""

    description: bytes
    weights: bytes


class SavedModel(NamedTuple):
    """A model as plain arrays and vocabularies. An engine makes it parse."""

    components: Components
    weights: Weights  # NumPy arrays, in the precision of the file
    info: dict[str, Any]  # the provenance and the dev scores
    path: Path  # of `model.json`, for messages
    checksum: str  # of `model.json`, which holds the next
    weights_checksum: str
    is_unedited: bool  # if not, the engine must check the weights' shapes


def read(name_or_folder: PathLike) -> SavedModel:
    folder = find(name_or_folder)
    return decode(read_files(folder), folder)


def read_files(folder: Path) -> Files:
    return Files(*(records.read_bytes(folder / name) for name in (MODEL_FILE, WEIGHTS_FILE)))


def read_config(name_or_folder: PathLike) -> Config:
    """Returns the settings without reading the weights."""
    record = records.read(path := find(name_or_folder) / MODEL_FILE)
    with reporting_damage(path):
        return Config().override(record["config"])


@functools.cache
def bundled_languages() -> dict[str, CommonWords]:
    """Returns the common words of each bundled model that is named after its language."""
    codes = [name for name in bundled() if name in LANGUAGES]
    described = {code: records.read(BUNDLED / code / MODEL_FILE)["common_words"] for code in codes}
    return {code: CommonWords(**words) for code, words in described.items() if words}


def save(components: Components, weights: Weights, info: dict[str, Any], folder: Path) -> None:
    write(encode(components, weights, info), folder)


def write(files: Files, folder: Path) -> None:
    check_replaceable(folder)
    make_folder(folder)
    for name, data in ((WEIGHTS_FILE, files.weights), (MODEL_FILE, files.description)):
        with replace_when_complete(folder / name) as file:
            file.write(data)


def encode(
    components: Components, weights: Weights, info: dict[str, Any], *, is_compact: bool = False
) -> Files:
    """A compact model keeps its vocabularies among the weights, where they can be compressed."""
    arrays = {name: halved(array) for name, array in named_arrays(components, weights).items()}
    described = components.describe()
    if is_compact:
        arrays = compact.encode(arrays, {part: described.pop(part) for part in PARTS})
    data = safetensors.numpy.save(arrays, MARK)
    checksum = {"weights_sha256": hashlib.sha256(data).hexdigest()}
    return Files(records.encode({"info": info, **checksum, **described}), data)


def decode(files: Files, folder: Path = Path()) -> SavedModel:
    """`folder` is for messages."""
    path = folder / MODEL_FILE
    record = records.decode(files.description, path)
    if hashlib.sha256(files.weights).hexdigest() != record.get("weights_sha256"):
        cause = "the file is truncated or damaged, or from another model"
        raise ArcbeamError(f"{folder / WEIGHTS_FILE}: {cause}")
    with reporting_damage(path):
        arrays = safetensors.numpy.load(files.weights)
        if compact.DESCRIPTION in arrays:
            arrays, parts = compact.decode(arrays)
            record |= parts
    if isinstance(tagger := record.get("tagger"), dict) and "pretrained" in tagger:
        import_extra("tokenizers", "transformer")  # or its absence would be reported as damage
    with reporting_damage(path):
        check_bounds(record, arrays)
        components = Components.from_description(record)
        if components.vectors:
            components.vectors.values = arrays.pop(VECTORS)
        weights = _nested(arrays)
        weights |= weights.pop("parser")
        if components.tagger:
            weights[components.tagger.PART] = weights.pop("tagger")
        return SavedModel(
            components,
            weights,
            record["info"],
            path,
            checksum=hashlib.sha256(files.description).hexdigest(),
            weights_checksum=record["weights_sha256"],
            is_unedited=records.is_unedited(files.description),
        )


@contextlib.contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    """Turns the errors that a malformed description can cause into a message about its file."""
    try:
        yield
    except ArcbeamError as error:
        raise ArcbeamError(f"{path}: the file is damaged ({error})") from None
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        safetensors.SafetensorError,
    ) as error:
        raise ArcbeamError(f"{path}: the file is damaged ({error!r})") from None


def shape_mismatch(name: str, described: tuple | None, found: tuple | None) -> ArcbeamError:
    return ArcbeamError(f"it gives {name} the shape {described}, the weights {found}")


def named_arrays(components: Components, weights: Weights) -> dict[str, Any]:
    """Returns every array of the model under its name in the file."""

    def flat(name: str, tree: Any) -> Iterator[tuple[str, Any]]:
        if not isinstance(tree, dict):
            yield name, tree
            return
        for key, branch in tree.items():
            yield from flat(f"{name}/{key}", branch)

    # A part that no model has keeps its name, so that the check of shapes sees it.
    prefixes = PREFIXES | {part: part for part in weights if part not in PREFIXES}
    parts = (flat(prefix, weights[part]) for part, prefix in prefixes.items() if part in weights)
    arrays = dict(chain.from_iterable(parts))
    return arrays | ({VECTORS: components.vectors.values} if components.vectors else {})


def _nested(arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for name, array in arrays.items():
        *path, last = name.split("/")
        functools.reduce(lambda tree, key: tree.setdefault(key, {}), path, nested)[last] = array
    return nested


def checksum(name_or_folder: PathLike) -> str:
    """Returns `SavedModel.checksum` without reading the weights."""
    return hashlib.sha256(records.read_bytes(find(name_or_folder) / MODEL_FILE)).hexdigest()


def check_target(folder: Path, source: PathLike, overwrite: bool) -> None:
    """Rejects a folder into which a model that is made from `source` must not be exported."""
    if folder.resolve() == Path(source).resolve():
        raise ArcbeamError(f"{folder}: is the source's own folder; export to another one")
    check_replaceable(folder)
    if any((folder / name).exists() for name in (MODEL_FILE, WEIGHTS_FILE)) and not overwrite:
        raise ArcbeamError(f"{folder}: holds a model already; pass --overwrite to replace it")


def check_replaceable(folder: Path) -> None:
    """Rejects a folder in which another program wrote a file that a model needs."""
    records.check_replaceable(folder / MODEL_FILE)
    if os.path.lexists(path := folder / WEIGHTS_FILE) and not _are_our_weights(path):
        raise not_ours(path)


def _are_our_weights(path: Path) -> bool:
    if f'"format":"{records.FORMAT}"'.encode() in records.read_bytes(path, 100):
        return True
    # Format version 1 has no mark.
    if not (description := path.with_name(MODEL_FILE)).exists():
        return False
    checksum = hashlib.sha256(records.read_bytes(path)).hexdigest()
    return checksum.encode() in records.read_bytes(description)


def halved(array: Any) -> np.ndarray:
    """Returns the array in half precision if its values fit that."""
    array = np.asarray(array)
    return array.astype(np.float16) if np.abs(array).max(initial=0) < 60_000 else array

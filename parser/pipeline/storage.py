"""The model folder: weights in safetensors, then `model.json`, written last."""

import hashlib
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from flax.traverse_util import flatten_dict, unflatten_dict

from parser.corpus.errors import ArcbeamError, import_extra
from parser.corpus.files import make_folder, not_ours, replace_when_complete
from parser.corpus.source import PathLike
from parser.devices import mesh
from parser.pipeline import documents, weight_shapes
from parser.pipeline.components import Components
from parser.pipeline.folders import MODEL_FILE, WEIGHTS_FILE, find

# In the header of a file of weights, by which it is known even without its `model.json`.
MARK = {"format": documents.FORMAT}


class Files(NamedTuple):
    """The content of a model folder."""

    description: bytes
    weights: bytes


def encode(components: Components, info: dict[str, Any]) -> Files:
    """`info` holds the provenance and the dev scores."""
    weights = {name: part.weights for name, part in components.weighted_parts().items()}
    arrays = {name: compact(array) for name, array in flatten_dict(weights, sep="/").items()}
    data = safetensors.numpy.save(arrays, MARK)
    checksum = {"weights_sha256": hashlib.sha256(data).hexdigest()}
    return Files(documents.encode({"info": info, **checksum, **components.describe()}), data)


def decode(files: Files, folder: Path = Path()) -> tuple[Components, dict[str, Any]]:
    """`folder` is for messages."""
    document = documents.decode(files.description, folder / MODEL_FILE)
    if hashlib.sha256(files.weights).hexdigest() != document.get("weights_sha256"):
        cause = "the file is truncated or damaged, or from another model"
        raise ArcbeamError(f"{folder / WEIGHTS_FILE}: {cause}")
    if isinstance(tagger := document.get("tagger"), dict) and "pretrained" in tagger:
        import_extra("tokenizers", "transformer")  # or its absence would pass for damage
    mesh.check_not_forked()
    try:
        arrays = safetensors.numpy.load(files.weights)
        weight_shapes.check_bounds(document, arrays)
        components = Components.from_description(document)
        # Tracing the networks would add most of a second to every start.
        if not documents.is_unedited(files.description):
            weight_shapes.check_exactly(components, arrays)
        floats = {name: array.astype(np.float32) for name, array in arrays.items()}
        weights = mesh.replicate(unflatten_dict(floats, sep="/"))
        for name, part in components.weighted_parts().items():
            part.weights = weights[name]
        components.name_programs(hashlib.sha256(files.description).hexdigest())
        return components, document["info"]
    except (
        *(ArcbeamError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError),
        safetensors.SafetensorError,
    ) as error:
        cause = str(error) if isinstance(error, ArcbeamError) else repr(error)
        raise ArcbeamError(f"{folder / MODEL_FILE}: the file is damaged ({cause})") from None


def save(components: Components, info: dict[str, Any], folder: Path) -> None:
    files = encode(components, info)
    check_replaceable(folder)
    make_folder(folder)
    for name, data in ((WEIGHTS_FILE, files.weights), (MODEL_FILE, files.description)):
        with replace_when_complete(folder / name) as file:
            file.write(data)


def load(name_or_folder: PathLike) -> tuple[Components, dict[str, Any]]:
    folder = find(name_or_folder)
    contents = (documents.read_bytes(folder / name) for name in (MODEL_FILE, WEIGHTS_FILE))
    return decode(Files(*contents), folder)


def check_replaceable(folder: Path) -> None:
    """Refuses a folder in which a model's file has another author."""
    documents.check_replaceable(folder / MODEL_FILE)
    if os.path.lexists(path := folder / WEIGHTS_FILE) and not _are_our_weights(path):
        raise not_ours(path)


def _are_our_weights(path: Path) -> bool:
    if f'"format":"{documents.FORMAT}"'.encode() in documents.read_bytes(path, 100):
        return True
    # Format version 1 has no mark.
    if not (description := path.with_name(MODEL_FILE)).exists():
        return False
    checksum = hashlib.sha256(documents.read_bytes(path)).hexdigest()
    return checksum.encode() in documents.read_bytes(description)


def weights_checksum(name_or_folder: PathLike) -> str:
    return documents.read(find(name_or_folder) / MODEL_FILE)["weights_sha256"]


def compact(array: Any) -> np.ndarray:
    """Half precision, which halves the file, wherever the values fit it."""
    array = np.asarray(array)
    return array.astype(np.float16) if np.abs(array).max(initial=0) < 60_000 else array

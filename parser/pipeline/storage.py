"""The model folder: weights in safetensors, then `model.json`, written last."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from flax.traverse_util import flatten_dict, unflatten_dict

import parser
from parser.corpus.errors import ArcbeamError, import_extra
from parser.corpus.files import make_folder, replace_when_complete
from parser.corpus.source import PathLike
from parser.devices import mesh
from parser.pipeline.components import Components

FORMAT = "arcbeam"
FORMAT_VERSION = 1
MODEL_FILE, WEIGHTS_FILE, CHECKPOINTS = "model.json", "weights.safetensors", "checkpoints"
BUNDLED = Path(__file__).parents[1] / "pretrained"


def save(components: Components, info: dict[str, Any], folder: Path) -> None:
    """`info` holds the provenance and the dev scores."""
    make_folder(folder)
    weights = {name: part.weights for name, part in components.weighted_parts().items()}
    arrays = {name: compact(array) for name, array in flatten_dict(weights, sep="/").items()}
    data = safetensors.numpy.save(arrays)
    with replace_when_complete(folder / WEIGHTS_FILE) as file:
        file.write(data)
    checksum = {"weights_sha256": hashlib.sha256(data).hexdigest()}
    write_document(folder / MODEL_FILE, {"info": info, **checksum, **components.describe()})


def load(name_or_folder: PathLike) -> tuple[Components, dict[str, Any]]:
    folder = find(name_or_folder)
    document = read_document(folder / MODEL_FILE)
    path = folder / WEIGHTS_FILE
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ArcbeamError(f"{path}: cannot be read: {error.strerror}") from None
    if hashlib.sha256(data).hexdigest() != document.get("weights_sha256"):
        raise ArcbeamError(f"{path}: the file is truncated or damaged, or from another model")
    arrays = {name: a.astype(np.float32) for name, a in safetensors.numpy.load(data).items()}
    weights = mesh.replicate(unflatten_dict(arrays, sep="/"))
    if isinstance(tagger := document.get("tagger"), dict) and "pretrained" in tagger:
        import_extra("tokenizers", "transformer")  # or its absence would pass for damage
    try:
        components = Components.from_description(document)
        for name, part in components.weighted_parts().items():
            part.weights = weights[name]
        components.name_programs(hashlib.sha256((folder / MODEL_FILE).read_bytes()).hexdigest())
        return components, document["info"]
    except (ArcbeamError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise ArcbeamError(f"{folder / MODEL_FILE}: the file is damaged ({error!r})") from None


def weights_checksum(name_or_folder: PathLike) -> str:
    return read_document(find(name_or_folder) / MODEL_FILE)["weights_sha256"]


def compact(array: Any) -> np.ndarray:
    """Half precision, which halves the file, wherever the values fit it."""
    array = np.asarray(array)
    return array.astype(np.float16) if np.abs(array).max(initial=0) < 60_000 else array


def find(name_or_folder: PathLike) -> Path:
    """A folder that holds a model, else a bundled model of that name."""
    folder, bundled = (
        Path(name_or_folder),
        sorted(p.parent.name for p in BUNDLED.glob("*/model.json")),
    )
    if (folder / MODEL_FILE).is_file():
        return folder
    if (folder / CHECKPOINTS).is_dir():
        advice = "run the same train command to finish it, or `arcbeam export` to use it as it is"
        raise ArcbeamError(f"{folder}: training has not finished; {advice}")
    if name_or_folder in bundled:
        return BUNDLED / folder
    if folder.exists():
        raise ArcbeamError(f"{folder}: not a model folder: it holds no {MODEL_FILE}")
    raise ArcbeamError(
        f"{folder}: no such model folder; the bundled models are: {', '.join(bundled)}"
    )


def write_document(path: Path, fields: dict[str, Any]) -> None:
    """Writes versioned JSON, one top-level field a line."""
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "arcbeam": parser.__version__}
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in (header | fields).items()
    )
    with replace_when_complete(path) as file:
        file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode(errors="replace"))


def read_document(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise ArcbeamError(f"{path}: cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise ArcbeamError(f"{path}: the file is truncated or damaged ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ArcbeamError(f"{path}: this file was not written by arcbeam")
    if (version := document.get("format_version")) != FORMAT_VERSION:
        known = f"arcbeam {parser.__version__} reads format version {FORMAT_VERSION}"
        raise ArcbeamError(f"{path}: format version {version} needs a newer arcbeam; {known}")
    return document

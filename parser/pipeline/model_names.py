"""Finds a model by its name: a folder of the user's, or a bundled model."""

import json
import shlex
from pathlib import Path
from typing import Any

from parser.base.errors import ArcbeamError
from parser.base.paths import PathLike
from parser.formats.ud.names import LANGUAGES, USUAL_TREEBANKS, language_code

MODEL_FILE, WEIGHTS_FILE, CHECKPOINTS = "model.json", "weights.safetensors", "checkpoints"
BUNDLED = Path(__file__).parents[1] / "pretrained"
SCORES = BUNDLED / "scores.json"


class Bundled(str):
    """The name of a bundled model, which a folder of the same name does not replace."""


DEFAULT_MODEL = Bundled("en")


def find(name_or_folder: PathLike) -> Path:
    """Returns the folder if it holds a model, or else that of the bundled model of this name."""
    folder = Path(name_or_folder)
    if isinstance(name_or_folder, Bundled):
        return BUNDLED / folder
    if (folder / MODEL_FILE).is_file():
        return folder
    if (folder / CHECKPOINTS).is_dir():
        advice = "run the same train command to finish it, or `arcbeam export` to use it as it is"
        raise ArcbeamError(f"{folder}: training has not finished; {advice}")
    if name_or_folder in bundled():
        return BUNDLED / folder
    if folder.exists():
        raise ArcbeamError(f"{folder}: not a model folder: it holds no {MODEL_FILE}")
    problem = f"{folder}: no such model folder; the bundled models are: {', '.join(bundled())}"
    raise ArcbeamError(problem + _next_step(str(name_or_folder)))


def bundled() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{MODEL_FILE}"))


def bundled_scores() -> dict[str, dict[str, Any]]:
    """Returns each bundled model's treebank, and its scores on that one's test set as raw text."""
    return dict(sorted(json.loads(SCORES.read_bytes()).items()))


def _next_step(name: str) -> str:
    """Returns advice for a name that stands for a language."""
    if (code := language_code(name)) not in USUAL_TREEBANKS:
        return ""
    language = LANGUAGES[code].replace("_", " ")
    if code in bundled():
        return f". The one for {language} is {code}"
    flags = f"--treebank={USUAL_TREEBANKS[code]} --text=TEXT --model={shlex.quote(name)}"
    return f". With plain {language} text in TEXT, this builds it: arcbeam distill {flags}"


def pinned(name_or_folder: PathLike) -> PathLike:
    """Returns a name for the model that also works in another directory or on another machine."""
    folder = find(name_or_folder)
    return Bundled(folder.name) if folder.parent == BUNDLED else folder.absolute()


def files_of(name_or_folder: PathLike | None) -> list[PathLike]:
    """Returns the files that loading the model reads."""
    if name_or_folder is None:
        return []
    folder = find(name_or_folder)
    return [folder / MODEL_FILE, folder / WEIGHTS_FILE]

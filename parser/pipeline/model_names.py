"""Finds a model by its name: a folder of the user's, or a bundled model."""

from pathlib import Path

from parser.base.errors import ArcbeamError
from parser.base.paths import PathLike

MODEL_FILE, WEIGHTS_FILE, CHECKPOINTS = "model.json", "weights.safetensors", "checkpoints"
BUNDLED = Path(__file__).parents[1] / "pretrained"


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
    bundled = sorted(path.parent.name for path in BUNDLED.glob(f"*/{MODEL_FILE}"))
    if name_or_folder in bundled:
        return BUNDLED / folder
    if folder.exists():
        raise ArcbeamError(f"{folder}: not a model folder: it holds no {MODEL_FILE}")
    raise ArcbeamError(
        f"{folder}: no such model folder; the bundled models are: {', '.join(bundled)}"
    )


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

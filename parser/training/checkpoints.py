"""The orbax checkpoints of one training stage: a numbered folder for the last finished epoch."""

import dataclasses
import json
import logging
import shutil
from pathlib import Path
from typing import Any

import jax
import numpy as np

from parser.corpus.errors import ArcbeamError
from parser.corpus.writers import replace_when_complete

PROGRESS_FILE = "progress.json"


@dataclasses.dataclass(frozen=True)
class Progress:
    scores: tuple[float, ...] = ()  # on dev, after each epoch
    seconds: float = 0.0
    finished: bool = False

    @property
    def epochs(self) -> int:
        return len(self.scores)

    @property
    def best_epoch(self) -> int:
        """The last of equally good epochs: a small dev set often cannot tell them apart."""
        return max(range(self.epochs), key=lambda epoch: (self.scores[epoch], epoch)) + 1

    def summary(self) -> dict[str, Any]:
        scores = [round(score, 2) for score in self.scores]
        return {"best_epoch": self.best_epoch, "dev_scores": scores, "seconds": round(self.seconds)}


class Checkpoints:
    """`progress.json` is replaced after a checkpoint is complete, and names the one to trust."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()

    def progress(self) -> Progress:
        path = self.folder / PROGRESS_FILE
        if not path.exists():
            return Progress()
        try:
            fields = json.loads(path.read_text(encoding="utf-8"))
            return Progress(tuple(fields["scores"]), fields["seconds"], fields["finished"])
        except (ValueError, KeyError, TypeError) as error:
            raise self._damaged(error) from None

    def save(self, progress: Progress, trees: dict[str, Any]) -> None:
        """Saves named pytrees as lists of host arrays, which open on any number of devices."""
        step = self.folder / str(progress.epochs)
        try:
            shutil.rmtree(step, ignore_errors=True)
            for name, tree in trees.items():
                leaves = [np.asarray(leaf) for leaf in jax.tree.leaves(tree)]
                _checkpointer().save(step / name, leaves)
        except (OSError, ValueError) as error:
            raise ArcbeamError(f"{step}: the checkpoint cannot be written: {error}") from None
        with replace_when_complete(self.folder / PROGRESS_FILE) as file:
            file.write(json.dumps(dataclasses.asdict(progress)).encode())
        # The previous epoch stays while training goes on, since an export may be reading it.
        oldest_kept = progress.epochs - (not progress.finished)
        for old in self.folder.iterdir():
            if old.name.isdigit() and int(old.name) < oldest_kept:
                shutil.rmtree(old)

    def restore(self, progress: Progress, name: str, like: Any) -> Any:
        """A pytree with the structure and shapes of `like`."""
        expected, structure = jax.tree.flatten(like)
        try:
            leaves = _checkpointer().restore(self.folder / str(progress.epochs) / name)
        except Exception as error:  # orbax and tensorstore raise many types
            raise self._damaged(error) from None
        if [np.shape(leaf) for leaf in leaves] != [leaf.shape for leaf in expected]:
            raise self._damaged("its arrays have other shapes than the model's")
        return jax.device_put(jax.tree.unflatten(structure, leaves))

    def _damaged(self, cause: object) -> ArcbeamError:
        reason = str(cause).partition("\n")[0][:200]
        advice = "delete this folder to train its stage again"
        return ArcbeamError(f"{self.folder}: the checkpoint is damaged ({reason}); {advice}")


def _checkpointer() -> Any:
    # Importing orbax takes a second and installs a root logging handler, which is not ours to add.
    root = logging.getLogger()
    handlers = root.handlers[:]
    import orbax.checkpoint as ocp

    root.handlers[:] = handlers
    return ocp.PyTreeCheckpointer()

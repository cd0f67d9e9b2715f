"""The orbax checkpoints of one training stage, and the record of how far it has come."""

import dataclasses
import json
import logging
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from parser.base.errors import ArcbeamError
from parser.base.files import not_ours, remove_if_empty, replace_when_complete
from parser.devices import hosts, mesh

PROGRESS_FILE = "progress.json"
PROBE_BYTES = 1 << 18
CHECKPOINT_NAME = re.compile(r"[0-9]+(\+[0-9]+)?")
# What a checkpoint holds. Orbax adds a suffix to a tree that it is still writing.
TREE_NAME = re.compile(r"(best|state)(\.orbax-checkpoint-tmp.*)?")


class Epoch(NamedTuple):
    updates: int = 0
    total_loss: float = 0.0
    seconds: float = 0.0
    score: float | None = None  # on dev, if there is any, once the epoch has ended

    @property
    def loss(self) -> float:
        return self.total_loss / max(1, self.updates)


@dataclasses.dataclass(frozen=True)
class Progress:
    history: tuple[Epoch, ...] = ()
    current: Epoch = Epoch()  # noqa: RUF009
    finished: bool = False

    @property
    def epochs(self) -> int:
        return len(self.history)

    @property
    def scores(self) -> list[float]:
        return [epoch.score for epoch in self.history if epoch.score is not None]

    @property
    def seconds(self) -> float:
        return sum(epoch.seconds for epoch in (*self.history, self.current))

    @property
    def best_epoch(self) -> int:
        """The last of equally good epochs: a small dev set often cannot tell them apart."""
        if len(self.scores) < self.epochs:
            return self.epochs
        return max(range(self.epochs), key=lambda epoch: (self.scores[epoch], epoch)) + 1

    @property
    def name(self) -> str:
        """The name of its checkpoint: `3` after three epochs, `3+120` after 120 more updates."""
        return f"{self.epochs}+{self.current.updates}".removesuffix("+0")

    def summary(self) -> dict[str, Any]:
        scores = [round(score, 2) for score in self.scores]
        epochs = {"epochs": self.epochs, "best_epoch": self.best_epoch}
        return epochs | {"dev_scores": scores, "seconds": round(self.seconds)}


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
            history = tuple(Epoch(**epoch) for epoch in fields["history"])
            return Progress(history, Epoch(**fields["current"]), fields["finished"])
        except (ValueError, KeyError, TypeError) as error:
            raise self._damaged(error) from None

    def has_record(self) -> bool:
        try:
            return self.progress() != Progress()
        except (ArcbeamError, OSError):
            return False

    def check_replaceable(self) -> None:
        for step in self._steps():
            if not step.is_dir() or not all(TREE_NAME.fullmatch(p.name) for p in step.iterdir()):
                raise not_ours(step)

    def discard(self) -> None:
        (self.folder / PROGRESS_FILE).unlink(missing_ok=True)
        for step in self._steps():
            shutil.rmtree(step)
        remove_if_empty(self.folder)

    def _steps(self) -> list[Path]:
        return [path for path in self.folder.glob("*") if CHECKPOINT_NAME.fullmatch(path.name)]

    def save(self, progress: Progress, trees: dict[str, Any]) -> None:
        """Saves named pytrees as lists of host arrays, which open on any number of devices."""
        arrays = {name: jax.device_get(jax.tree.leaves(tree)) for name, tree in trees.items()}
        hosts.on_first(lambda: self._write(progress, arrays))

    def _write(self, progress: Progress, arrays: dict[str, list[np.ndarray]]) -> None:
        previous, step = self.progress(), self.folder / progress.name
        shutil.rmtree(step, ignore_errors=True)
        try:
            _check_room(self.folder, sum(leaf.nbytes for leaf in jax.tree.leaves(arrays)))
            for name, leaves in arrays.items():
                if leaves:
                    _checkpointer().save(step / name, leaves)
        except (OSError, ValueError) as error:
            shutil.rmtree(step, ignore_errors=True)
            reason = getattr(error, "strerror", None) or _reason(error)
            cause = f"the checkpoint cannot be written ({reason})"
            advice = "the last one is intact, and the same command resumes from it"
            raise ArcbeamError(f"{step}: {cause}; {advice}") from None
        fields = {"history": [epoch._asdict() for epoch in progress.history]}
        rest = {"current": progress.current._asdict(), "finished": progress.finished}
        with replace_when_complete(self.folder / PROGRESS_FILE) as file:
            file.write(json.dumps(fields | rest).encode())
        # The previous one stays while training goes on, since an export may be reading it.
        kept = {progress.name} if progress.finished else {progress.name, previous.name}
        for old in self._steps():
            if old.name not in kept:
                shutil.rmtree(old)

    def restore(self, progress: Progress, name: str, like: Any) -> Any:
        """Returns a pytree with the structure and shapes of `like`."""
        expected, structure = jax.tree.flatten(like)
        try:
            leaves = _checkpointer().restore(self.folder / progress.name / name)
        except Exception as error:  # orbax and tensorstore raise many types
            raise self._damaged(error) from None
        if [np.shape(leaf) for leaf in leaves] != [leaf.shape for leaf in expected]:
            raise self._damaged("its arrays have other shapes than the model's")
        return mesh.replicate(jax.tree.unflatten(structure, leaves))

    def best_so_far(self, like: Any) -> tuple[Progress, Any]:
        """Returns the best epoch's weights, or None. The stage may be training meanwhile."""
        while (progress := self.progress()).epochs:
            try:
                return progress, self.restore(progress, "best", like)
            except ArcbeamError:
                if self.progress() == progress:
                    raise
                # Training has replaced the checkpoint while we were reading it.
        return progress, None

    def _damaged(self, cause: object) -> ArcbeamError:
        advice = "delete this folder to train its stage again"
        return ArcbeamError(
            f"{self.folder}: the checkpoint is damaged ({_reason(cause)}); {advice}"
        )


def _check_room(folder: Path, num_bytes: int) -> None:
    """Tests for disk space. When orbax meets a full disk itself, it prints tracebacks."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as file:
        file.writelines([bytes(PROBE_BYTES)] * (num_bytes // PROBE_BYTES + 2))


def _reason(cause: object) -> str:
    return str(cause).partition("\n")[0][:200]


def _checkpointer() -> Any:
    # Importing orbax takes a second and installs a root logging handler, which is not ours to add.
    root = logging.getLogger()
    handlers = root.handlers[:]
    import orbax.checkpoint as ocp

    root.handlers[:] = handlers
    # Each process acts alone, so orbax must not wait for the others.
    me = jax.process_index()
    alone = {"multiprocessing_options": ocp.options.MultiprocessingOptions(me, {me})}
    return ocp.Checkpointer(ocp.PyTreeCheckpointHandler(**alone), **alone)

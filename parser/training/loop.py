"""The one training loop: epochs, early stopping on dev, checkpoints and progress bars."""

import dataclasses
import logging
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from tqdm import tqdm

from parser.corpus.errors import ArcbeamError
from parser.training.checkpoints import Checkpoints, Progress

logger = logging.getLogger(__name__)

STEPS_IN_FLIGHT = 20

LazyBatch = Callable[[], Any]
Batches = Callable[[np.random.Generator, int], Iterable[LazyBatch]]  # of an epoch, counted from 1


class Learner(Protocol):
    """A way of updating weights: by gradients, or by the perceptron rule."""

    LOSS: str

    def init(self, weights: Any) -> Any: ...

    def step(self, state: Any, batch: Any) -> tuple[Any, jax.Array]:
        """The next state and the batch's loss. The old state may be overwritten."""

    def weights(self, state: Any) -> Any:
        """The averaged weights: those that a model gets."""


class Stage(NamedTuple):
    name: str
    learner: Learner
    initial_weights: Callable[[jax.Array], Any]
    batches: Batches
    updates: int  # in an epoch, roughly
    score: Callable[[Any], float]  # of weights, on dev
    metric: str
    max_epochs: int
    patience: int


def inherit(fresh: Any, old: Any) -> Any:
    """Vocabularies grow at their ends, so each old array is a corner of the fresh one."""
    if old is None:
        return fresh
    if isinstance(fresh, dict):
        return {name: inherit(part, old.get(name)) for name, part in fresh.items()}
    corner = tuple(map(slice, map(min, fresh.shape, old.shape)))
    return fresh.at[corner].set(old[corner])


@dataclasses.dataclass
class Trainer:
    """Runs stages. An epoch's randomness depends on seed, stage and epoch, so resuming is exact."""

    folder: Path
    seed: int
    show_progress: bool = True
    progress: dict[str, Progress] = dataclasses.field(default_factory=dict)

    def run(self, stage: Stage, inherited: Any = None) -> Any:
        """The weights of the best epoch. Training starts from `inherited`, as far as that goes."""
        checkpoints = Checkpoints(self.folder / stage.name)
        progress = checkpoints.progress()
        key = jax.random.key(self._rng(stage, 0).integers(2**31))
        shapes = jax.eval_shape(stage.initial_weights, key)
        best = checkpoints.restore(progress, "best", shapes) if progress.epochs else None
        if progress.finished:
            logger.info("%s: already trained", stage.name)
        elif progress.epochs:
            logger.info("%s: resuming after epoch %d", stage.name, progress.epochs)
            state = checkpoints.restore(
                progress, "state", jax.eval_shape(stage.learner.init, shapes)
            )
        else:
            state = jax.jit(
                lambda key, old: stage.learner.init(inherit(stage.initial_weights(key), old))
            )(key, inherited)
        while not progress.finished:
            start, epoch = time.monotonic(), progress.epochs + 1
            state, loss = self._train_epoch(stage, state, progress)
            weights = jax.tree.map(jnp.copy, stage.learner.weights(state))
            scores = (*progress.scores, stage.score(weights))
            seconds = time.monotonic() - start
            progress = Progress(scores, progress.seconds + seconds)
            best = weights if progress.best_epoch == epoch else best
            if epoch >= stage.max_epochs or epoch - progress.best_epoch >= stage.patience:
                progress = dataclasses.replace(progress, finished=True)
            checkpoints.save(
                progress, {"best": best} | ({} if progress.finished else {"state": state})
            )
            logger.info(
                "%s: epoch %d/%d, %s %.4f, dev %s %.2f (best %.2f), %.0f s, at most %s left",
                *(stage.name, epoch, stage.max_epochs, stage.learner.LOSS, loss, stage.metric),
                *(scores[-1], max(scores), seconds),
                tqdm.format_interval(
                    0 if progress.finished else seconds * (stage.max_epochs - epoch)
                ),
            )
        self.progress[stage.name] = progress
        return best

    def _train_epoch(self, stage: Stage, state: Any, progress: Progress) -> tuple[Any, float]:
        epoch = progress.epochs + 1
        batches = tqdm(
            stage.batches(self._rng(stage, epoch), epoch),
            total=stage.updates,
            desc=f"{stage.name} {epoch}/{stage.max_epochs}",
            postfix={f"dev {stage.metric}": f"{progress.scores[-1]:.2f}"}
            if progress.epochs
            else None,
            unit="batch",
            leave=False,
            disable=None if self.show_progress else True,  # None: only on a terminal
        )
        losses = []
        with batches:
            for number, make_batch in enumerate(batches, 1):
                state, loss = stage.learner.step(state, make_batch())
                losses.append(loss)
                if number % STEPS_IN_FLIGHT == 0 and not np.isfinite(loss):
                    break
        mean_loss = float(np.mean(jax.device_get(losses)))
        if not np.isfinite(mean_loss):
            advice = "train again with a lower learning rate; the last checkpoint is intact"
            raise ArcbeamError(f"{stage.name}: the loss is not finite in epoch {epoch}; {advice}")
        return state, mean_loss

    def _rng(self, stage: Stage, epoch: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(stage.name.encode()), epoch])

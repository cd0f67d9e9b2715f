"""The one training loop: epochs, early stopping on dev, checkpoints and progress bars."""

import dataclasses
import itertools
import logging
import math
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import jax
import numpy as np
from tqdm import tqdm

from parser.base.errors import ArcbeamError, plural
from parser.devices import hosts, mesh
from parser.pipeline.model_names import CHECKPOINTS
from parser.training.loop.checkpoints import Checkpoints, Epoch, Progress
from parser.training.loop.interrupts import Interrupts, Request, Stopped
from parser.training.loop.metrics_log import Metrics
from parser.training.loop.warm_start import inherit

logger = logging.getLogger(__name__)

STEPS_IN_FLIGHT = 20
LOG_EVERY_SECONDS = 120  # where there is no terminal to show a bar

LazyBatch = Callable[[], Any]
Batches = Callable[[np.random.Generator, int], Iterable[LazyBatch]]  # of an epoch, counted from 1


class Learner(Protocol):
    """A way of updating weights: by gradients, or by the perceptron rule."""

    LOSS: str

    def init(self, weights: Any) -> Any: ...

    def step(self, state: Any, batch: Any) -> tuple[Any, jax.Array]:
        """Returns the next state and the batch's loss. The old state may be overwritten."""

    def weights(self, state: Any) -> Any:
        """Returns the averaged weights: those that a model gets."""


class Stage(NamedTuple):
    name: str
    learner: Learner
    initial_weights: Callable[[jax.Array], Any]
    batches: Batches
    updates: int  # in an epoch, roughly
    score: Callable[[Any], float] | None  # of weights, on dev; without, the last epoch counts
    metric: str
    max_epochs: int
    patience: int


class Trainer:
    """Runs stages. An epoch's randomness depends on seed, stage and epoch, so resuming is exact."""

    def __init__(
        self, folder: Path, seed: int, show_progress: bool = True, has_dev: bool = True
    ) -> None:
        self.folder, self.seed, self.show_progress = folder, seed, show_progress
        self.has_dev = has_dev
        self.progress: dict[str, Progress] = {}
        self._metrics = Metrics(folder)

    def run(self, stage: Stage, inherited: Mapping[str, Any]) -> Any:
        """Returns the weights of the best epoch. Training starts from any `inherited` ones."""
        checkpoints = Checkpoints(self.folder / CHECKPOINTS / stage.name)
        progress = checkpoints.progress()
        shapes = jax.eval_shape(stage.initial_weights, jax.random.key(0))
        best = checkpoints.restore(progress, "best", shapes) if progress.epochs else None
        if progress.finished:
            logger.info("%s: already trained", stage.name)
        else:
            with Interrupts() as interrupts:
                state = self._start(stage, checkpoints, progress, shapes, inherited)
                best, progress = self._train(stage, checkpoints, interrupts, progress, state, best)
        self._record(stage, progress)
        return best

    def _start(
        self,
        stage: Stage,
        checkpoints: Checkpoints,
        progress: Progress,
        shapes: Any,
        inherited: Any,
    ) -> Any:
        if progress != Progress():
            updates = progress.current.updates
            more = f" and {plural(updates, 'update')}" if updates else ""
            logger.info("%s: resuming after epoch %d%s", stage.name, progress.epochs, more)
            return checkpoints.restore(
                progress, "state", jax.eval_shape(stage.learner.init, shapes)
            )

        def init(seed: jax.Array, old: Any) -> Any:
            return stage.learner.init(inherit(stage.initial_weights(jax.random.key(seed)), old))

        old = {part: inherited[part] for part in shapes if part in inherited}
        return mesh.jit(init)(np.int32(self._rng(stage, 0).integers(2**31)), old)

    def _train(
        self,
        stage: Stage,
        checkpoints: Checkpoints,
        interrupts: Interrupts,
        progress: Progress,
        state: Any,
        best: Any,
    ) -> tuple[Any, Progress]:
        def save(progress: Progress, state: Any) -> None:
            if not all(np.isfinite(leaf).all() for leaf in jax.device_get(jax.tree.leaves(state))):
                raise _diverged(stage, "a weight")
            checkpoints.save(
                progress, {"best": best, "state": None if progress.finished else state}
            )
            interrupts.saved()

        current_weights = mesh.jit(stage.learner.weights)
        while not progress.finished:
            state, epoch = self._train_epoch(stage, state, progress, interrupts, save)
            start, weights = time.monotonic(), current_weights(state)
            score = stage.score(weights) if stage.score and self.has_dev else None
            epoch = epoch._replace(score=score, seconds=epoch.seconds + time.monotonic() - start)
            progress = Progress((*progress.history, epoch))
            since_best = progress.epochs - progress.best_epoch
            best = best if since_best else weights
            if progress.epochs >= stage.max_epochs or since_best >= stage.patience:
                progress = dataclasses.replace(progress, finished=True)
            save(progress, state)
            self._record(stage, progress)
            _log_epoch(stage, progress)
            if interrupts.poll() == Request.STOP:
                raise Stopped
        return best, progress

    def _train_epoch(
        self,
        stage: Stage,
        state: Any,
        progress: Progress,
        interrupts: Interrupts,
        save: Callable[[Progress, Any], None],
    ) -> tuple[Any, Epoch]:
        number, epoch = progress.epochs + 1, progress.current
        start = time.monotonic() - epoch.seconds
        batches = itertools.islice(
            stage.batches(self._rng(stage, number), number), epoch.updates, None
        )
        bar = tqdm(
            desc=f"{stage.name} {number}/{stage.max_epochs}",
            postfix=f"dev {stage.metric} {progress.scores[-1]:.2f}" if progress.scores else None,
            initial=epoch.updates,
            total=stage.updates,
            unit="batch",
            leave=False,
            disable=None if self.show_progress else True,  # None: only on a terminal
        )
        logged = time.monotonic()
        with bar:
            while True:
                losses = []
                for make_batch in itertools.islice(batches, STEPS_IN_FLIGHT):
                    state, loss = stage.learner.step(state, make_batch())
                    losses.append(loss)
                if not losses:
                    return state, epoch
                total_loss = epoch.total_loss + sum(map(float, jax.device_get(losses)))
                if not math.isfinite(total_loss):
                    raise _diverged(stage, "the loss")
                epoch = Epoch(epoch.updates + len(losses), total_loss, time.monotonic() - start)
                bar.update(len(losses))
                if bar.disable and time.monotonic() > logged + LOG_EVERY_SECONDS:
                    logged, done = time.monotonic(), min(100 * epoch.updates // stage.updates, 99)
                    logger.info(
                        "%s: epoch %d/%d, %d%% done", stage.name, number, stage.max_epochs, done
                    )
                if request := interrupts.poll():
                    save(dataclasses.replace(progress, current=epoch), state)
                if request == Request.STOP:
                    logger.info(
                        "%s: saved in epoch %d; the same command resumes", stage.name, number
                    )
                    raise Stopped

    def _record(self, stage: Stage, progress: Progress) -> None:
        self.progress[stage.name] = progress
        hosts.on_first(lambda: self._metrics.write(stage.name, stage.metric, progress))

    def _rng(self, stage: Stage, epoch: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(stage.name.encode()), epoch])


def _diverged(stage: Stage, what: str) -> ArcbeamError:
    advice = "the last good checkpoint is intact; train again with a lower learning rate"
    return ArcbeamError(f"{stage.name}: {what} is not finite; {advice}")


def _log_epoch(stage: Stage, progress: Progress) -> None:
    epoch = progress.history[-1]
    epochs_left = 0 if progress.finished else stage.max_epochs - progress.epochs
    on_dev = ""
    if epoch.score is not None:
        on_dev = f", dev {stage.metric} {epoch.score:.2f} (best {max(progress.scores):.2f})"
    logger.info(
        "%s: epoch %d/%d, %s %.4f%s, %.0f s, at most %s left",
        stage.name,
        progress.epochs,
        stage.max_epochs,
        stage.learner.LOSS,
        epoch.loss,
        on_dev,
        epoch.seconds,
        tqdm.format_interval(epoch.seconds * epochs_left),
    )

"""The `arcbeam` command with an accident: python -m tests.support.child EVENT ARGUMENTS...

EVENT is ACTION:STAGE:MOMENT. The process acts on itself, so the moment is the same on every run.
"""

import functools
import gc
import os
import resource
import shutil
import signal
import sys

import jax
import psutil

from parser.base.gc_tuning import ALLOCATIONS_PER_COLLECTION
from parser.cli.main import main
from parser.pipeline import model_folder
from parser.training.loop import checkpoints, trainer
from parser.training.unlabeled import silver_filter


def fill_the_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


def copy_the_run():
    if jax.process_index() == 0:
        shutil.copytree("run", "copy")


def list_sockets_and_stop():
    for connection in psutil.Process().net_connections("inet"):
        print("socket on", connection.laddr.ip, file=sys.stderr)
    os.kill(os.getpid(), signal.SIGTERM)


ACTIONS = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "term": lambda: os.kill(os.getpid(), signal.SIGTERM),
    "list": list_sockets_and_stop,
    "fill": fill_the_disk,
    "copy": copy_the_run,
}


def before(owner, name, hook):
    original = getattr(owner, name)

    def hooked(*arguments, **options):
        hook(*arguments)
        return original(*arguments, **options)

    setattr(owner, name, hooked)


def arrange(action, stage, moment):
    """`update` is in the second epoch, `commit` between its checkpoint and the record of that."""

    def on_epoch(_trainer, current, state, progress, *_):
        if (current.name, progress.epochs) == (stage, 1):
            before(current.learner, "step", lambda *_: act())

    def on_write(path, *_):
        if path.parent.name == stage and (
            (moment == "commit" and path.exists()) or moment == "first"
        ):
            act()

    act = functools.cache(action)
    if moment == "update":
        before(trainer.Trainer, "_train_epoch", on_epoch)
    elif moment == "shard":  # once one is saved
        before(silver_filter.Selection, "accept", lambda *_: act())
    elif moment == "end":
        before(
            model_folder, "replace_when_complete", lambda path: path.name == "model.json" and act()
        )
    else:
        before(checkpoints, "replace_when_complete", on_write)


if __name__ == "__main__":
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    if sys.argv[1]:
        name, *when = sys.argv[1].split(":")
        arrange(ACTIONS[name], *when)
    sys.exit(main(sys.argv[2:]))

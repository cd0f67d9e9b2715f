"""Builds the steps that have no result yet, and what they need. A rerun goes on where it ended."""

import contextlib
import os
import queue
from collections.abc import Iterable
from concurrent import futures
from pathlib import Path

from absl import flags, logging

from experiments import common
from experiments.reproduce.steps import Step, Workspace

TREEBANKS = flags.DEFINE_string("treebanks", None, "Holds en_ewt/ and the other treebanks.")
TEXTS = flags.DEFINE_string("texts", None, "Holds the unlabeled text, tokenised, as *.txt[.gz].")
RUNS = flags.DEFINE_string("runs", "runs", "Where models, parses and checkpoints go.")
WORKERS = flags.DEFINE_integer("workers", 1, "Steps at a time, on cores of their own.", 1)


def workspace(results: Path = common.RESULTS) -> Workspace:
    if not (TREEBANKS.value and TEXTS.value):
        raise SystemExit("name the data with --treebanks and --texts")
    return Workspace(Path(TREEBANKS.value), Path(TEXTS.value), Path(RUNS.value), results)


def plan(goals: Iterable[Step], workspace: Workspace) -> list[Step]:
    """The goals, each after those of its needs that have left no output."""
    steps: dict[Step, None] = {}

    def add(step: Step) -> None:
        for need in filter(None, step.needs()):
            if need not in steps and not need.output(workspace).exists():
                add(need)
        steps[step] = None

    for goal in goals:
        add(goal)
    return list(steps)


def unmeasured(steps: Iterable[Step], workspace: Workspace) -> list[Step]:
    return [step for step in steps if not step.result(workspace).exists()]


def build(goals: Iterable[Step], workspace: Workspace, workers: int = 1) -> None:
    """A free worker takes the first step that waits for no other."""
    workspace.runs.mkdir(parents=True, exist_ok=True)
    waiting, running = plan(goals, workspace), dict[futures.Future, Step]()
    numbers = queue.SimpleQueue[int]()
    for number in range(workers):
        numbers.put(number)
    with futures.ThreadPoolExecutor(
        workers, initializer=lambda: _pin(numbers.get(), workers)
    ) as pool:
        while waiting or running:
            unfinished = {*waiting, *running.values()}
            ready = [step for step in waiting if unfinished.isdisjoint(step.needs())]
            for step in ready[: workers - len(running)]:
                waiting.remove(step)
                logging.info("starting %s; %d more to come", step.name, len(waiting))
                running[pool.submit(step.build, workspace)] = step
            for done in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                del running[done]
                done.result()


def _pin(number: int, workers: int) -> None:
    """On Linux this binds the calling thread, and the processes that it starts."""
    with contextlib.suppress(AttributeError):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores[number % len(cores) :: workers])

"""Chooses where the shards of a task are worked on."""

import functools
from collections.abc import Container, Generator

from parser.base.errors import ArcbeamError
from parser.jobs.processes import in_workers
from parser.jobs.task import Executor, Task


def choose_executor(address: str | None, workers: int | None) -> Executor:
    if workers is not None and workers < 1:
        raise ArcbeamError(f"workers must be at least 1, not {workers}")
    if address is not None:
        from parser.jobs.on_ray import on_ray

        return functools.partial(on_ray, address, workers)
    return in_process if workers is None else functools.partial(in_workers, workers)


def in_process(task: Task, finished: Container[int]) -> Generator[tuple[int, bytes], None, None]:
    work = None
    for number, shard in enumerate(task.shards()):
        if number not in finished:
            work = work or task.worker()
            yield number, work(shard)

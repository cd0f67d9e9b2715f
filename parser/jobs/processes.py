"""Runs a sharded task in processes on this machine. Threads would share one Python core."""

import contextlib
import itertools
import logging
import os
import pickle
import queue
import subprocess
import sys
from collections.abc import Container, Generator, Iterable, Iterator
from typing import IO, Any, Self

from parser.base import gc_tuning, threads
from parser.base.errors import ArcbeamError
from parser.base.pauses import between_pauses, without_pauses
from parser.jobs.task import Task

# XLA sizes its thread pools by PJRT_NPROC.
ONE_CORE = {"JAX_PLATFORMS": "cpu", "PJRT_NPROC": "1", "OMP_NUM_THREADS": "1"}


def in_workers(
    count: int, task: Task, finished: Container[int]
) -> Generator[tuple[int, bytes], None, None]:
    numbers = itertools.count()

    def work_through(shards: Iterator[Any]) -> Iterator[tuple[int, bytes]]:
        numbered = ((next(numbers), shard) for shard in shards)
        return workers.map(pair for pair in numbered if pair[0] not in finished)

    with Workers(task, count) as workers:
        yield from without_pauses(between_pauses(work_through, task.shards()))


class Workers:
    """Each reads pickles from a pipe until it closes, so none outlives a parent that is killed.

    `multiprocessing` would run the caller's main module again in each, and leave them behind.
    """

    def __init__(self, task: Task, count: int) -> None:
        self._task, self._count = task, count
        self._idle = queue.SimpleQueue[subprocess.Popen[bytes]]()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            for _ in range(self._count):
                self._idle.put(stack.enter_context(_started(self._task)))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def map(self, shards: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, bytes]]:
        """Works on numbered shards, and yields the results in order."""
        return threads.ordered_map(self._work, shards, self._count, ahead=self._count)

    def _work(self, numbered: tuple[int, Any]) -> tuple[int, bytes]:
        request, process = pickle.dumps(numbered[1]), self._idle.get()
        assert process.stdin and process.stdout
        try:
            _send(request, process.stdin)
            answer = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            cause = f"a worker ended with status {process.wait()}"
            raise ArcbeamError(f"{cause}; if memory ran out, use fewer --workers") from None
        finally:
            self._idle.put(process)
        if isinstance(answer, ArcbeamError):
            raise answer
        return numbered[0], answer


@contextlib.contextmanager
def _started(task: Task) -> Iterator[subprocess.Popen[bytes]]:
    # -P keeps a `parser.py` of the user's off the path. Ctrl-C does not reach a new session.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | ONE_CORE | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    try:
        _send(pickle.dumps(task), process.stdin)
        yield process
    finally:
        process.kill()
        process.wait()
        process.stdout.close()
        with contextlib.suppress(BrokenPipeError):
            process.stdin.close()


def _send(pickled: bytes, pipe: IO[bytes]) -> None:
    pipe.write(pickled)
    pipe.flush()


def _serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    task, work = pickle.load(requests), None
    while True:
        shard = pickle.load(requests)
        try:
            work = work or gc_tuning.load_for_good(task.worker)
            answer: bytes | ArcbeamError = work(shard)
        except ArcbeamError as error:
            answer = error
        _send(pickle.dumps(answer), answers)


def main() -> None:
    logging.disable(logging.WARNING)  # the parent gives the same warnings
    parent_is_gone = EOFError, BrokenPipeError, pickle.UnpicklingError
    with (
        contextlib.suppress(*parent_is_gone),
        os.fdopen(os.dup(sys.stdout.fileno()), "wb") as answers,
    ):
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not join them
        _serve(sys.stdin.buffer, answers)


if __name__ == "__main__":
    main()

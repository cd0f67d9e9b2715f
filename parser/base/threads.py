"""Runs work in threads. A small product divides badly, so each core gets a whole batch."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Python reads and writes on one core, and cannot feed more than these.
MAX_THREADS = 8


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def count() -> int:
    """Returns how many threads to parse with. Ray and many clusters set OMP_NUM_THREADS."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(
        1, min(available_cores(), int(limit) if limit.isdecimal() else MAX_THREADS, MAX_THREADS)
    )


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], num_threads: int, ahead: int = 1
) -> Iterator[Result]:
    """Like `map`, in threads: results and errors come in the order of the items.

    It takes `ahead` more items than it has threads, so that no thread waits for input.
    """
    if num_threads == 1:
        yield from map(function, items)
        return
    pool, remaining, pending = ThreadPoolExecutor(num_threads), iter(items), deque[Future]()
    try:
        while True:
            try:
                pending.append(pool.submit(function, next(remaining)))
            except StopIteration:
                break
            except Exception as error:
                pending.append(Future())
                pending[-1].set_exception(error)
                break
            while pending and (len(pending) >= num_threads + ahead or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)

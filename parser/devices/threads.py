"""Keeps cores busy. XLA shares a small product out badly, so each core gets a whole batch."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import jax

Item = TypeVar("Item")
Result = TypeVar("Result")

# Python reads and writes on one core, and cannot feed more than these.
MAX_THREADS = 8


def count() -> int:
    """The cores that this process may use. Ray and many clusters say so in OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(limit) if limit.isdecimal() else MAX_THREADS, MAX_THREADS))


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], num_threads: int, ahead: int = 1
) -> Iterator[Result]:
    """Like `map`, down to where an error surfaces. It reads `ahead` of its threads."""
    if num_threads == 1:
        yield from map(function, items)
        return
    precision = jax.default_matmul_precision.value  # each thread has its own

    def call(item: Item) -> Result:
        with jax.default_matmul_precision(precision):
            return function(item)

    pool, remaining, pending = ThreadPoolExecutor(num_threads), iter(items), deque[Future]()
    try:
        while True:
            try:
                pending.append(pool.submit(call, next(remaining)))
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

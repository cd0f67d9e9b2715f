"""Runs jobs off the event loop: the small ones in batches, and the large ones one by one."""

import asyncio
import logging
import traceback
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

from parser.integrations.server import limits, work
from parser.integrations.server.refusal import Refusal
from parser.integrations.server.work import Job, Steps

logger = logging.getLogger(__name__)

Waiting = tuple[Job, asyncio.Future[bytes | Refusal]]


class Batcher:
    """A batch is whatever arrived while the last one ran, so a lone request never waits."""

    def __init__(self) -> None:
        self._small, self._large = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._waiting: list[Waiting] = []
        self._task: asyncio.Task[None] | None = None

    async def answer(self, job: Job) -> bytes:
        loop = asyncio.get_running_loop()
        if job.size > limits.SMALL_BYTES:
            (result,) = await loop.run_in_executor(self._large, _answer, [job])
        else:
            future: asyncio.Future[bytes | Refusal] = loop.create_future()
            self._waiting.append((job, future))
            if not self._task or self._task.done():
                self._task = loop.create_task(self._work_through())
            result = await future
        if isinstance(result, Refusal):
            raise result
        return result

    async def _work_through(self) -> None:
        while self._waiting:
            batches, self._waiting = _batches(self._waiting), []
            for batch in batches:
                jobs, loop = [job for job, _ in batch], asyncio.get_running_loop()
                results = await loop.run_in_executor(self._small, _answer, jobs)
                for (_, future), result in zip(batch, results):
                    if not future.cancelled():
                        future.set_result(result)


def _batches(waiting: list[Waiting]) -> list[list[Waiting]]:
    groups: dict[Steps, list[Waiting]] = defaultdict(list)
    for item in waiting:
        groups[item[0].steps].append(item)
    return list(groups.values())


def _answer(jobs: list[Job]) -> list[bytes | Refusal]:
    try:
        return work.answer(jobs)
    except Exception as error:
        # Its message could quote the text.
        where = "".join(traceback.format_tb(error.__traceback__))
        logger.error("a request failed with %s:\n%s", type(error).__name__, where)
        cause = "the server failed at this request; its log says where"
        return [Refusal(cause, HTTPStatus.INTERNAL_SERVER_ERROR) for _ in jobs]

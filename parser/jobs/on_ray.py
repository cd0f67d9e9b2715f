"""Runs a sharded task on Ray Data: one task reads and cuts the input, and workers parse it."""

import contextlib
import functools
import logging
import os
import pickle
import warnings
from collections.abc import Container, Generator, Iterator
from typing import Any
from unittest import mock

from parser.base.errors import ArcbeamError
from parser.base.extras import import_extra
from parser.jobs.ray_workers import Pool, choose_pool, claim
from parser.jobs.task import Task

LOCAL = "local"
# Off, Ray listens on loopback only, on every system.
LOCAL_ENVIRONMENT = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
LOG_LEVEL = "RAY_BACKEND_LOG_LEVEL"
MAX_RETRIES = 3  # of a shard whose worker dies. Ray's own default is to try for ever.

Row = dict[str, Any]  # a shard's `number`, and its `data` or an `error`


def on_ray(
    address: str, workers: int | None, task: Task, finished: Container[int]
) -> Generator[tuple[int, bytes], None, None]:
    with _connected(address) as ray, warnings.catch_warnings():
        # Ray counts the one input row, not the shards that it becomes.
        warnings.filterwarnings("ignore", "The minimum number of concurrent actors")
        # It is the only way to limit retries, and stays until Ray 2.64.
        warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
        errors = ray.exceptions
        try:
            can_use = functools.partial(_jax_can_use, ray)
            pool = choose_pool(ray.cluster_resources(), workers, can_use)
            dataset = _dataset(ray, pool, task.absolute(), finished)
            for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
                for row in batch.to_pylist():
                    if row["error"]:
                        raise ArcbeamError(row["error"])
                    yield row["number"], row["data"]
        except (errors.RayActorError, errors.WorkerCrashedError, errors.OutOfMemoryError):
            cause = f"a worker died {1 + MAX_RETRIES} times on the same input"
            advice = "if memory ran out, use fewer --workers; the same command continues"
            raise ArcbeamError(f"{cause}; {advice}") from None
        except errors.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise ArcbeamError(f"Ray failed ({cause}); the same command continues") from None


def _jax_can_use(ray: Any, kind: str) -> bool:
    """Asks on a node that has one, in a process that then ends and gives the device back."""
    question = ray.remote(max_calls=1, num_cpus=0, **claim(kind, 1))(_has_accelerator)
    return ray.get(question.remote())


def _has_accelerator() -> bool:
    from parser.devices import backend

    logging.disable(logging.WARNING)  # the driver says it once
    with contextlib.suppress(ArcbeamError):
        backend.start()
        return backend.is_accelerator()
    return False


def _dataset(ray: Any, pool: Pool, task: Task, finished: Container[int]) -> Any:
    dataset = ray.data.from_items([0])
    context = dataset.context
    context.execution_options.preserve_order = True
    context.target_max_block_size = 1  # so that each shard is a block, for any free worker
    context.enable_progress_bars = context.print_on_execution_start = False
    shards = dataset.flat_map(_read, fn_args=(task, finished), num_cpus=0, max_retries=MAX_RETRIES)
    return shards.map(
        _Worker,
        fn_constructor_args=(task, pool),
        compute=ray.data.ActorPoolStrategy(size=pool.size),
        max_task_retries=MAX_RETRIES,
        **claim(pool.kind, pool.share),
    )


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Any]:
    # Ray's core logs an error about the arguments of every actor that Ray Data starts.
    quiet = {LOG_LEVEL: os.environ.get(LOG_LEVEL, "fatal")}
    with mock.patch.dict(os.environ, quiet | (LOCAL_ENVIRONMENT if address == LOCAL else {})):
        import_extra("ray.data", "ray")
        import ray

        if ray.is_initialized():  # by the calling program
            yield ray
            return
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)  # its errors come as exceptions
        try:
            if address == LOCAL:
                _start_local(ray)
            else:
                ray.init(address, logging_level=logging.ERROR)
        except (ConnectionError, ValueError) as error:
            raise ArcbeamError(f"--ray={address}: {str(error).splitlines()[0]}") from None
        try:
            yield ray
        finally:
            ray.shutdown()


def _start_local(ray: Any) -> None:
    # Even with the dashboard and usage reports off, Ray's API server asks the cloud providers'
    # metadata addresses where it is running. Nothing here needs that server.
    def no_server(node: Any, **_: Any) -> None:
        node._webui_url = ""

    with (
        mock.patch("ray._private.node.Node.start_api_server", no_server),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
    ):
        ray.init(LOCAL, include_dashboard=False, logging_level=logging.ERROR)


def keep_to_cpu() -> None:
    """JAX takes most of a GPU's memory as it starts, and all of a TPU."""
    import jax

    jax.config.update("jax_platforms", "cpu")


def _read(_: Row, task: Task, finished: Container[int]) -> Iterator[Row]:
    keep_to_cpu()
    try:
        for number, shard in enumerate(task.shards()):
            if number not in finished:
                yield {"number": number, "data": pickle.dumps(shard), "error": ""}
    except ArcbeamError as error:
        yield {"number": -1, "data": b"", "error": str(error)}


class _Worker:
    """Keeps its models, and so their compiled code. Ray restarts one that dies, and its shard."""

    def __init__(self, task: Task, pool: Pool) -> None:
        if pool.kind == "CPU":
            keep_to_cpu()
        os.environ.update(pool.memory_limit(os.environ))
        self._load = functools.cache(task.worker)

    def __call__(self, row: Row) -> Row:
        try:
            return row if row["error"] else row | {"data": self._load()(pickle.loads(row["data"]))}
        except ArcbeamError as error:
            return row | {"error": str(error)}

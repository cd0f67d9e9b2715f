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
from parser.jobs.task import Task

LOCAL = "local"
# Off, Ray listens on loopback only, on every system.
LOCAL_ENVIRONMENT = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}

Row = dict[str, Any]  # a shard's `number`, and its `data` or an `error`


def on_ray(
    address: str, workers: int | None, task: Task, finished: Container[int]
) -> Generator[tuple[int, bytes], None, None]:
    with _connected(address) as ray, warnings.catch_warnings():
        # Ray counts the one input row, not the shards that it becomes.
        warnings.filterwarnings("ignore", "The minimum number of concurrent actors")
        resources, task = ray.cluster_resources(), task.absolute()
        kind = "GPU" if resources.get("GPU") else "CPU"
        workers = workers or max(1, int(resources.get(kind, 1)))
        share = {f"num_{kind.lower()}s": min(1, resources.get(kind, 1) / workers)}
        dataset = ray.data.from_items([0])
        context = dataset.context
        context.execution_options.preserve_order = True
        context.target_max_block_size = 1  # so that each shard is a block, for any free worker
        context.enable_progress_bars = context.print_on_execution_start = False
        dataset = dataset.flat_map(_read, fn_args=(task, finished), num_cpus=0).map(
            _Worker,
            fn_constructor_args=(task,),
            compute=ray.data.ActorPoolStrategy(size=workers),
            **share,
        )
        try:
            for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
                for row in batch.to_pylist():
                    if row["error"]:
                        raise ArcbeamError(row["error"])
                    yield row["number"], row["data"]
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise ArcbeamError(f"Ray failed ({cause}); the same command continues") from None


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Any]:
    with mock.patch.dict(os.environ, LOCAL_ENVIRONMENT if address == LOCAL else {}):
        import_extra("ray.data", "ray")
        import ray

        if ray.is_initialized():  # by the calling program
            yield ray
            return
        logging.getLogger("ray.data").setLevel(logging.ERROR)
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


def _read(_: Row, task: Task, finished: Container[int]) -> Iterator[Row]:
    import jax

    jax.config.update("jax_platforms", "cpu")
    try:
        for number, shard in enumerate(task.shards()):
            if number not in finished:
                yield {"number": number, "data": pickle.dumps(shard), "error": ""}
    except ArcbeamError as error:
        yield {"number": -1, "data": b"", "error": str(error)}


class _Worker:
    """Keeps its models, and so their compiled code. Ray restarts one that dies, and its shard."""

    def __init__(self, task: Task) -> None:
        self._load = functools.cache(task.worker)

    def __call__(self, row: Row) -> Row:
        try:
            return row if row["error"] else row | {"data": self._load()(pickle.loads(row["data"]))}
        except ArcbeamError as error:
            return row | {"error": str(error)}

import os
import subprocess
import sys

import pytest

from parser import ArcbeamError
from parser.jobs.on_ray import MAX_RETRIES
from parser.jobs.ray_workers import Pool, choose_pool, claim
from tests.support.helpers import REPOSITORY


@pytest.mark.parametrize(
    ("resources", "workers", "usable", "pool"),
    [
        ({"CPU": 8.0}, None, [], Pool(8, "CPU", 1)),
        ({"CPU": 8.0, "GPU": 1.0}, None, [], Pool(8, "CPU", 1)),
        ({"CPU": 8.0, "GPU": 2.0}, None, ["GPU"], Pool(2, "GPU", 1)),
        ({"CPU": 8.0, "GPU": 2.0}, 3, ["GPU"], Pool(3, "GPU", 0.5)),
        ({"CPU": 8.0, "GPU": 1.0}, 6, ["GPU"], Pool(6, "GPU", 0.1666)),
        ({"CPU": 8.0, "TPU": 4.0}, None, ["TPU"], Pool(4, "TPU", 1)),
        ({"CPU": 8.0, "TPU": 4.0, "GPU": 1.0}, None, ["GPU"], Pool(1, "GPU", 1)),
    ],
)
def test_the_pool_fits_the_devices_that_jax_can_use(caplog, resources, workers, usable, pool):
    assert choose_pool(resources, workers, usable.__contains__) == pool
    assert caplog.text.count("stay idle") == len(resources) - 1 - len(usable)


def test_a_tpu_chip_is_claimed_whole():
    assert claim("TPU", 1) == {"resources": {"TPU": 1}} and claim("GPU", 1) == {"num_gpus": 1}
    with pytest.raises(ArcbeamError, match="--workers=5, but Ray has 4 TPU chips"):
        choose_pool({"TPU": 4.0}, 5, lambda _: True)


def test_workers_on_one_card_divide_its_memory_unless_the_user_has():
    assert Pool(3, "GPU", 0.3333).memory_limit({}) == {"XLA_CLIENT_MEM_FRACTION": "0.2500"}
    assert not Pool(2, "GPU", 0.5).memory_limit({"XLA_PYTHON_CLIENT_MEM_FRACTION": ".1"})
    assert not Pool(2, "GPU", 1).memory_limit({}) and not Pool(4, "CPU", 0.5).memory_limit({})


FATAL_SHARD = """
import os, pathlib, sys
from parser import ArcbeamError
from parser.jobs.on_ray import on_ray

deaths = pathlib.Path("deaths").absolute()

class Task:
    def absolute(self): return self
    def shards(self): return iter([b"fatal"])
    def worker(self): return self.work
    def work(self, shard):
        with deaths.open("a") as file: file.write("x")
        os._exit(1)

try:
    list(on_ray("local", 1, Task(), ()))
except ArcbeamError as error:
    sys.exit(str(error))
"""


@pytest.mark.cluster
def test_a_shard_that_always_kills_its_worker_ends_the_run(tmp_path):
    """Ray is told that it has a GPU, which JAX then does not find."""
    variables = {"PYTHONPATH": str(REPOSITORY), "JAX_PLATFORMS": "cpu", "RAY_worker_niceness": "0"}
    variables["RAY_OVERRIDE_RESOURCES"] = '{"GPU": 1}'
    command = [sys.executable, "-c", FATAL_SHARD]
    result = subprocess.run(
        command,
        env=os.environ | variables,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 1 and "a worker died 4 times" in result.stderr, result.stderr
    assert "JAX cannot use Ray's GPUs" in result.stderr and "Traceback" not in result.stderr
    assert (tmp_path / "deaths").read_text() == "x" * (1 + MAX_RETRIES)

import gc
import importlib.metadata
import os
from pathlib import Path
from typing import NamedTuple

import filelock
import hypothesis
import pytest

import parser
from parser.base.gc_tuning import ALLOCATIONS_PER_COLLECTION
from parser.cli.main import main
from parser.loading import load
from tests.support.helpers import RUNS, SAMPLE

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


# Most of the suite's time is compilation, and the tests' models are too small to repay optimising.
# XLA aborts on a flag that it does not know, so the later ones are kept to versions that have them.
QUICK_COMPILATION = ["--xla_backend_optimization_level=0"]
if importlib.metadata.version("jaxlib").startswith("0.10."):
    QUICK_COMPILATION += ["--xla_cpu_use_fusion_emitters=false"]
    QUICK_COMPILATION += ["--xla_llvm_disable_expensive_passes=true"]
    QUICK_COMPILATION += ["--xla_cpu_parallel_codegen_split_count=1"]
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("XLA_FLAGS", " ".join(QUICK_COMPILATION))
gc.set_threshold(ALLOCATIONS_PER_COLLECTION)  # tracing makes many small objects
BUNDLED = {("en", "auto"), ("en", "native")}


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One for all the test workers."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session", autouse=True)
def compilation_cache(shared_folder):
    """Many tests, and the processes that they start, compile the same functions."""
    import jax

    folder = os.environ.get("JAX_COMPILATION_CACHE_DIR") or str(shared_folder / "jax")
    settings = {
        "jax_compilation_cache_dir": folder,
        "jax_persistent_cache_min_compile_time_secs": 0,
    }
    for name, value in settings.items():
        jax.config.update(name, value)
        os.environ[name.upper()] = str(value)


@pytest.fixture(scope="session")
def trained(shared_folder):
    """Gives the folder of a finished run on the sample, by its name in RUNS. Do not change it."""

    def folder_of(name):
        folder = shared_folder / name
        with filelock.FileLock(f"{folder}.lock"):
            if not (folder / "model.json").exists():
                preset, settings = RUNS[name]
                parser.train(SAMPLE, folder, dev=SAMPLE, preset=preset, settings=settings)
        return folder

    return folder_of


@pytest.fixture(scope="session")
def tiny(trained):
    return trained("weiss")


@pytest.fixture(scope="session")
def en():
    return load("en")


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def arcbeam(capfd, monkeypatch, tmp_path, request):
    """Runs the command in this process, in `tmp_path`. The bundled model is loaded only once."""

    def cached_load(name, engine="auto"):
        return request.getfixturevalue("en") if (name, engine) in BUNDLED else load(name, engine)

    def run(*arguments):
        capfd.readouterr()
        return Result(main(list(map(str, arguments))), *capfd.readouterr())

    monkeypatch.setattr(parser, "load", cached_load, raising=False)
    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture(scope="session")
def data_folder():
    """Holds `treebanks/` and `conllu-cases/`, which the repository may not redistribute."""
    if not (folder := os.environ.get("ARCBEAM_TEST_DATA")):
        pytest.skip("ARCBEAM_TEST_DATA is not set")
    assert Path(folder).is_dir(), f"ARCBEAM_TEST_DATA names no folder: {folder}"
    return Path(folder).resolve()

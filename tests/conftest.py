import os
from pathlib import Path
from typing import NamedTuple

import hypothesis
import pytest

import parser
from parser.cli.main import main
from parser.pipeline.model import load
from tests.helpers import SAMPLE, TINY

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def compilation_cache(tmp_path_factory):
    """Most of the suite's time is compilation, and many tests compile the same functions."""
    import jax

    folder = os.environ.get("JAX_COMPILATION_CACHE_DIR") or str(tmp_path_factory.mktemp("jax"))
    settings = {
        "jax_compilation_cache_dir": folder,
        "jax_persistent_cache_min_compile_time_secs": 0.1,
    }
    for name, value in settings.items():
        jax.config.update(name, value)
        os.environ[name.upper()] = str(value)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a finished `weiss` run on the sample."""
    folder = tmp_path_factory.mktemp("tiny")
    parser.train(SAMPLE, folder, dev=SAMPLE, preset="weiss", settings=TINY)
    return folder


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

    def cached_load(name):
        return request.getfixturevalue("en") if name == "en" else load(name)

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

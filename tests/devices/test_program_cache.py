"""Compiled programs on disk. The suite's own JAX cache turns them off, so these turn that off."""

import json
import os
import shutil
import subprocess

import jax
import numpy as np
import pytest
from jax.experimental.compilation_cache import compilation_cache

import parser
from parser.devices import program_cache
from parser.devices.batch_runner import Programs
from tests.support.helpers import COMMAND


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(program_cache.VARIABLE, str(tmp_path / "programs"))
    before = jax.config.jax_compilation_cache_dir
    jax.config.update("jax_compilation_cache_dir", None)
    compilation_cache.reset_cache()
    yield tmp_path / "programs"
    jax.config.update("jax_compilation_cache_dir", before)
    compilation_cache.reset_cache()


def is_traced(name="power", size=3, exponent=2):
    """Makes a call as a new process would."""
    traces = []
    programs = Programs(lambda weights, batch, n: traces.append(n) or weights * batch**n, name)
    batch = np.arange(size, dtype=np.float32)
    result = programs.bind(np.float32(2), batch, (exponent,))()
    np.testing.assert_allclose(result, 2 * batch**exponent)
    return bool(traces)


def test_a_program_is_reused_only_for_the_same_call(folder, monkeypatch):
    assert is_traced() and not is_traced()
    assert is_traced(name="other") and is_traced(size=4) and is_traced(exponent=3)
    assert is_traced(name=None) and is_traced(name=None)
    with jax.default_matmul_precision("highest"):
        assert is_traced()
    monkeypatch.setattr(program_cache, "_surroundings", lambda: "another machine")
    assert is_traced()


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9] + data[-8:]])
def test_a_damaged_program_is_replaced(folder, damage):
    is_traced()
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert is_traced() and not is_traced()


def test_the_least_recently_used_program_makes_room(folder, monkeypatch):
    is_traced("a")
    monkeypatch.setattr(program_cache, "MAX_BYTES", 2.5 * next(folder.iterdir()).stat().st_size)
    is_traced("b")
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    assert not is_traced("a") and is_traced("c")
    assert not is_traced("a") and is_traced("b")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_folder_that_others_can_write_to_is_not_trusted(folder, caplog):
    is_traced()
    folder.chmod(0o777)
    with caplog.at_level("INFO", "parser"):
        assert is_traced() and is_traced()
    assert caplog.text.count("others can write to it") == 1


def test_parsing_needs_no_cache(folder, monkeypatch):
    folder.write_text("a file in its way")
    assert is_traced() and is_traced()
    monkeypatch.setenv(program_cache.VARIABLE, "")
    assert is_traced() and is_traced()


def test_jaxs_own_cache_takes_over(tmp_path, monkeypatch):
    monkeypatch.setenv(program_cache.VARIABLE, str(tmp_path))
    assert is_traced() and not list(tmp_path.iterdir())


def test_a_second_run_compiles_nothing_and_an_edited_model_does(tiny, tmp_path):
    model = shutil.copytree(tiny, tmp_path / "model", ignore=shutil.ignore_patterns("checkpoints"))
    environment = os.environ | {program_cache.VARIABLE: str(tmp_path / "programs")}
    del environment["JAX_COMPILATION_CACHE_DIR"]

    def run(*flags):
        command = [*COMMAND, "parse", f"--model={model}", *flags]
        options = {"env": environment | {"JAX_LOG_COMPILES": "1"}, "capture_output": True}
        done = subprocess.run(command, input="She reads.", text=True, check=True, **options)
        return done.stdout, "Compiling" in done.stderr

    wanted = parser.load(tiny).parse("She reads.")[0].to_conllu()
    assert [run(), run()] == [(wanted, True), (wanted, False)]
    document = json.loads((model / "model.json").read_bytes())
    document["config"]["tokenizer.dilations"] = [2]
    (model / "model.json").write_text(json.dumps(document))
    assert run("--until=tokenize")[1]

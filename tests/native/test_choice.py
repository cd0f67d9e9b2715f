"""Which engine runs, and what users see of that."""

import json
import os
import pickle
import subprocess
import sys

import pytest

import parser
from parser import loading
from parser.base import compiled, threads
from parser.base.errors import ArcbeamError
from parser.native import kernels
from parser.pipeline import run
from tests.support.helpers import COMMAND, SAMPLE, conllu_of, sentences_in, write

FORKED = """
import multiprocessing, sys, parser
model = parser.load("en_fast")
def heads(text): return model.parse(text)[0].heads
list(model.parse_texts(["It starts some threads."] * 9000))
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(heads, ["She reads books."]) == [2, 0, 2, 2]
assert "jax" not in sys.modules
"""


@pytest.fixture(scope="module")
def on_jax():
    return parser.load("en_fast", engine="jax")


def test_the_compiled_code_is_installed():
    """A build that fails leaves a package without it, and says nothing."""
    assert compiled.strings and kernels.usable() == compiled.module("plain").usable_kernels()


@pytest.mark.parametrize("flags", [[], ["--workers=2"], ["--confidence", "--kbest=2"]])
def test_the_command_imports_no_jax(flags, tmp_path):
    write(tmp_path / "jax.py", "raise SystemExit('JAX was imported')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = [*COMMAND, "parse", *flags]
    output = subprocess.check_output(command, input="She reads books.", env=environment, text=True)
    assert sentences_in(output)[0].heads == [2, 0, 2, 2]


def test_a_forked_child_can_parse():
    assert subprocess.run([sys.executable, "-c", FORKED], timeout=120).returncode == 0


def test_threads_and_windows_change_nothing(en, monkeypatch):
    sentences = list(parser.read(SAMPLE)) * 3
    together = conllu_of(en.parse(sentences, confidence=True))
    monkeypatch.setattr(threads, "count", lambda: 4)
    monkeypatch.setattr(run.batching, "windows", lambda items, *_: ([item] for item in items))
    monkeypatch.setattr(en.engine, "window_scale", lambda: 1e-9)
    assert conllu_of(en.parse(sentences, confidence=True)) == together


def test_a_precision_means_jax_and_other_options_do_not(on_jax):
    model, gold = parser.load("en_fast"), list(parser.read(SAMPLE))[:5]
    assert model.start_run(confidence=True, kbest=2, keep_arcs=True).engine.name == "native"
    exact = model.parse(gold, precision="float32", kbest=1)
    assert exact == on_jax.parse(gold, precision="float32", kbest=1) != model.parse(gold, kbest=1)
    with pytest.raises(ArcbeamError, match="the precision is float32"):
        parser.load("en_fast", engine="native").parse(gold, precision="float32")


def test_a_pickled_model_keeps_its_choice(en, on_jax):
    names = [pickle.loads(pickle.dumps(model)).engine.name for model in (en, on_jax)]
    assert names == ["native", "jax"]


def test_a_model_that_does_not_fit_runs_on_jax(tiny, arcbeam):
    assert (
        "why not native      it needs the setting parser=" in arcbeam("info", f"--model={tiny}").out
    )
    code, _, errors = arcbeam("parse", SAMPLE, f"--model={tiny}", "--engine=native")
    assert code == 1 and "needs the setting parser=encoder, and this model has network" in errors
    with pytest.raises(ArcbeamError, match="engine must be one of auto, native, jax"):
        parser.load(tiny, engine="gpu")


@pytest.mark.parametrize(
    "files",
    [
        {"jax_plugins/xla_cuda12/__init__.py": ""},
        {"libtpu/__init__.py": ""},
        {
            "x-1.dist-info/METADATA": "Name: x",
            "x-1.dist-info/entry_points.txt": "[jax_plugins]\nx=x",
        },
    ],
)
def test_a_plugin_for_an_accelerator_leaves_the_work_to_jax(files, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write(tmp_path / name, text)
    monkeypatch.setattr(
        loading, "has_accelerator_plugin", loading.has_accelerator_plugin.__wrapped__
    )
    assert loading.engine_for("en", "auto", "auto") == "native"
    monkeypatch.syspath_prepend(tmp_path)
    assert [loading.engine_for("en", e, "auto") for e in ("auto", "native")] == ["jax", "native"]


def test_whoever_asks_jax_for_an_accelerator_gets_its_error_if_there_is_none():
    environment = os.environ | {"JAX_PLATFORMS": "cuda", "CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run([*COMMAND, "parse", SAMPLE], env=environment, capture_output=True)
    assert result.returncode == 1 and b"JAX" in result.stderr


def test_without_the_compiled_code_jax_runs(monkeypatch):
    monkeypatch.setattr(compiled, "PACKAGE", "never_built")
    assert loading.engine_for("en", "auto", "auto") == "jax"
    with pytest.raises(
        ArcbeamError, match=r"install arcbeam again where there is a C\+\+ compiler"
    ):
        parser.load("en_fast", engine="native")


def test_info_names_the_engine_and_its_kernel(arcbeam, monkeypatch):
    monkeypatch.setenv(kernels.VARIABLE, "plain")
    report = json.loads(arcbeam("info", "--model=en_fast", "--json").out)
    assert report["engine"] == {"name": "native", "kernel": "plain"}
    monkeypatch.setenv(kernels.VARIABLE, "sse")
    code, _, errors = arcbeam("info", "--model=en_fast")
    assert code == 1 and "ARCBEAM_KERNEL is 'sse', and this processor runs" in errors


def test_shards_and_silver_record_the_engine(arcbeam, tmp_path):
    command = "parse", SAMPLE, "--model=en_fast", "--output_dir=shards"
    assert arcbeam(*command).code == 0
    assert json.loads((tmp_path / "shards" / "job.json").read_bytes())["job"]["engine"] == "native"
    code, _, errors = arcbeam(*command, "--engine=jax")
    assert code == 1 and "a run with other engine" in errors
    assert arcbeam("tritrain", SAMPLE, "--parsers=en,en_fast", "--output=silver.conllu").code == 0
    assert (
        next(parser.read(tmp_path / "silver.conllu")).comment("teacher_engine") == "native, native"
    )

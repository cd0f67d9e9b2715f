"""What an accelerator changes, as far as a CPU can show it."""

import functools
import json
import re
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import pytest

import parser
from parser.config import presets
from parser.devices import backend
from parser.search import beam_search
from parser.training import fit
from tests.support.helpers import SAMPLE


@pytest.fixture
def afresh(monkeypatch):
    """Forgets what the back end has found out."""
    for name in ("_started_in", "_has_bfloat16"):
        monkeypatch.setattr(backend, name, functools.cache(getattr(backend, name).__wrapped__))


@pytest.mark.parametrize(
    ("file", "variables", "default", "platforms", "extra"),
    [
        ("nvidia0", {}, "cpu", None, "cuda"),
        ("accel0", {}, "cpu", None, "tpu"),
        ("null", {"TPU_ACCELERATOR_TYPE": "v5e-1"}, "cpu", None, "tpu"),
        ("nvidia0", {}, "gpu", None, None),
        ("nvidia0", {}, "cpu", "cpu", None),
        ("nvidia0", {"CUDA_VISIBLE_DEVICES": ""}, "cpu", None, None),
        ("accel", {}, "cpu", None, None),  # a laptop's neural engine
    ],
)
def test_falling_back_to_the_cpu_is_said_once(
    afresh, monkeypatch, tmp_path, caplog, file, variables, default, platforms, extra
):
    (tmp_path / file).touch()
    config = SimpleNamespace(jax_platforms=platforms)
    stand_in = SimpleNamespace(config=config, devices=list, default_backend=lambda: default)
    monkeypatch.setattr(backend, "jax", stand_in)
    monkeypatch.setattr(backend, "DEVICE_FILES", tmp_path)
    monkeypatch.setattr(backend.os, "environ", variables)
    backend.start()
    backend.start()
    found = re.findall(r"running on the CPU.*pip install '\.\[(\w+)", caplog.text)
    assert found == ([extra] if extra else [])


def test_a_back_end_that_cannot_start_is_a_plain_error(afresh, arcbeam, monkeypatch):
    def refuse():
        raise RuntimeError("Unable to initialize backend 'tpu'")

    monkeypatch.setattr(jax, "devices", refuse)
    code, _, err = arcbeam("parse", "--model=en_fast", "--engine=jax", SAMPLE)
    assert code == 1 and "JAX cannot start: Unable to initialize backend 'tpu'" in err


@pytest.mark.parametrize(
    ("capability", "rounds"), [("7.0", False), ("7.5", False), ("8.0", True), ("12.0", True)]
)
def test_a_gpu_without_bfloat16_stays_in_float32(afresh, monkeypatch, caplog, capability, rounds):
    card = SimpleNamespace(compute_capability=capability, device_kind="card")
    monkeypatch.setattr(jax, "devices", lambda: [card])
    for _ in range(2):
        with backend.matmul_precision("bfloat16"):
            product = jax.make_jaxpr(lambda a: a @ a)(jax.ShapeDtypeStruct((2, 2), jnp.float32))
            assert backend.is_bfloat16() == ("BF16" in str(product)) == rounds
    assert caplog.text.count("a card has no bfloat16") == (not rounds)


def test_only_a_cpu_scores_the_living_hypotheses_in_chunks(tiny, monkeypatch):
    transitions = parser.load(tiny).engine.parser
    arguments = transitions.system, transitions.inventory, lambda row, features, legal: 1.0 * legal

    def loops():
        search = functools.partial(beam_search, *arguments, capacity=8, beam_size=8, margin=1.0)
        return str(jax.make_jaxpr(search)(jnp.full(8, 5))).count("while[")

    on_cpu = loops()
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    assert (on_cpu, loops()) == (2, 1)


def test_a_run_keeps_the_batches_with_which_it_began(monkeypatch, tmp_path):
    def begun(platform, folder, **options):
        """Returns the recorded settings of a run that is stopped before its first stage."""
        monkeypatch.setattr(jax, "default_backend", lambda: platform)
        with pytest.raises(KeyboardInterrupt):
            parser.train(SAMPLE, tmp_path / folder, dev=SAMPLE, preset="fast", **options)
        return json.loads((tmp_path / folder / "checkpoints" / "run.json").read_text())["config"]

    def stop(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(fit, "steps_for", lambda _: [SimpleNamespace(run=stop)])
    monkeypatch.setattr(presets, "WORDS_PER_BATCH_SCALE", 10)
    small, large = begun("cpu", "a"), begun("gpu", "b")
    assert large["pretraining.batch_size"] == 4 * small["pretraining.batch_size"]
    assert (begun("gpu", "a"), begun("cpu", "b")) == (small, large)
    assert begun("cpu", "b", overwrite=True) == small
    assert begun("cpu", "c", settings={"batch_scale": 4}) == large
    with pytest.raises(parser.ArcbeamError, match="holds a run with batch_scale=4, not 2"):
        begun("gpu", "c", settings={"batch_scale": 2})

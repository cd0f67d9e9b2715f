"""Four simulated devices, and two processes on loopback, against one device."""

import json
import re
import socket

import jax
import numpy as np
import pytest

import parser
from experiments.raw_text import running_text
from parser.devices.backend import device_scale
from tests.devices import shared_work, two_updates
from tests.support.helpers import RUNS, SAMPLE, finish, flags_of, metrics_in, start_child
from tests.support.stages import first_steps

TRAIN = "train", f"--train={SAMPLE}", f"--dev={SAMPLE}", *flags_of(*RUNS["short"])


@pytest.fixture(scope="module")
def reference(trained):
    return trained("short")


def assert_same_training(folder, reference):
    rows, wanted = metrics_in(folder), metrics_in(reference)
    assert [row["stage"] for row in rows] == [row["stage"] for row in wanted]
    assert [row["loss"] for row in rows] == pytest.approx([r["loss"] for r in wanted], rel=0.02)
    parses = [parser.load(model).parse(parser.read(SAMPLE)) for model in (reference, folder)]
    assert parser.evaluate(*parses)["LAS"] > 98


@pytest.mark.cluster
def test_four_devices_train_like_one_and_their_checkpoint_resumes_on_one(
    reference, arcbeam, tmp_path
):
    child = start_child("copy:pretraining:update", *TRAIN, "--model=run", cwd=tmp_path, devices=4)
    code, errors = finish(child)
    assert code == 0 and "with 4 cpu devices" in errors, errors
    assert_same_training(tmp_path / "run", reference)
    assert "pretraining: resuming after epoch 1" in arcbeam(*TRAIN, "--model=copy").err
    assert_same_training(tmp_path / "copy", reference)


@pytest.mark.cluster
def test_the_other_stages_take_the_same_steps_on_four_devices(tmp_path):
    child = start_child("steps.npz", cwd=tmp_path, devices=4, module=two_updates.__name__)
    code, errors = finish(child)
    assert code == 0, errors
    on_one, on_four = two_updates.measure(), np.load(tmp_path / "steps.npz")
    assert on_four["devices"] == 4 and len(on_one) == 8
    for name, wanted in on_one.items():
        assert np.linalg.norm(on_four[name] - wanted) < 0.01 * np.linalg.norm(wanted), name


@pytest.mark.cluster
def test_each_of_four_accelerators_gets_work_of_its_own_from_a_long_input(trained, tmp_path):
    child = start_child(trained("accurate"), cwd=tmp_path, devices=4, module=shared_work.__name__)
    code, errors = finish(child)
    assert code == 0, errors
    counts = json.loads(errors.splitlines()[-1])
    assert counts.pop("words") > 100_000 and counts == {"tokenizer": 4, "tagger": 4, "search": 4}


def on_two_processes(*arguments, cwd, events=("", "")):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        cluster = f"--coordinator=127.0.0.1:{probe.getsockname()[1]}", "--num_processes=2"
    children = [
        start_child(event, *arguments, *cluster, f"--process_id={number}", cwd=cwd)
        for number, event in enumerate(events)
    ]
    try:
        return list(map(finish, children))
    finally:
        children[1].kill()


@pytest.mark.cluster
def test_two_processes_train_and_parse_like_one_and_stop_together(reference, arcbeam, tmp_path):
    command = *TRAIN, "--model=run"
    stopped = on_two_processes(*command, cwd=tmp_path, events=("", "list:tokenizer:update"))
    assert [code for code, _ in stopped] == [143, 143], stopped
    (code, log), (other_code, other_log) = on_two_processes(*command, cwd=tmp_path)
    assert (code, other_code) == (0, 0), log + other_log
    assert "with 2 cpu devices" in log and "resuming" in log and "epoch" not in other_log
    assert_same_training(tmp_path / "run", reference)
    addresses = set(re.findall(r"socket on (\S+)", stopped[1][1]))
    assert addresses and addresses <= {"127.0.0.1", "::ffff:127.0.0.1"}
    results = on_two_processes("parse", "--model=run", SAMPLE, "--output=out", cwd=tmp_path)
    assert [code for code, _ in results] == [0, 0], results
    assert (tmp_path / "out").read_text() == arcbeam("parse", "--model=run", SAMPLE).out


@pytest.mark.parametrize("run", ["weiss", "accurate", "zhang_nivre", "eisner", "chu_liu_edmonds"])
def test_every_training_step_lowers_for_accelerators_with_no_call_to_the_host(run):
    def lower(stage, state, batches):
        step = jax.jit(stage.learner.step)
        return jax.export.export(step, platforms=("cuda", "tpu"))(state, batches[0]())

    exported = first_steps(run, lower, precision="bfloat16")
    assert len(exported) >= 3
    for stage, function in exported.items():
        text = function.mlir_module()
        assert not any(word in text for word in ("callback", "outfeed", "stablehlo.send")), stage
        assert "bf16" in text or run != "accurate"


def test_an_accelerators_larger_batches_give_the_same_trees(tiny, monkeypatch):
    text = 30 * running_text(parser.read(SAMPLE))
    wanted = parser.load(tiny).parse(text)
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    assert device_scale() == 8 and parser.load(tiny).parse(text) == wanted


def test_bfloat16_changes_scores_a_little_and_trees_hardly(tiny):
    model, gold = parser.load(tiny), list(parser.read(SAMPLE))
    exact, rounded = (model.parse(gold, kbest=1, precision=p) for p in ("auto", "bfloat16"))
    assert [tree.score for tree in exact] != [tree.score for tree in rounded]
    assert parser.evaluate(exact, rounded)["LAS"] > 97


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--num_processes=2", "go together"),
        ("--coordinator=here --num_processes=2 --process_id=0", "takes HOST:PORT"),
        ("--coordinator=127.0.0.1:1 --num_processes=2 --process_id=2", "must be below"),
    ],
)
def test_half_a_cluster_is_a_usage_error(arcbeam, flags, message):
    code, _, err = arcbeam(*TRAIN, "--model=run", *flags.split())
    assert code == 2 and message in err

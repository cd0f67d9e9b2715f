"""Runs that are killed, starved or doubled."""

import os
import shutil
import signal
import struct

import pytest
from tensorboardX.proto.event_pb2 import Event

import parser
from parser.base import locking
from parser.training.loop import gradient_learner, interrupts
from parser.training.loop.checkpoints import Checkpoints
from tests.support.helpers import finish, metrics_in, start_child, train_command, weights_in

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

STATUS = {"kill": -signal.SIGKILL, "term": 128 + signal.SIGTERM, "fill": 1}
ACCIDENTS = {
    "weiss": [
        "kill:tokenizer:first",
        "kill:jackknife1:update",
        "fill:jackknife2:update",
        "kill:tagger:commit",
        "term:pretraining:update",
        "kill:pretraining:commit",
        "kill:perceptron:update",
        "kill::end",
    ],
    "accurate": ["kill:pretraining:update", "kill:global:first"],
}


def without_times(folder):
    return [row | {"seconds": 0} for row in metrics_in(folder)]


@pytest.mark.parametrize("run", ACCIDENTS)
def test_a_run_that_dies_in_every_stage_ends_with_the_same_weights(trained, arcbeam, tmp_path, run):
    uninterrupted, command = trained(run), train_command(run, "run")
    for event in ACCIDENTS[run]:
        action, stage, _ = event.split(":")
        code, errors = finish(start_child(event, *command, cwd=tmp_path))
        assert code == STATUS[action], errors
        progress = Checkpoints(tmp_path / "run" / "checkpoints" / stage).progress()
        if action == "term":
            assert progress.current.updates and "saved in epoch 2" in errors
        if action == "fill":
            assert "cannot be written (File too large); the last one is intact" in errors
            assert progress.epochs == 1 and "Traceback" not in errors
    assert arcbeam(*command).code == 0
    assert weights_in(tmp_path / "run") == weights_in(uninterrupted)
    assert without_times(tmp_path / "run") == without_times(uninterrupted)
    assert not list(tmp_path.rglob("*.part"))


def test_a_loss_that_is_not_finite_leaves_the_last_good_checkpoint(arcbeam, tmp_path, monkeypatch):
    monkeypatch.setattr(interrupts, "SAVE_EVERY_SECONDS", 0)
    step, steps = gradient_learner.GradientLearner.step, []

    def failing(learner, state, batch):
        steps.append(batch)
        state, loss = step(learner, state, batch)
        return state, loss * (float("nan") if len(steps) == 30 else 1)

    monkeypatch.setattr(gradient_learner.GradientLearner, "step", failing)
    code, _, err = arcbeam(*train_command("weiss", "run"))
    assert code == 1 and "tokenizer: the loss is not finite; the last good checkpoint" in err
    assert Checkpoints(tmp_path / "run" / "checkpoints" / "tokenizer").progress().name == "0+20"
    steps[:] = [None] * 25
    assert "resuming after epoch 0 and 20 updates" in arcbeam(*train_command("weiss", "run")).err


def test_a_folder_in_use_is_refused(arcbeam, tmp_path):
    with locking.exclusive(tmp_path / "run"):
        code, _, err = arcbeam(*train_command("weiss", "run"), "--overwrite")
    assert code == 1 and "run: another run is using this folder" in err


def test_another_precision_is_refused_by_name(arcbeam, tmp_path, tiny):
    shutil.copytree(tiny, tmp_path / "run")
    code, _, err = arcbeam(*train_command("weiss", "run"), "--precision=bfloat16")
    assert code == 1 and "precision=auto, not bfloat16" in err
    assert weights_in(tmp_path / "run") == weights_in(tiny)


def test_metrics_reach_json_lines_and_tensorboard(tiny):
    rows = [row for row in metrics_in(tiny) if row["stage"] == "pretraining"]
    summary = parser.load(tiny).info["stages"]["pretraining"]
    assert [round(row["dev_score"], 2) for row in rows] == summary["dev_scores"]
    files = sorted((tiny / "tensorboard" / "pretraining").iterdir())
    for row, path in zip(rows, files, strict=True):
        data = path.read_bytes()
        event = Event.FromString(data[12 : 12 + struct.unpack_from("<Q", data)[0]])
        scalars = {value.tag: value.simple_value for value in event.summary.value}
        assert event.step == row["epoch"]
        assert scalars == pytest.approx({"loss": row["loss"], "dev/LAS": row["dev_score"]})

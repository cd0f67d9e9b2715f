"""The check's verdicts. `.ci/run` runs the whole command."""

import json

import pytest

import parser
from experiments import common
from experiments.accelerator import parsing, training
from tests.support.helpers import SAMPLE, write


@pytest.mark.parametrize(
    ("stages", "has_learned"),
    [
        ({"tagger": [(2, 50), (1, 50)], "perceptron": [(1, 5), (0.9, 9)]}, True),
        ({"tagger": [(2, 50), (1, 50)], "perceptron": [(1, 5), (1, 9)]}, False),
        ({"tagger": [(2, 50), (1, 60)], "perceptron": [(1, 5), (1, 5)]}, False),
        ({"pretraining": [(2, 50), (1, 60)], "global": [(1, 60), (2, 59)]}, True),
        ({"pretraining": [(2, 50), (3, 40)], "global": [(2, 60), (1, 61)]}, False),
    ],
)
def test_a_stage_that_starts_from_nothing_must_learn(tmp_path, stages, has_learned):
    rows = [
        {"stage": stage, "loss": loss, "dev_score": score}
        for stage, epochs in stages.items()
        for loss, score in epochs
    ]
    write(tmp_path / "metrics.jsonl", "\n".join(map(json.dumps, rows)))
    assert training.has_learned(tmp_path) == has_learned


def test_trees_that_differ_from_the_cpus_are_counted(en, tmp_path, monkeypatch):
    path = write(tmp_path / "a.conllu", SAMPLE.read_bytes())
    on_cpu = en.parse(parser.read(path))
    on_cpu[0].deprels[0] = "dep"
    common.write_conllu(on_cpu, tmp_path / "a.cpu.conllu")
    monkeypatch.setattr(common, "arcbeam", lambda *_: None)
    wanted = round(100 - 100 / sum(map(len, on_cpu)), 2)
    assert parsing.agreement_with_cpu(en, "en", path, ["auto"]) == {"auto": wanted}

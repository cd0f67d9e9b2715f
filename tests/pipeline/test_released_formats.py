"""Models and checkpoints of every released format open whole. See tests/record_format.py."""

import json
import shutil
from itertools import product

import pytest

import parser
from parser.pipeline.records import ADDED_SETTINGS, FORMAT_VERSION
from parser.training.run_folder import choices_when_begun
from tests.support.helpers import SAMPLE, metrics_in
from tests.support.record_format import COMPACT, RECORDS, SETTINGS, STOPPED_IN, parses

VERSIONS = [str(number) for number in range(1, FORMAT_VERSION + 1)]


def words_of(sentences):
    return [word for sentence in sentences for word in sentence]


@pytest.mark.parametrize(("version", "preset"), [*product(VERSIONS, SETTINGS), ("2", COMPACT)])
def test_a_model_parses_as_it_did(version, preset):
    folder = RECORDS / version / preset
    now = words_of(parses(parser.load(folder, engine="jax")))
    then = words_of(parser.read(folder / "parses.conllu"))
    assert [word._replace(misc="") for word in now] == [word._replace(misc="") for word in then]
    assert [w.confidence for w in now] == pytest.approx([w.confidence for w in then], abs=0.01)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_native_engine_opens_an_encoder(version):
    folder = RECORDS / version / "accurate"
    now = parses(parser.load(folder, engine="native"))
    assert parser.evaluate(folder / "parses.conllu", now)["LAS"] > 90


@pytest.mark.parametrize("preset", STOPPED_IN)
@pytest.mark.parametrize("version", VERSIONS)
def test_a_stopped_run_resumes_and_ends_as_it_did(version, preset, tmp_path, caplog):
    records = RECORDS / version
    run = shutil.copytree(records / f"{preset}-stopped", tmp_path / "run")
    document = json.loads((run / "checkpoints" / "run.json").read_bytes())
    vectors = records / "words.vec" if "vectors" in document["info"] else None
    options = {"preset": preset, "settings": document["config"], "vectors": vectors}
    with caplog.at_level("INFO", "parser"):
        model = parser.train(SAMPLE, run, dev=SAMPLE, **options)
    assert f"{STOPPED_IN[preset]}: resuming after epoch 1" in caplog.text
    then = parser.load(records / preset).info
    assert {row["stage"] for row in metrics_in(run)} == set(then["stages"])
    # Another processor rounds differently, and the rest of the training amplifies that.
    scores = {name: model.info["dev_scores"][name] for name in then["dev_scores"]}
    assert scores == pytest.approx(then["dev_scores"], abs=6)


def test_a_continued_run_of_version_1_resumes_with_the_defaults_that_it_began_with(tmp_path):
    run = shutil.copytree(RECORDS / "1" / "accurate-stopped", tmp_path / "run")
    assert "pretraining.passes" not in choices_when_begun(run).settings
    document = json.loads((path := run / "checkpoints" / "run.json").read_bytes())
    document["info"]["init_from"] = "a checksum"
    path.write_text(json.dumps(document))
    assert choices_when_begun(run).settings == document["config"] | ADDED_SETTINGS

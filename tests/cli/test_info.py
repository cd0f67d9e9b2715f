import json
import re

import pytest

import parser
from parser.pipeline import model_names
from tests.support.helpers import REPOSITORY, SAMPLE


def test_info_describes_the_model_and_the_devices(arcbeam, tiny):
    report = json.loads(arcbeam("info", f"--model={tiny}", "--json").out)
    assert report["devices"]["devices"] >= 1
    assert (report["model"]["preset"], report["model"]["beam_size"]) == ("weiss", 4)
    assert report["model"]["dev_scores"] == parser.load(tiny).info["dev_scores"]
    assert re.search(r"preset +accurate", arcbeam("info").out)
    assert arcbeam("info", "--model=nowhere").code == 1


def test_info_lists_every_bundled_model_with_its_scores(arcbeam):
    listed = json.loads(arcbeam("info", "--json").out)["bundled"]
    assert list(listed) == model_names.bundled()
    for name, fields in listed.items():
        result = json.loads((REPOSITORY / "experiments/results" / f"{name}.json").read_bytes())
        assert fields["LAS"] == result["test, raw text"]["LAS"]
    assert re.search(r"(?m)^  en +English +en_ewt( +\d\d\.\d){4}$", arcbeam("info").out)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("de", "German text in TEXT, this builds it: arcbeam distill --treebank=de_gsd --text="),
        ("Dutch", "--treebank=nl_alpino --text=TEXT --model=Dutch"),
        ("en_core_web_sm", "The one for English is en"),
    ],
)
def test_a_language_that_is_not_bundled_gets_a_next_step(arcbeam, name, advice):
    result = arcbeam("parse", SAMPLE, f"--model={name}")
    assert result.code == 1 and advice in result.err

import json
import subprocess
import sys

import jax
import pytest

import parser
from parser.corpus import pseudo_projective
from parser.features.actions import KIND_NAMES
from tests.support.helpers import REPOSITORY, SAMPLE

# None in sys.modules makes any import of the package fail.
WITHOUT_ARCBEAM = f"""
import runpy, sys
sys.modules["parser"] = sys.modules["flax"] = None
runpy.run_path({str(REPOSITORY / "launch" / "run_stablehlo.py")!r}, run_name="__main__")
"""


@pytest.mark.parametrize("run", ["en", "weiss", "zhang_nivre", "eisner"])
def test_a_process_without_arcbeam_gets_the_transitions_of_parse(arcbeam, trained, tmp_path, run):
    model = run if run == "en" else trained(run)
    command = (
        "export",
        "--output_format=stablehlo",
        f"--model={model}",
        "--output=out",
        "--row_words=32",
    )
    assert arcbeam(*command).code == 0
    words = [s.forms for s in parser.read(SAMPLE)] + [["“", "McKay-2000", "’s", "Zoë"], ["Hi"]]
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_ARCBEAM, "out"],
        **{"input": "\n".join(map(" ".join, words)), "capture_output": True, "encoding": "utf-8"},
    )
    assert result.returncode == 0, result.stderr
    system = getattr(parser.load(model, "jax").engine.parser, "system", None)
    found = map(json.loads, result.stdout.splitlines())
    for sentence, exported in zip(parser.load(model, "jax").parse(words), found, strict=True):
        tree = exported["heads"], exported["labels"]
        assert exported["upos"] == sentence.upos
        assert pseudo_projective.lower(*tree) == (sentence.heads, sentence.deprels)
        # A tree has one derivation, so these are the transitions that `parse` took.
        derivation = system.oracle(*tree) if system else []
        assert exported["actions"] == [[KIND_NAMES[kind], label] for kind, label in derivation]

    search = jax.export.deserialize(bytearray((tmp_path / "out" / "search.jaxexport").read_bytes()))
    assert search.platforms == ("cpu", "cuda", "tpu") and "callback" not in search.mlir_module()
    assert "holds an export already" in arcbeam(*command).err


@pytest.mark.parametrize(
    ("folder", "error"),
    [("missing", "missing: has no export.json"), (".", "<stdin>:3: more words")],
)
def test_the_script_names_a_missing_export_and_a_long_line(tmp_path, folder, error):
    names = {"rows": 4, "row_words": 2, "features": [], "words": [], "vectors": []}
    (tmp_path / "export.json").write_text(json.dumps(names))
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_ARCBEAM, folder],
        **{"input": "Hi\n\none two three\n", "capture_output": True, "text": True, "cwd": tmp_path},
    )
    assert result.returncode == 1
    assert result.stderr.startswith(error)

import hashlib
import json

import numpy as np
import pytest
import safetensors.numpy

import parser
from experiments.common import model_bytes
from parser.base.errors import ArcbeamError
from parser.loading import model_of
from parser.pipeline import compact, model_folder
from tests.support.helpers import SAMPLE, SMALL


def exported(arcbeam, model, folder):
    result = arcbeam("export", f"--model={model}", f"--output={folder}", "--output_format=compact")
    assert result.code == 0, result.err
    return folder


def test_tables_get_four_bits_and_layers_eight():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(500, 64)) * 10 ** rng.uniform(-2, 0, (500, 1))).astype(np.float16)
    values[:3] = 0
    arrays = {"a/embedding": values, "a/kernel": values.T, "a/bias": values[5], "b": values[:9]}
    coded = compact.encode(arrays, {"words": ["é"]})
    assert (coded["a/embedding:pairs"].nbytes, coded["a/kernel:bytes"].nbytes) == (16_000, 32_000)
    found, described = compact.decode(coded)
    assert described == {"words": ["é"]} and found.keys() == arrays.keys()
    sizes = np.linalg.norm(values.astype(float), axis=1)
    for rows, limit in ((found["a/embedding"], 0.2), (found["a/kernel"].T, 0.015)):
        assert (np.linalg.norm(rows - values.astype(float), axis=1) <= limit * sizes).all()
    assert (found["a/bias"] == values[5]).all() and (found["b"] == values[:9]).all()


def test_a_compact_en_is_small_and_parses_alike_on_both_engines(arcbeam, en, tmp_path):
    saved, whole = model_folder.read("en"), tmp_path / "whole"
    model_folder.save(saved.components, saved.weights, saved.info, whole)
    folder = exported(arcbeam, whole, tmp_path / "small")
    assert model_bytes(folder) < model_bytes(whole) / 3
    parts = model_folder.read(folder).components, en.engine.components
    assert len({json.dumps(components.describe()) for components in parts}) == 1
    wanted = en.parse(parser.read(SAMPLE))
    for engine in ("native", "jax"):
        assert parser.evaluate(wanted, parser.load(folder, engine).parse(wanted))["LAS"] > 97


def test_a_compact_model_can_be_continued(arcbeam, trained, tmp_path):
    folder = exported(arcbeam, trained("accurate"), tmp_path / "small")
    settings = {name: value for name, value in SMALL.items() if "size" not in name}
    settings |= {"structured.max_epochs": 0, "tokenizer.min_updates": 1}
    options = {"dev": SAMPLE, "init_from": folder, "settings": settings, "max_epochs": 1}
    model, gold = parser.train(SAMPLE, tmp_path / "more", **options), list(parser.read(SAMPLE))
    assert parser.evaluate(gold, model.parse(gold))["LAS"] > 80
    assert model.parse(gold, kbest=1) == parser.load(tmp_path / "more").parse(gold, kbest=1)


def test_any_kind_of_model_can_be_compact(arcbeam, tiny, tmp_path):
    gold, model = (
        list(parser.read(SAMPLE)),
        parser.load(exported(arcbeam, tiny, tmp_path / "small")),
    )
    assert parser.evaluate(parser.load(tiny).parse(gold), model.parse(gold))["LAS"] > 90


def test_an_export_replaces_neither_its_source_nor_another_model(arcbeam, tiny, tmp_path):
    folder = exported(arcbeam, tiny, tmp_path / "small")
    command = "export", "--output_format=compact", f"--output={folder}"
    assert "pass --overwrite" in arcbeam(*command, f"--model={tiny}").err
    assert "own folder" in arcbeam(*command, f"--model={folder}", "--overwrite").err


@pytest.mark.parametrize(
    "part", ["description", ":pairs", ":rows", ":palettes", ":bytes", ":scales"]
)
def test_a_damaged_part_is_reported(part, arcbeam, tmp_path):
    folder = exported(arcbeam, "en_fast", tmp_path / "small")
    arrays = safetensors.numpy.load_file(folder / "weights.safetensors")
    name = next(name for name in sorted(arrays) if name.endswith(part))
    arrays[name] = arrays[name][..., 3:].copy()
    data, record = safetensors.numpy.save(arrays), json.loads((folder / "model.json").read_bytes())
    record["weights_sha256"] = hashlib.sha256(data).hexdigest()
    files = model_folder.Files(json.dumps(record).encode(), data)
    with pytest.raises(ArcbeamError, match="the file is damaged"):
        model_of(model_folder.decode(files))

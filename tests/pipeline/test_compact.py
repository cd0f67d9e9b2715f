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


def exported(arcbeam, model, folder, *options):
    result = arcbeam(
        "export", f"--model={model}", f"--output={folder}", "--output_format=compact", *options
    )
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


def test_a_model_loses_only_its_rarest_words_to_fit_a_size(arcbeam, tmp_path):
    folder = exported(arcbeam, "en_fast", tmp_path / "small", "--max_megabytes=3")
    assert 2.9e6 < model_bytes(folder) <= 3e6
    whole, small = (model_folder.read(model) for model in ("en_fast", folder))
    old, new = (model.components.describe() for model in (whole, small))
    for part, field in (("tagger", "features"), ("vectors", "words")):
        count = round(small.info["vocabulary_share"] * len(old[part][field]))
        assert new[part][field] == old[part][field][:count]
    words = small.components.word_list
    assert words.frequency("house") == whole.components.word_list.frequency("house") > 0
    assert new["word_list"]["words"].items() < old["word_list"]["words"].items()
    wanted = parser.load("en_fast").parse(parser.read(SAMPLE))
    for engine in ("native", "jax"):
        assert parser.evaluate(wanted, parser.load(folder, engine).parse(wanted))["LAS"] > 95


def test_a_model_with_a_tagger_can_be_fitted_to_a_size(arcbeam, tiny, tmp_path):
    limit = model_bytes(exported(arcbeam, tiny, tmp_path / "whole")) - 2000
    folder = exported(arcbeam, tiny, tmp_path / "small", f"--max_megabytes={limit / 1e6}")
    assert model_bytes(folder) <= limit
    gold = list(parser.read(SAMPLE))
    assert (
        parser.evaluate(parser.load(tiny).parse(gold), parser.load(folder).parse(gold))["LAS"] > 70
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            ["--output_format=compact", "--max_megabytes=0.01"],
            "does not fit into 0.01 MB; it takes",
        ),
        (["--output_format=compact", "--max_megabytes=0"], "max_megabytes"),
        (["--max_megabytes=5"], "needs --output_format=compact"),
    ],
)
def test_a_size_that_cannot_be_had_is_refused(options, message, arcbeam, tiny, tmp_path):
    result = arcbeam("export", f"--model={tiny}", f"--output={tmp_path / 'small'}", *options)
    assert result.code and message in result.err and not (tmp_path / "small").exists()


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

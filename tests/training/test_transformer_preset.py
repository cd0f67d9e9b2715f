import json
import shutil
import sys
from unittest import mock

import numpy as np
import pytest
import safetensors.numpy
from huggingface_hub.errors import RemoteEntryNotFoundError

import parser
from parser.models.layers.transformer import FROZEN
from parser.training.data.huggingface import load_encoder
from tests.support.encoders import WINDOW, write_checkpoint
from tests.support.helpers import SAMPLE, SMALL, assert_valid, conllu_of, weights_in, write

SETTINGS = SMALL | {"encoder.recurrent_layers": 0, "tokenizer.max_epochs": 1}
SETTINGS |= {"pretraining.max_epochs": 3, "pretraining.batch_size": 512}
STORED = "tagger/encoder/pretrained/transformer/"


@pytest.fixture
def folder(tmp_path):
    return write_checkpoint(tmp_path / "encoder", "roberta")


def test_it_is_fine_tuned_and_then_needs_nothing_but_its_own_folder(
    folder, tmp_path, arcbeam, monkeypatch
):
    options = {"dev": SAMPLE, "encoder": folder, "settings": SETTINGS}
    info = parser.train(SAMPLE, tmp_path / "m", **options).info
    assert (info["preset"], info["encoder"]["name"]) == ("transformer", "encoder")
    assert list(info["stages"]) == ["tokenizer", "pretraining", "global"]
    before = load_encoder(folder).weights["encoder"]["encoder"]["pretrained"]["transformer"]
    after = safetensors.numpy.load(weights_in(tmp_path / "m"))
    assert (after[STORED + FROZEN] == before[FROZEN].astype(np.float16)).all()
    moved = np.abs(after[STORED + "layer0/query/kernel"] - before["layer0"]["query"]["kernel"])
    assert 0.002 < moved.max() < 0.1

    with pytest.raises(parser.ArcbeamError, match="another --encoder"):
        other = write_checkpoint(tmp_path / "other", "bert")
        parser.train(SAMPLE, tmp_path / "m", **options | {"encoder": other})

    shutil.rmtree(folder)
    model, gold = parser.load(tmp_path / "m"), list(parser.read(SAMPLE))
    assert parser.evaluate(gold, model.parse(gold))["LAS"] > 90
    (long,) = model.parse([[form for sentence in gold[:9] for form in sentence.forms]])
    assert len(long) > WINDOW
    assert_valid(conllu_of([long]))

    assert arcbeam("export", "--model=m", "--output=copy").code == 0
    assert weights_in(tmp_path / "copy") == weights_in(tmp_path / "m")
    result = arcbeam("export", "--model=m", "--output=compiled", "--output_format=stablehlo")
    assert result.code and "cannot be exported as StableHLO" in result.err
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(parser.ArcbeamError, match=r"^this needs the `transformer` extra"):
        parser.load(tmp_path / "m")


def configured(**changes):
    def change(folder):
        config = json.loads((folder / "config.json").read_text()) | changes
        write(folder / "config.json", json.dumps({k: v for k, v in config.items() if v}))

    return change


def truncated(name):
    return lambda folder: write(folder / name, (folder / name).read_bytes()[:-20])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda folder: (folder / "model.safetensors").unlink(), "holds no model.safetensors"),
        (shutil.rmtree, "neither a folder nor a Hugging Face id"),
        (truncated("model.safetensors"), "model.safetensors: the file is truncated"),
        (truncated("config.json"), "config.json: the file is truncated"),
        (lambda folder: write(folder / "tokenizer.json", "{}"), "tokenizer.json: the file is"),
        (configured(model_type="gpt2"), "model_type is 'gpt2'; arcbeam reads bert"),
        (configured(position_embedding_type="relative_key"), "arcbeam reads absolute"),
        (configured(hidden_size=None), "config.json: lacks 'hidden_size'"),
        (configured(num_hidden_layers=3), "model.safetensors: lacks 'encoder.layer.2"),
        (configured(intermediate_size=7), "but config.json says (7,)"),
        (configured(vocab_size=9), "belongs to another model"),
    ],
)
def test_a_bad_encoder_is_refused_before_anything_is_written(folder, arcbeam, change, message):
    change(folder)
    result = arcbeam("train", f"--train={SAMPLE}", "--model=m", f"--encoder={folder}")
    assert result.code and message in result.err and "Traceback" not in result.err
    assert not (folder.parent / "m").exists()


@pytest.mark.parametrize("lacking", ["tokenizer.json", "model.safetensors"])
def test_an_id_that_lacks_a_file_is_not_taken_for_a_missing_folder(folder, monkeypatch, lacking):
    def fetch(_, file):
        if file == lacking:
            raise RemoteEntryNotFoundError("404", response=mock.MagicMock(headers={}))
        return folder / file

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fetch)
    with pytest.raises(parser.ArcbeamError, match=f"has this model, but without a {lacking}; "):
        load_encoder("some/model")


def test_an_id_that_cannot_be_fetched_is_named(monkeypatch):
    def unreachable(*_):
        raise ConnectionError("no route\nand a page of advice")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    with pytest.raises(parser.ArcbeamError, match=r"^some/model: no such folder, .*\(no route\)$"):
        load_encoder("some/model")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"preset": "fast"}, "needs --preset=transformer"), ({"init_from": "en"}, "drop --encoder")],
)
def test_only_a_new_transformer_takes_an_encoder(folder, tmp_path, options, message):
    with pytest.raises(parser.ArcbeamError, match=message):
        parser.train(SAMPLE, tmp_path / "m", encoder=folder, **options)


def test_weights_in_bfloat16_are_read(folder):
    import jax.numpy as jnp

    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    rounded = {name: array.astype(jnp.bfloat16) for name, array in weights.items()}
    safetensors.numpy.save_file(rounded, folder / "model.safetensors")
    table = load_encoder(folder).weights["encoder"]["encoder"]["pretrained"]["transformer"][FROZEN]
    expected = rounded["roberta.embeddings.word_embeddings.weight"].astype(np.float32)
    assert table.dtype == np.float32 and (table == expected).all()

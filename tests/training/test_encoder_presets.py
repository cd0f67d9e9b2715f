import shutil

import pytest

import parser
from experiments.raw_text import running_text
from parser.config.presets import DEFAULT_PRESET, configure
from parser.pipeline import model_folder
from parser.training.adapting.inheritance import inherited_settings
from parser.training.loop.warm_start import by_column_name
from tests.support.helpers import SAMPLE, SMALL, assert_valid, conllu_of, row, write
from tests.support.record_format import RECORDS


def test_the_default_preset_learns_everything_without_jackknifing_and_exports(
    trained, arcbeam, tmp_path
):
    run = trained("accurate")
    model = parser.load(run)
    assert model.info["preset"] == DEFAULT_PRESET == "accurate"
    assert list(model.info["stages"]) == ["tokenizer", "pretraining", "global"]
    parsed = model.parse(running_text(parser.read(SAMPLE)))
    assert_valid(conllu_of(parsed))
    scores = parser.evaluate(SAMPLE, parsed)
    assert min(scores[name] for name in ("Words", "AllTags", "Lemmas", "LAS")) > 90
    shutil.copytree(run / "checkpoints", tmp_path / "run" / "checkpoints")
    assert arcbeam("export", "--model=run", "--output=copy").code == 0
    weights = {(f / "weights.safetensors").read_bytes() for f in (run, tmp_path / "copy")}
    assert len(weights) == 1


def test_a_continued_model_learns_new_words_and_labels_and_keeps_the_old(tmp_path):
    words = [("Zorbs", 2, "agent", "ALIEN"), ("blick", 0, "root", "VERB")]
    rows = (row(n, form, *arc, upos=tag) for n, (form, *arc, tag) in enumerate(words, 1))
    old = list(parser.read(SAMPLE))
    new = 20 * f"# text = Zorbs blick\n{''.join(rows)}\n"
    path = write(tmp_path / "new.conllu", new + conllu_of(old[:3]))
    settings = {"pretraining.max_epochs": 4, "tokenizer.max_epochs": 1, "pretraining.passes": 10}
    settings |= {"pretraining.batch_size": 128}
    model = parser.train(path, tmp_path / "m", dev=path, init_from="en_fast", settings=settings)
    assert (
        model.info["preset"] == "fast"
        and parser.evaluate(path, model.parse(parser.read(path)))["LAS"] == 100
    )
    (sentence,) = parser.load(tmp_path / "m").parse("Zorbs blick")
    assert (sentence.upos[0], sentence.deprels[0]) == ("ALIEN", "agent")
    scores = parser.evaluate(old[3:], model.parse(running_text(old[3:])))
    assert min(scores["Words"], scores["Lemmas"]) > 90 and scores["LAS"] > 60
    with pytest.raises(parser.ArcbeamError, match="another --init_from"):
        parser.train(path, tmp_path / "m", dev=path, preset="fast", settings=settings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "weiss"}, "drop --preset=weiss"),
        ({"settings": {"encoder.hidden_size": 7}}, "encoder.hidden_size cannot change"),
        ({"settings": {"network.system": "arc_hybrid"}}, "network.system cannot change"),
        ({"init_from": "nowhere"}, "no such model folder"),
    ],
)
def test_what_cannot_be_continued_is_refused(tmp_path, options, message):
    with pytest.raises(parser.ArcbeamError, match=message):
        parser.train(SAMPLE, tmp_path, **{"init_from": "en_fast"} | options)


def test_continuing_is_gentler_unless_settings_say_otherwise():
    base = model_folder.read(RECORDS / "1" / "accurate")
    settings = inherited_settings(base, "accurate", {"tokenizer.learning_rate": 0.5})
    config = configure("accurate", settings, is_continued=True)
    assert (config.pretraining.learning_rate, config.pretraining.weight_decay) == (0.001, 0)
    assert (config.tokenizer.learning_rate, config.encoder.hidden_size) == (0.5, 12)


def test_an_encoder_needs_no_tags_and_can_end_with_the_perceptron(tmp_path):
    path = write(
        tmp_path / "bare.conllu", row(1, "Hello", 0, "root") + row(2, "you", 1, "vocative")
    )
    settings = SMALL | {"structured.method": "perceptron", "encoder.recurrent_layers": 0}
    settings |= {"network.system": "arc_hybrid"}
    model = parser.train(path, tmp_path / "m", settings=settings)
    assert list(model.info["stages"]) == ["pretraining", "perceptron"]
    (sentence,) = model.parse("Hello you")
    assert (sentence.upos, sentence.deprels) == (["_", "_"], ["root", "vocative"])


def test_the_defaults_follow_the_size_of_the_treebank_and_settings_overrule_them():
    small, usual, large = (configure("accurate", num_words=n) for n in (20_000, 204_000, 2_000_000))
    assert usual == configure("accurate")
    assert small.pretraining.passes > usual.pretraining.passes == large.pretraining.passes
    assert small.encoder.dropout > usual.encoder.dropout
    assert large.pretraining.max_epochs < usual.pretraining.max_epochs
    assert configure("accurate", {"pretraining.passes": 1}, num_words=100).pretraining.passes == 1
    assert configure("weiss", num_words=100) == configure("weiss")


def test_a_model_that_learns_a_new_column_keeps_each_output_layer_with_its_own():
    old = {"encoder": "e", "emissions": "upos", "transitions": "t", "heads_0": "f", "heads_1": "r"}
    moved = by_column_name(old, ["upos", "feats", "rule"], ["upos", "xpos", "feats", "rule"])
    assert moved == {"encoder": "e", "emissions": "upos", "transitions": "t"} | {
        "heads_1": "f",
        "heads_2": "r",
    }
    moved = by_column_name(old, ["xpos", "feats", "rule"], ["upos", "xpos", "feats", "rule"])
    assert moved == {"encoder": "e", "heads_1": "f", "heads_2": "r"}

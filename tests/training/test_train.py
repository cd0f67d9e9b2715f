import json
import shutil

import pytest

import parser
from experiments.raw_text import running_text
from parser.config.presets import PRESETS, configure
from parser.training.data.treebanks import split_treebanks
from parser.training.fit import fit
from parser.training.loop import checkpoints
from parser.training.recipe import Recipe
from tests.support import twins
from tests.support.helpers import (
    QUICK,
    SAMPLE,
    TINY,
    TINY_FLAGS,
    assert_valid,
    conllu_of,
    row,
    weights_in,
    write,
)


def sample_without(*columns):
    sentences = list(parser.read(SAMPLE))
    for sentence in sentences:
        for name in columns:
            setattr(sentence, name, [] if name == "comments" else ["_"] * len(sentence))
    return sentences


def test_one_command_learns_the_whole_pipeline(tiny):
    model = parser.load(tiny)
    parsed = model.parse(running_text(parser.read(SAMPLE)))
    assert_valid(conllu_of(parsed))
    scores = parser.evaluate(SAMPLE, parsed)
    assert min(scores[name] for name in ("Sentences", "Words", "AllTags", "Lemmas")) > 90
    assert scores["LAS"] > 75
    saved = parser.evaluate(SAMPLE, model.parse(parser.read(SAMPLE)))
    assert model.info["dev_scores"]["LAS"] == round(saved["LAS"], 2)
    stages = ["tokenizer", "jackknife1", "jackknife2", "tagger", "pretraining", "perceptron"]
    assert list(model.info["stages"]) == stages


@pytest.mark.parametrize("run", ["chen_manning", "zhang_nivre", "eisner", "chu_liu_edmonds"])
def test_every_preset_learns_the_sample(trained, run):
    model = parser.load(trained(run))
    preset, refused = model.info["preset"], "structured" if run == "chen_manning" else "softmax"
    parsed = model.parse(parser.read(SAMPLE))
    assert_valid(conllu_of(parsed))
    assert parser.evaluate(SAMPLE, parsed)["LAS"] > 85
    with pytest.raises(parser.ArcbeamError, match="use --decoder="):
        model.parse("a", decoder=refused)
    if preset == "mst":
        for options in ({"kbest": 2}, {"confidence": True}):
            with pytest.raises(parser.ArcbeamError, match="needs a transition-based model"):
                model.parse("a", **options)
        assert not all(twins.is_projective(sentence.heads) for sentence in parsed)
        with pytest.raises(parser.ArcbeamError, match="limit of 640 words"):
            model.parse([["a"] * 641])


def test_an_interrupted_run_exports_and_resumes_to_the_same_model(
    arcbeam, tmp_path, tiny, monkeypatch
):
    command = "train", f"--train={SAMPLE}", f"--dev={SAMPLE}", "--model=run", *TINY_FLAGS
    save = checkpoints.Checkpoints.save

    def save_then_interrupt(self, progress, trees):
        save(self, progress, trees)
        if progress.epochs == 1 and self.folder.name in ("tagger", "pretraining", "perceptron"):
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints.Checkpoints, "save", save_then_interrupt)
    assert arcbeam(*command).code == 130
    assert "the parser has no checkpoint yet" in arcbeam("export", "--model=run", "--output=x").err
    assert "tagger: resuming after epoch 1" in arcbeam(*command).err
    assert "training has not finished" in arcbeam("parse", "--model=run", SAMPLE).err
    assert arcbeam("export", "--model=run", "--output=early").code == 0
    assert_valid(arcbeam("parse", "--model=early", SAMPLE).out)
    assert [arcbeam(*command).code for _ in range(2)] == [130, 0]
    assert arcbeam("export", "--model=run", "--output=early").code == 1
    assert arcbeam("export", "--model=run", "--output=early", "--overwrite").code == 0
    weights = {
        (folder / "weights.safetensors").read_bytes()
        for folder in (tiny, tmp_path / "run", tmp_path / "early")
    }
    assert len(weights) == 1
    assert len({arcbeam("parse", f"--model={name}", SAMPLE).out for name in ("run", "early")}) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "seed=1, not 2"),
        ({"max_epochs": 1}, "tokenizer.max_epochs=2, not 1"),
        ({"dev": None}, "other training or dev data"),
    ],
)
def test_another_run_is_not_resumed_or_overwritten(tiny, change, message):
    with pytest.raises(parser.ArcbeamError, match=f"holds a run with {message}.*--overwrite"):
        parser.train(SAMPLE, tiny, **{"dev": SAMPLE, "preset": "weiss", "settings": TINY} | change)


def test_a_damaged_checkpoint_is_named(tiny, tmp_path):
    run = shutil.copytree(tiny, tmp_path / "run")
    (run / "model.json").unlink()
    shutil.rmtree(run / "checkpoints" / "tokenizer" / "2")
    with pytest.raises(parser.ArcbeamError, match="tokenizer: the checkpoint is damaged"):
        parser.train(SAMPLE, run, dev=SAMPLE, preset="weiss", settings=TINY)


def test_a_treebank_without_text_or_lemmas_trains_and_parse_says_so(arcbeam, tmp_path):
    path = write(tmp_path / "bare.conll", conllu_of(sample_without("comments", "lemmas", "feats")))
    trained = arcbeam("train", f"--train={path}", "--model=bare", *TINY_FLAGS, "--set=folds=0")
    assert trained.code == 0 and "training weiss on 40 sentences" in trained.err
    text = write(tmp_path / "text", "The dog likes the garden .")
    code, out, err = arcbeam("parse", "--model=bare", text)
    assert code == 0 and "2\tdog\t_\tNOUN\tNN\t_\t" in out
    assert "predicts no lemmas" in err and "cannot tokenise raw text" in err
    refused = arcbeam("parse", "--model=bare", "--input_format=text", text)
    assert refused.code == 1 and "--input_format=tokens" in refused.err


def test_one_untagged_word_is_enough_to_train_on(tmp_path):
    path = write(tmp_path / "one.conllu", row(1, "Hello", 0, "root"))
    settings = QUICK | {"structured.beam_size": 2}
    model = parser.train(path, tmp_path / "m", preset="weiss", max_epochs=1, settings=settings)
    (sentence,) = model.parse("Hello again , world")
    assert twins.is_tree(sentence.heads) and sorted(sentence.deprels) == [*["dep"] * 3, "root"]


def test_a_column_that_one_file_lacks_is_masked(tmp_path):
    lacking = write(tmp_path / "b", 3 * conllu_of(sample_without("xpos", "feats", "lemmas")))
    settings = QUICK | {"structured.max_epochs": 0, "pretraining.max_epochs": 1}
    model = parser.train(
        [SAMPLE, lacking], tmp_path / "m", dev=SAMPLE, preset="weiss", settings=settings
    )
    assert min(model.info["dev_scores"][name] for name in ("XPOS", "UFeats", "Lemmas")) > 95


def test_a_script_without_spaces_and_words_with_spaces_are_learned(tmp_path):
    sentences = sample_without("comments")
    for sentence in sentences:
        sentence.forms = [
            "".join(chr(0x4E00 + ord(letter)) for letter in form[:3]).replace("乤", "乤 ").strip()
            for form in sentence.forms
        ]
        sentence.multiword_tokens, sentence.misc = [], ["SpaceAfter=No"] * len(sentence)
        sentence.comments = [f"# text = {sentence.text}"]
    assert any(" " in form for sentence in sentences for form in sentence.forms)
    path = write(tmp_path / "unspaced.conllu", conllu_of(sentences))
    settings = QUICK | {"structured.max_epochs": 0, "pretraining.max_epochs": 1}
    settings["tokenizer.max_epochs"] = 16
    model = parser.train(path, tmp_path / "m", dev=path, preset="weiss", settings=settings)
    parsed = model.parse("".join(sentence.text for sentence in sentences))
    assert parser.evaluate(path, parsed)["Words"] > 90
    assert any(" " in form for sentence in parsed for form in sentence.forms)


@pytest.mark.parametrize("preset", PRESETS)
def test_max_epochs_caps_every_stage_and_settings_survive_json(preset):
    config = configure(preset, max_epochs=1)
    assert max(v for name, v in config.settings().items() if name.endswith("max_epochs")) == 1
    assert configure("weiss", json.loads(json.dumps(config.settings()))) == config


def test_a_recipe_of_sentences_in_memory_is_the_same_run_as_one_from_files(tiny, tmp_path):
    unfinished = shutil.ignore_patterns("model.json", "weights.safetensors")
    run, gold = (
        shutil.copytree(tiny, tmp_path / "run", ignore=unfinished),
        list(parser.read(SAMPLE)),
    )
    fit(Recipe("weiss", configure("weiss", TINY), split_treebanks([gold], [gold])), run)
    assert weights_in(run) == weights_in(tiny)


def test_an_export_follows_a_stage_that_moves_on_while_it_reads(tiny, tmp_path, monkeypatch):
    stage = checkpoints.Checkpoints(tiny / "checkpoints" / "tokenizer")
    now = stage.progress()
    seen = iter([checkpoints.Progress(now.history[:1])])  # its checkpoint is gone
    monkeypatch.setattr(stage, "progress", lambda: next(seen, now))
    progress, best = stage.best_so_far(parser.load(tiny).engine.shapes(["tokenizer"]))
    assert progress == now and set(best) == {"tokenizer"}

"""Dev is scored only if it is large enough, and no model of the run has learned it."""

import json

import pytest

import parser
from tests.support.helpers import SAMPLE, conllu_of, metrics_in, write

GOLD = list(parser.read(SAMPLE))


def variant(suffix):
    sentences = [sentence.copy() for sentence in GOLD]
    for sentence in sentences:
        sentence.forms = [form + suffix for form in sentence.forms]
    return sentences


NEW = [sentence for suffix in "abcdefghijkl" for sentence in variant(suffix)]


@pytest.fixture
def split(tmp_path, monkeypatch):
    """Gives the training, dev and silver sentences that `train` would use."""

    def stop(recipe, *_, **__):
        silver, data = recipe.silver, recipe.treebanks
        extra = silver.sentences(silver.chunks(0)[0]) if silver else []
        raise KeyboardInterrupt(data.train, data.dev, extra)

    def sentences(train, dev=None, **options):
        files = {"train": train, "dev": dev}
        paths = {n: s and write(tmp_path / n, conllu_of(s)) for n, s in files.items()}
        with pytest.raises(KeyboardInterrupt) as stopped:
            parser.train(model=tmp_path / "m", **paths, **options)
        return [{tuple(s.forms) for s in part} for part in stopped.value.args]

    monkeypatch.setattr("parser.training.train.fit", stop)
    return sentences


def forms_of(sentences):
    return {tuple(sentence.forms) for sentence in sentences}


def test_a_few_corrections_are_all_learned_and_give_no_score_or_calibration(
    arcbeam, tmp_path, tiny
):
    write(tmp_path / "few", conllu_of(NEW[:8]))
    write(tmp_path / "dev", conllu_of(NEW[8:10]))
    flags = "--train=few", "--dev=dev", f"--init_from={tiny}", "--model=m", "--set=folds=0"
    flags += "--max_epochs=2", "--set=pretraining.patience=1", "--set=structured.beam_size=4"
    code, _, err = arcbeam("train", *flags)
    assert code == 0 and "there are no scores" in err and "LAS" not in err
    new, old = (
        json.loads((folder / "model.json").read_bytes()) for folder in (tmp_path / "m", tiny)
    )
    assert new["calibration"] == old["calibration"] and new["info"]["dev_scores"] == {}
    assert {stage["best_epoch"] for stage in new["info"]["stages"].values()} == {2}
    assert {row["dev_score"] for row in metrics_in(tmp_path / "m")} == {None}
    assert "best epoch 2 of 2" in arcbeam("info", "--model=m").out
    assert "Confidence=" in arcbeam("parse", "--model=m", "dev", "--confidence").out


def test_a_tenth_is_held_out_only_if_that_is_enough_to_score_on(split):
    assert split(GOLD)[:2] == [forms_of(GOLD), set()]
    train, dev, _ = split(NEW)
    assert len(dev) > 40 and not train & dev and train | dev == forms_of(NEW)


def test_dev_holds_nothing_that_the_continued_model_learned(split, tiny):
    assert split(NEW, dev=variant("z") + GOLD, init_from=tiny)[1] == forms_of(variant("z"))
    held_out = split(GOLD + NEW + GOLD, init_from=tiny)[1]
    assert held_out and held_out < forms_of(NEW)


def test_dev_holds_nothing_that_the_teacher_learned_and_silver_nothing_of_dev(
    split, tiny, tmp_path
):
    text, dev = write(tmp_path / "text", conllu_of(variant("y") + variant("z"))), variant("z")
    parser.tritrain(text, silver := tmp_path / "silver", parsers=tiny)
    _, used, extra = split(NEW, dev=dev + GOLD, silver=silver, preset="weiss")
    assert used == forms_of(dev) and extra and extra <= forms_of(variant("y"))


def test_a_bundled_model_knows_its_treebank(split, data_folder):
    learned = list(parser.read(data_folder / "treebanks/en_ewt/en_ewt-ud-train.conllu.gz"))[:200]
    assert split(GOLD, dev=learned + NEW, init_from="en_fast")[1] == forms_of(NEW)

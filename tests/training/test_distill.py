import signal

import pytest

import parser
from parser.training.distillation.noise import with_noise
from tests.support.encoders import write_checkpoint
from tests.support.helpers import (
    SAMPLE,
    SMALL,
    assert_valid,
    conllu_of,
    finish,
    row,
    sentences_in,
    start_child,
    write,
)

STUDENT = SMALL | {"pretraining.max_epochs": 3, "pretraining.passes": 2, "structured.max_epochs": 0}
TEACHER = STUDENT | {"encoder.recurrent_layers": 0}


def test_distill_resumes_after_kills_and_its_steps_share_one_dev_set(arcbeam, tmp_path):
    write_checkpoint(tmp_path / "encoder", "roberta")
    texts = [sentence.text for sentence in parser.read(SAMPLE)]
    write(tmp_path / "text.txt", "".join(f"Then, {text}\nSee Tab. 2 today.\n" for text in texts))
    write(tmp_path / "forms.txt", "oxen ox\n")
    settings = STUDENT | {f"teacher.{name}": value for name, value in TEACHER.items()}
    command = ["distill", f"--train={SAMPLE}", f"--dev={SAMPLE}", "--text=text.txt", "--model=m"]
    command += ["--encoder=encoder", "--lexicon=forms.txt", "--size=small", "--precision=float32"]
    command += [f"--set={name}={value}" for name, value in settings.items()]

    code, errors = finish(start_child("kill:pretraining:update", *command, cwd=tmp_path))
    assert code == -signal.SIGKILL and "this will take roughly" in errors
    code, errors = finish(start_child("kill:silver:shard", *command, cwd=tmp_path))
    assert code == -signal.SIGKILL and "pretraining: resuming after epoch 1" in errors
    result = arcbeam(*command)
    assert result.code == 0, result.err
    for message in ("teacher, done", "vectors, done", "continuing after 1 shard"):
        assert message in result.err

    model, teacher = parser.load(tmp_path / "m"), parser.load(tmp_path / "m.work" / "teacher")
    assert model.info["data_sha256"] == teacher.info["data_sha256"]
    assert model.info["silver"]["words"] > 0 and model.info["vectors"]["coverage"] > 50
    assert model.engine.components.word_list.abbreviations["Tab"]
    assert "oxen" in model.engine.components.lemmatizer.ranker.lexicon
    assert_valid(conllu_of(model.parse(texts[0], confidence=True)))
    assert "already trained" in arcbeam(*command).err
    result = arcbeam(*command, "--seed=2")
    assert result.code == 1 and "holds work with other --seed" in result.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--text is required"),
        (["--text=missing.txt"], "missing.txt"),
        (["--text=empty.txt", "--teacher=en"], "empty.txt: holds no words"),
        (["--text=text.txt", "--teacher=en", "--encoder=x"], "--encoder is for training a teacher"),
        (["--text=text.txt", "--set=teacher.size=1"], "there is no setting 'size'"),
        (["--text=text.txt", "--teacher=en", "--work=."], "text.txt: is in the way"),
    ],
)
def test_distill_refuses_before_it_trains(flags, message, arcbeam, tmp_path):
    write(tmp_path / "empty.txt", "\n")
    write(tmp_path / "text.txt", "Some words.\n")
    result = arcbeam("distill", f"--train={SAMPLE}", "--model=m", *flags)
    assert result.code and message in result.err
    assert (tmp_path / "text.txt").read_text() == "Some words.\n"


def test_noise_adds_signs_as_the_treebank_annotates_them():
    gold = sentences_in(row(1, "*", 2, "punct", upos="PUNCT") + row(2, "Go", 0, "root") + "\n")
    plain = row(1, "Ann", 2, "nsubj", upos="PROPN") + row(2, "left", 0, "root") + "\n"
    noisy = with_noise(sentences_in(plain * 500), gold, {"bullet": "*"}, seed=1)
    found = {(" ".join(s.forms), *s.heads) for s in noisy}
    assert found >= {
        ("Ann left", 2, 0),
        ("ann left", 2, 0),
        ("@ann left", 2, 0),
        ("* Ann left", 3, 3, 0),
    }

"""A command replaces or deletes only what arcbeam wrote, or the file that `--output` names."""

import shutil

import pytest

from tests.support.helpers import SAMPLE, train_command, weights_in, write

FOREIGN = "a stranger's\n"


def plant(folder, name, content=FOREIGN):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return write(folder / name, content)


def test_shards_leave_other_parts_alone(arcbeam, tmp_path):
    text, other = (plant(tmp_path, f"d/part-0000{n}.txt", "Dogs bark.") for n in (0, 1))
    command = "parse", text, "--output_dir=d", "--overwrite", "--until=tokenize"
    assert arcbeam(*command).code == arcbeam(*command, "--output_format=jsonl").code == 0
    assert text.read_text() == other.read_text() == "Dogs bark."
    assert [path.name for path in tmp_path.glob("d/part-000000.*")] == ["part-000000.jsonl"]


@pytest.mark.parametrize("name", ["part-000000.conllu", "part-7.conllu", "job.json", "_SUCCESS"])
def test_a_foreign_file_where_shards_go_is_refused(arcbeam, tmp_path, name):
    path = plant(tmp_path, f"d/{name}")
    code, _, err = arcbeam("parse", SAMPLE, "--output_dir=d", "--overwrite", "--until=tokenize")
    assert code == 1 and f"{name}: is in the way" in err and path.read_text() == FOREIGN


def test_old_shards_are_not_deleted_if_they_are_the_input_or_were_not_recorded(arcbeam, tmp_path):
    flags = "--output_dir=d", "--overwrite", "--until=tokenize"
    arcbeam("parse", SAMPLE, *flags)
    shard = tmp_path / "d" / "part-000000.conllu"
    assert "would destroy the input" in arcbeam("parse", shard, *flags, "--offsets").err
    added = plant(tmp_path, "d/part-000001.conllu")
    assert "is in the way" in arcbeam("parse", SAMPLE, *flags, "--offsets").err
    assert shard.read_text() == SAMPLE.read_text() and added.read_text() == FOREIGN


def test_tritrain_leaves_a_foreign_shards_folder(arcbeam, tmp_path, tiny):
    kept = plant(tmp_path, "out.shards/notes.txt")
    assert arcbeam("tritrain", SAMPLE, f"--parsers={tiny}", "--output=out").code == 0
    assert list(kept.parent.iterdir()) == [kept]


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
@pytest.mark.parametrize(
    "name",
    [
        *("weights.safetensors", "model.json", "metrics.jsonl", "checkpoints/run.json"),
        *("checkpoints/vectors.safetensors", "checkpoints/tagger/1/data"),
    ],
)
def test_train_refuses_to_replace_a_foreign_file(arcbeam, tmp_path, name, flags):
    path = plant(tmp_path, f"run/{name}")
    code, _, err = arcbeam(*train_command("weiss", "run"), *flags)
    assert code == 1 and "is in the way" in err and path.read_text() == FOREIGN


def test_overwrite_discards_the_old_run_and_nothing_else(arcbeam, tmp_path, tiny, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    run = shutil.copytree(tiny, tmp_path / "run")
    names = ["checkpoints/best.pt", "checkpoints/tagger/notes", "tensorboard/mine/log"]
    names += ["tensorboard/tagger/events.out.tfevents.1700000000.host", ".discarded/x"]
    foreign = {plant(run, name) for name in names}
    monkeypatch.setattr("parser.training.start.initial_components", interrupt)
    assert arcbeam(*train_command("weiss", "run"), "--overwrite").code == 130
    left = {path for path in run.rglob("*") if path.is_file() and path.suffix != ".lock"}
    assert left == foreign | {run / "model.json", run / "weights.safetensors"}


@pytest.mark.parametrize(
    ("name", "kind"),
    [("weights.safetensors", "model"), ("model.json", "model"), ("search.jaxexport", "stablehlo")],
)
def test_export_refuses_to_replace_a_foreign_file(arcbeam, tmp_path, tiny, name, kind):
    path = plant(tmp_path, f"out/{name}")
    flags = f"--model={tiny}", "--output=out", f"--output_format={kind}", "--overwrite"
    code, _, err = arcbeam("export", *flags)
    assert code == 1 and "is in the way" in err and path.read_text() == FOREIGN


@pytest.mark.parametrize(
    "command",
    [
        f"show {SAMPLE} --gold=g --errors_only --output=g",
        "show g --output=link",
        "embed g --output=./g",
        "tritrain --parsers=g --output=g --overwrite",
        f"tritrain --parsers={SAMPLE} --match_lengths=g --max_words=9 --output=g --overwrite",
        "parse g --model=m --output=m/weights.safetensors",
        "train --train=g --init_from=m --model=m --overwrite --max_epochs=1",
    ],
    ids=lambda command: command.replace(str(SAMPLE), "S"),
)
def test_an_input_is_never_the_output(arcbeam, tmp_path, tiny, command):
    shutil.copytree(tiny, tmp_path / "m", ignore=shutil.ignore_patterns("checkpoints"))
    (tmp_path / "link").symlink_to(shutil.copy(SAMPLE, tmp_path / "g"))
    code, _, err = arcbeam(*command.split())
    assert code == 1 and "would destroy the input" in err
    assert (tmp_path / "g").read_text() == SAMPLE.read_text()
    assert weights_in(tmp_path / "m") == weights_in(tiny)


@pytest.mark.parametrize("command", ["show", "parse"])
def test_text_is_not_written_under_the_name_of_an_image(arcbeam, tmp_path, command):
    code, _, err = arcbeam(command, SAMPLE, "--output=x.PNG")
    assert code == 1 and "cannot be written as .png" in err and not list(tmp_path.iterdir())

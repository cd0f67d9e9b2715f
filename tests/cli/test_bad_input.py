import gzip
import hashlib
import json
import shutil

import numpy as np
import pytest
import safetensors.numpy

from tests.support.helpers import SAMPLE, row, sentences_in, write

GOOD = row(1, "Fine", 0, "root") + "\n"


def assert_refused(result, message, code=1):
    assert (result.code, result.out) == (code, "")
    assert result.err.startswith("arcbeam: error: ") and message in result.err


@pytest.mark.parametrize(
    ("heads", "message"),
    [
        ((0, 3, 2), "4: the heads form a cycle: 2 -> 3 -> 2"),
        ((0, 1, 9), "5: HEAD is 9, out of range"),
        ((0, "_", 1), "4: HEAD is missing"),
    ],
)
def test_gold_must_be_a_tree(arcbeam, tmp_path, heads, message):
    rows = "".join(row(number, "a", head, "dep") for number, head in enumerate(heads, 1))
    bad = write(tmp_path / "bad.conllu", GOOD + rows + "\n" + GOOD)
    for arguments in (
        *[("train", f"--train={SAMPLE},{bad}", "--model=model")] * ("_" not in heads),
        ("train", f"--train={SAMPLE}", f"--dev={bad}", "--model=model"),
        ("evaluate", bad, bad),
        ("combine", bad, bad, "--output=model"),
    ):
        assert_refused(arcbeam(*arguments), f"bad.conllu:{message}")
        assert not (tmp_path / "model").exists()
    skipped = arcbeam("combine", bad, bad, "--skip_invalid")
    assert skipped.out == 2 * GOOD and "skipped 1 invalid sentence" in skipped.err
    assert json.loads(arcbeam("evaluate", bad, bad, "--skip_invalid", "--json").out)["LAS"] == 100
    assert len(sentences_in(arcbeam("parse", bad).out)) == 3


def test_parse_stops_at_damaged_conllu_or_skips_and_counts(arcbeam, tmp_path):
    path = write(tmp_path / "no-extension", GOOD + GOOD.replace("\t", " ") * 2 + GOOD)
    assert_refused(arcbeam("parse", path), "no-extension:3: the columns are separated by spaces")
    code, out, err = arcbeam("parse", path, "--skip_invalid")
    assert (code, len(sentences_in(out))) == (0, 2) and "skipped 2 invalid sentences" in err


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (gzip.compress(b"Some text.\n" * 50, mtime=0)[:-12], [], "the file is damaged"),
        ("Some text.\n".encode("utf-16-le"), [], "in:1: the file is binary, or UTF-16 without"),
        (
            "Some text.\n".encode("utf-32"),
            [],
            "in:1: the file is in UTF-32; pass --encoding=utf-32",
        ),
        (
            "Fine.\nZo\ud800.".encode("utf-16", "surrogatepass"),
            [],
            "in:2: byte 0x00 is not valid utf-16",
        ),
        (b"Fine.\n" + b"a " * 5_000_001, [], "in:2: the line is longer than the limit"),
        (b"Fine.\n" + b"a" * 1_000_001, [], "in:2: a word is longer than the limit"),
        (b"Fine\n" + b"a " * 10_001, ["--input_format=tokens"], "in:2: the sentence is longer"),
        (b"Fine\n" + b"a " * 10_001, ["--sentence_per_line"], "in:2: the sentence is longer"),
        (b"Fine.", ["--encoding=klingon"], "unknown text encoding 'klingon'"),
        (b"Fine.", ["--beam_size=0"], "beam_size must be between 1 and"),
        (b"Fine.", ["missing.txt"], "missing.txt: no such file"),
        (b"Fine.", ["."], "no file has a known extension"),
        (
            b"Fine.",
            ["--model=nowhere"],
            "nowhere: no such model folder; the bundled models are: en",
        ),
        (b"Fine.", ["--model=."], "holds no model.json"),
        (b"\xff", ["--output=no/such/folder"], "no/such/folder: cannot be written"),
        (b"\xff", ["--output=."], "cannot be written: it is a folder"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_parse_names_the_cause(arcbeam, tmp_path, content, flags, message):
    assert_refused(arcbeam("parse", write(tmp_path / "in", content), *flags), message)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.json", lambda data: data[:500], "truncated or damaged"),
        ("model.json", lambda data: b"[]", "not written by arcbeam"),
        ("model.json", lambda data: data.replace(b'"tagset"', b'"x"'), "is damaged"),
        ("model.json", lambda data: data.replace(b'n": 2,', b'n": 99,', 1), "a newer arcbeam"),
        ("weights.safetensors", lambda data: data[:-1], "truncated or damaged"),
    ],
)
def test_a_damaged_model_is_named(arcbeam, tmp_path, tiny, name, damage, message):
    path = shutil.copytree(tiny, tmp_path / "copy") / name
    write(path, damage(path.read_bytes()))
    result = arcbeam("parse", "--model=copy", SAMPLE)
    assert_refused(result, message)
    assert f"copy/{name}: " in result.err


@pytest.mark.parametrize("name", ["vectors", "other/kernel", "tagger/other"])
def test_weights_that_an_edited_description_leaves_out_are_refused(arcbeam, tmp_path, tiny, name):
    folder = shutil.copytree(tiny, tmp_path / "copy")
    arrays = safetensors.numpy.load_file(folder / "weights.safetensors")
    data = safetensors.numpy.save(arrays | {name: np.ones((4, 2), np.float16)})
    record = json.loads((folder / "model.json").read_bytes())
    write(folder / "weights.safetensors", data)
    record["weights_sha256"] = hashlib.sha256(data).hexdigest()
    write(folder / "model.json", json.dumps(record))
    result = arcbeam("parse", "--model=copy", SAMPLE)
    assert_refused(result, f"it gives {name} the shape None, the weights (4, 2)")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--set=network.hiden_sizes=8", "did you mean network.hidden_sizes"),
        ("--set=network.dropout=2", "network.dropout must be between 0 and 0.99"),
        ("--set=folds=many", "folds must be a whole number"),
        ("--set=structured.phi=h3", "structured.phi names 'h3'"),
        ("--set=network.system=arc_eager", "must be one of arc_standard, arc_hybrid, not"),
        ("--set=parser=linear", "a linear parser needs structured.method=perceptron"),
        ("--set=parser=mine", "parser must be one of network, encoder"),
        ("--max_epochs=0", "max_epochs must be at least 1"),
        ("--dev=empty", "empty: the file holds no usable sentence"),
        ("--model=empty/model", "the folder cannot be made"),
    ],
)
def test_train_checks_everything_first(arcbeam, tmp_path, flag, message):
    write(tmp_path / "empty", "")
    arguments = f"--train={SAMPLE}", "--model=model", "--quiet", flag
    assert_refused(arcbeam("train", *arguments), message)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a command"),
        (["prase"], "there is no command 'prase'"),
        (["parse", "--preset=mst"], "preset"),
        (["train", "--model=m"], "--train or --treebank is required"),
        (["train", "--model=m", "--train=a", "b"], "join several files with commas"),
        (["evaluate", "one"], "name a gold file"),
        (["combine", "a", "b", "--weights=x,y"], "--weights takes numbers"),
    ],
)
def test_a_wrong_command_line_exits_with_2(arcbeam, arguments, message):
    assert_refused(arcbeam(*arguments), message, code=2)


def test_help_shows_only_the_subcommands_flags(arcbeam):
    parse, train = (arcbeam(command, "--help").out for command in ("parse", "train"))
    assert "--beam_size" in parse and "--preset" not in parse
    assert "--preset" in train and "--beam_size" not in train


def test_output_is_replaced_only_when_complete_and_may_be_the_input(arcbeam, tmp_path):
    content = SAMPLE.read_text() * 200 + "1\tbroken\n"
    path = write(tmp_path / "corpus.conllu", content)
    assert arcbeam("parse", path, f"--output={path}", "--until=tokenize").code == 1
    assert path.read_text() == content and list(tmp_path.iterdir()) == [path]
    write(path, SAMPLE.read_text())
    assert arcbeam("parse", path, f"--output={path}") == (0, "", "")
    assert path.read_text() == arcbeam("parse", SAMPLE).out

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import parser
from experiments.raw_text import running_text
from parser.base import limits
from parser.base.errors import BadSentences, InputError
from parser.cli import parse
from parser.formats import raw_sentences
from parser.formats.conllu import read_conll
from parser.formats.source import Source, StringSource
from parser.formats.tokenized import read_tokens
from parser.jobs.parse_task import ParseTask
from parser.text.segmenter import Segmenter
from tests.support.helpers import COMMAND, SAMPLE, finish, row, write

GOLD = list(parser.read(SAMPLE))
LINES = ["", " \t", "# text = a", "a\u00a0b c", "e\u0301", row(1, "a")[:-1], row(2, "b")[:-1]]


@pytest.fixture(autouse=True)
def small_portions(monkeypatch):
    monkeypatch.setattr(parse, "PORTION_WORDS", 100)


def outcome(sentences):
    try:
        return [(sentence, sentence.line) for sentence in sentences]
    except InputError as error:
        return str(error)


@pytest.mark.parametrize(
    ("cut", "read"),
    [(raw_sentences.cut_conll, read_conll), (raw_sentences.cut_tokens, read_tokens)],
)
@given(lines=st.lists(st.sampled_from(LINES), max_size=8))
def test_cutting_and_then_reading_is_reading(cut, read, lines):
    source = StringSource("\n".join(lines))
    later = (piece.read() for piece in cut(source.blocks(), "f"))
    assert outcome(later) == outcome(read(source.blocks(), "f", BadSentences()))


def test_the_last_round_of_shards_is_shared_out_evenly(tmp_path, tiny):
    text = write(tmp_path / "a.txt", "a dog\n" * 130)
    task = ParseTask([Source(text)], str(tiny), "jax", {"input_format": "tokens"}, "conllu", 100, 2)
    shards = [(shard.first_id, len(shard.items)) for shard in task.shards()]
    assert shards == [(1, 50), (51, 50), (101, 15), (116, 15)]


def test_the_output_is_that_of_one_process(arcbeam, tmp_path, tiny):
    write(tmp_path / "parser.py", "raise SystemExit('a module of the user')")
    write(tmp_path / "a.txt", running_text(GOLD))
    write(tmp_path / "bare.conllu", "".join(f"{row(1, 'a')}{row(2, 'dog')}\n" for _ in range(70)))
    command = "parse", f"--model={tiny}", "bare.conllu", "a.txt", SAMPLE, "bare.conllu"
    wanted = arcbeam(*command)
    assert wanted.code == 0 and arcbeam(*command, "--workers=2") == wanted


@pytest.mark.parametrize("skip", [False, True])
def test_a_bad_sentence_is_treated_as_in_one_process(arcbeam, tmp_path, tiny, skip):
    write(
        tmp_path / "a.txt",
        "a dog\n" * 70 + "x" * (limits.MAX_WORD_CHARS + 1) + "\n\n" + "a cat\n" * 70,
    )
    command = "parse", f"--model={tiny}", "a.txt", "--input_format=tokens", "--until=tokenize"
    command += f"--skip_invalid={skip}", "--output_format=jsonl"
    wanted = arcbeam(*command, "--output=one")
    assert "a.txt:71: " in wanted.err
    assert arcbeam(*command, "--output=two", "--workers=1") == wanted
    outputs = [path.read_text() for name in ("one", "two") for path in tmp_path.glob(name)]
    assert outputs == outputs[:1] * 2 * skip


@pytest.mark.parametrize("suffix", ["conllu", "csv", "parquet"])
def test_workers_tokenise_documents_and_report_what_they_skip(
    arcbeam, tmp_path, tiny, suffix, monkeypatch
):
    texts = [sentence.text for sentence in GOLD] + ["", "x" * (limits.MAX_WORD_CHARS + 1)]
    write(tmp_path / "a.jsonl", "".join(json.dumps({"text": t, "n": len(t)}) + "\n" for t in texts))
    write(tmp_path / "b.md", "# Dogs\nDogs bark.")
    write(tmp_path / "c.conllu", f"{row(1, 'a')}\n# newdoc\n{row(1, 'b')}\n" * 60)
    command = (
        "parse",
        f"--model={tiny}",
        "c.conllu",
        "a.jsonl",
        "b.md",
        "c.conllu",
        "--until=tokenize",
    )
    wanted = arcbeam(*command, "--skip_invalid", f"--output=one.{suffix}")
    assert "a.jsonl:42: " in wanted.err and "skipped 1 invalid sentence" in wanted.err
    monkeypatch.setattr(Segmenter, "_read", None)  # in this process only
    assert arcbeam(*command, "--skip_invalid", f"--output=two.{suffix}", "--workers=1") == wanted
    content = pq.read_table if suffix == "parquet" else Path.read_text
    assert content(tmp_path / f"two.{suffix}") == content(tmp_path / f"one.{suffix}")


def test_tritrain_takes_workers_too(tmp_path, tiny):
    for name, workers in {"one": None, "two": 1}.items():
        parser.tritrain(SAMPLE, tmp_path / name, parsers=tiny, shard_words=100, workers=workers)
    assert (tmp_path / "one").read_text() == (tmp_path / "two").read_text()


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("victim", ["worker", "parent"])
def test_a_death_leaves_no_process_and_no_output(tmp_path, tiny, victim):
    command = "parse", f"--model={tiny}", "--workers=1", f"--output={tmp_path / 'out'}"
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    child = subprocess.Popen([*COMMAND, *command], **pipes)
    try:
        # The input is read only once the worker has its task.
        child.stdin.write(SAMPLE.read_text() * 20)
        child.stdin.flush()
        (worker,) = psutil.Process(child.pid).children()
        (worker if victim == "worker" else child).kill()
    finally:
        code, errors = finish(child)  # waits until the worker, too, has closed standard error
    deadline = time.monotonic() + 60
    while is_alive(worker) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_alive(worker) and not (tmp_path / "out").exists()
    if victim == "worker":
        assert code == 1 and f"a worker ended with status {-signal.SIGKILL}" in errors
    assert "Traceback" not in errors


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

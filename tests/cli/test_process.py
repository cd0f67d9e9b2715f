"""Pipes, signals and terminals, which need a process of their own."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys

import pytest

from tests.support.helpers import COMMAND, SAMPLE, sentences_in, write

PATIENCE = 120
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@contextlib.contextmanager
def parsing(*arguments, stdin=subprocess.PIPE):
    pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell's background job ignores Ctrl-C, and so would its children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if os.name == "posix":
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with subprocess.Popen([*COMMAND, "parse", *arguments], **pipes) as child:
        try:
            yield child
        finally:
            child.kill()


def test_standard_input_and_output_are_utf_8_in_any_locale():
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    result = subprocess.run(
        [*COMMAND, "parse"], input="Zoë left.".encode(), capture_output=True, env=environment
    )
    assert (result.returncode, result.stderr) == (0, b"")
    (sentence,) = sentences_in(result.stdout.decode())
    assert (sentence.forms, sentence.heads) == (["Zoë", "left", "."], [2, 0, 2])


@posix_only
def test_a_closed_pipe_ends_quietly():
    with parsing("--until=tokenize", *[SAMPLE] * 50) as child:
        child.stdout.readline()
        child.stdout.close()
        assert (child.wait(PATIENCE), child.stderr.read()) == (141, b"")


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupt_ends_quietly_and_leaves_no_output(tmp_path, name):
    number = signal.Signals[name]
    with parsing("--until=tokenize", f"--output={tmp_path / 'out'}") as child:
        # More than a pipe holds, so the write returns only once the child is reading.
        child.stdin.write(SAMPLE.read_bytes() * 20)
        child.stdin.flush()
        child.send_signal(number)
        assert (child.wait(PATIENCE), child.stderr.read()) == (128 + number, b"")
    assert not list(tmp_path.iterdir())


SIGNAL_IN_A_COLLECTION = """
import gc, signal, sys, time
from parser.cli import main

def command(*_):
    gc.callbacks.append(lambda *_: (gc.callbacks.clear(), signal.raise_signal({number})))
    gc.collect()
    for _ in range({patience} * 100):
        time.sleep(0.01)

signal.signal(signal.SIGINT, signal.default_int_handler)
main._dispatch = command
sys.exit(main.main(["parse"]))
"""


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_a_garbage_collection_is_not_lost(number):
    code = SIGNAL_IN_A_COLLECTION.format(number=int(number), patience=PATIENCE)
    result = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (result.returncode, result.stderr) == (128 + number, b"")


@posix_only
def test_a_typed_line_is_answered_before_the_next():
    keyboard, terminal = os.openpty()
    with parsing(stdin=terminal) as child:
        for line in ("Dogs bark.", "Cats sleep."):
            os.write(keyboard, f"{line}\n".encode())
            assert select.select([child.stdout], [], [], PATIENCE)[0]
            (sentence,) = sentences_in(os.read(child.stdout.fileno(), 10_000).decode())
            assert sentence.text == line
        os.write(keyboard, b"\x04")
        assert (child.wait(PATIENCE), child.stderr.read()) == (0, b"")
    os.close(keyboard)
    os.close(terminal)


@posix_only
def test_a_terminal_gets_no_escape_code_from_the_text():
    screen, terminal = os.openpty()
    command = [*COMMAND, "parse", "--until=tokenize"]
    subprocess.run(command, input=b"Red \x1b[31m text.", stdout=terminal, check=True)
    shown = os.read(screen, 10_000)
    assert b"Red" in shown and b"\x1b" not in shown
    os.close(screen)
    os.close(terminal)


@posix_only
def test_naming_standard_output_keeps_what_the_shell_appends_to(tmp_path):
    log = write(tmp_path / "log", "before\n")
    with log.open("ab") as file:
        command = [*COMMAND, "show", SAMPLE, "--output=/dev/stdout"]
        subprocess.run(command, stdout=file, check=True)
    assert log.read_text().startswith("before\n# The council")


def test_reading_and_scoring_load_no_jax_and_importing_changes_no_logging():
    code = f"""
import logging, sys, parser
assert parser.evaluate({str(SAMPLE)!r}, parser.read({str(SAMPLE)!r}))["LAS"] == 100
assert "jax" not in sys.modules
[getattr(parser, name) for name in parser.__all__]
assert not logging.getLogger().handlers
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


RECORDS = {
    "jsonl": ([], "", '{{"text": "{}"}}\n'),
    "csv": (["--input_format=csv"], "id,text\n", "1,{}\n"),
    "tokens": (["--input_format=tokens", "--workers=1"], "", "{}\n"),
    "vertical": (["--input_format=vertical"], "", "{}\n\n"),
    "text": (["--sentence_per_line"], "", "{}\n"),
}


@posix_only
@pytest.mark.parametrize("name", RECORDS)
def test_a_pipe_that_falls_silent_is_answered(name):
    flags, header, record = RECORDS[name]
    with parsing("--output_format=jsonl", "--until=tokenize", *flags) as child:
        child.stdin.write(header.encode())
        for text in ("A", "Cats sleep"):
            child.stdin.write(record.format(text).encode())
            child.stdin.flush()
            assert select.select([child.stdout], [], [], PATIENCE)[0]
            assert json.loads(child.stdout.readline())["text"] == text
        assert child.communicate(timeout=PATIENCE) == (b"", b"")


def test_a_terminal_shows_how_much_of_the_input_is_read(arcbeam, monkeypatch):
    monkeypatch.setattr("parser.cli.output.PROGRESS_DELAY_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    command = "parse", SAMPLE, "--until=tokenize"
    assert "%|" in arcbeam(*command).err and not arcbeam(*command, "--quiet").err

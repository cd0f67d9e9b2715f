"""The manual's examples run, and its tables match the code."""

import re
import shutil
import subprocess

import pytest

import parser
from parser.cli.main import COMMANDS
from parser.config.presets import configure
from parser.config.settings import Config
from tests.support.helpers import REPOSITORY, SAMPLE, TINY_FLAGS, write
from tests.support.server import serving

PAGES = [
    REPOSITORY / "README.md",
    REPOSITORY / "CHANGELOG.md",
    *sorted((REPOSITORY / "docs").glob("*.md")),
]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--(\w+)", text))


def test_python_examples_run(en, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    monkeypatch.setattr(parser, "load", {"en": en}.__getitem__, raising=False)
    examples = {p.name: re.findall(r"(?s)```python\n(.*?)```", p.read_text("utf-8")) for p in PAGES}
    del examples["recipes.md"]
    assert examples["README.md"] and examples["building_blocks.md"]
    for blocks in examples.values():
        exec("\n".join(blocks), {})


def test_every_setting_is_listed_with_its_default():
    text = (REPOSITORY / "docs" / "settings.md").read_text(encoding="utf-8")
    general, labelers = text.split("## Tagger and tokenizer")
    listed = dict(re.findall(r"(?m)^\| `([\w.]+)` \| `?([^ `]+)", general))
    for key, tagger, tokenizer in re.findall(r"(?m)^\| `(\w+)` \| (\S+) \| (\S+)", labelers):
        listed |= {f"tagger.{key}": tagger, f"tokenizer.{key}": tokenizer}
    assert set(listed) == set(Config().settings())
    assert Config().override(listed) == configure("weiss")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_in_the_manual(arcbeam, command):
    flags = re.findall(r"(?m)^  --(?:\[no\])?(\w+)[:=]", arcbeam(command, "--help").out)
    assert "quiet" in flags
    assert set(flags) - flags_in(MANUAL) == set()


def test_only_the_whole_name_of_a_flag_counts():
    text = "`--output_dir=x`, --beam_size and a---b"
    assert flags_in(text) == {"output_dir", "beam_size"}


def test_links_lead_to_files():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_recipes_are_short_and_print_what_the_page_shows(arcbeam, capfd, tmp_path):
    shutil.copytree(
        REPOSITORY / "tests/data", tmp_path / "tests/data", ignore=shutil.ignore_patterns("formats")
    )
    page, names, compared = (REPOSITORY / "docs" / "recipes.md").read_text("utf-8"), {}, 0
    for language, code in re.findall(r"(?s)```(\w+)\n(.*?)```", page):
        if language == "sh":
            assert arcbeam(*code.split()[1:]).code == 0
        elif language == "python":
            assert code.count("\n") <= 6
            exec(code, names)
        else:
            assert capfd.readouterr().out == code
            compared += 1
    assert compared == page.count("print(")


def test_our_calls_beside_the_peers_run(arcbeam, tmp_path, tiny):
    page = (REPOSITORY / "docs" / "switching.md").read_text("utf-8").partition("## Labels")[0]
    calls = re.findall(r"(?m)`([^`]+)` \|$", page)
    text = write(tmp_path / "text.txt", "She reads books.\n").read_text()
    names = {"parser": parser, "text": text, "texts": [text], "words": ["She", "reads"]}
    shutil.copy(SAMPLE, tmp_path / "gold.conllu")
    shutil.copytree(tiny, tmp_path / "my-model")  # with which `train` has nothing left to do
    for call in calls:
        if not call.startswith("arcbeam "):
            exec(call, names)
            continue
        as_tiny = ["--dev=gold.conllu", *TINY_FLAGS] * call.startswith("arcbeam train")
        result = arcbeam(*call.split()[1:], *as_tiny)
        assert result.code == 0, result.err
    assert len(calls) > 20 and names["word"].deprel == "nsubj"


def test_the_servers_examples_run():
    commands = re.findall(r"(?m)^curl .*", (REPOSITORY / "docs" / "serve.md").read_text("utf-8"))
    with serving() as server:
        for command in commands:
            own = command.replace("http://127.0.0.1:8001", server.url) + " -sf --noproxy '*'"
            assert b"nsubj" in subprocess.check_output(own, shell=True, cwd=REPOSITORY)
    assert len(commands) == 3

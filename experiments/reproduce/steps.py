"""What an experiment is declared with: steps that each leave one file, and what they need."""

import dataclasses
import json
import random
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from experiments import common
from parser.config.presets import configure
from parser.config.settings import Config
from parser.formats.source import Source

MAIN_TREEBANK = "en_ewt"


class Workspace(NamedTuple):
    treebanks: Path  # a folder for each
    texts: Path  # tokenised, one sentence a line
    runs: Path
    results: Path

    def split(self, split: str, treebank: str = MAIN_TREEBANK) -> Path:
        return common.split_file(self.treebanks / treebank, split)


@dataclasses.dataclass(frozen=True)
class Step:
    name: str

    def needs(self) -> Sequence["Step | None"]:
        return ()

    def output(self, workspace: Workspace) -> Path:
        """What later steps read. It appears whole or not at all."""
        raise NotImplementedError

    def build(self, workspace: Workspace) -> None:
        raise NotImplementedError

    def result(self, workspace: Workspace) -> Path:
        return workspace.results / f"{self.name}.json"

    def _result_folder(self, workspace: Workspace) -> Path:
        """A step that is built again, for the sake of another, keeps its recorded result."""
        return workspace.runs / "repeated" if self.result(workspace).exists() else workspace.results


@dataclasses.dataclass(frozen=True)
class Text(Step):
    """The sentences of the text files, shuffled."""

    max_words: tuple[tuple[str, int], ...] = ()  # of the file whose name begins so

    def output(self, workspace: Workspace) -> Path:
        return workspace.runs / f"{self.name}.txt"

    def build(self, workspace: Workspace) -> None:
        rng, chosen = random.Random(1), []
        for path in sorted(workspace.texts.glob("*.txt*")):
            with Source(path).binary() as stream:
                lines = stream.read().splitlines()
            rng.shuffle(lines)
            room = dict(self.max_words).get(path.name.partition(".")[0], sys.maxsize)
            chosen += [line for line in lines if (room := room - len(line.split())) >= 0]
        if not chosen:
            sys.exit(f"{workspace.texts}: holds no sentence in a file named *.txt or *.txt.gz")
        rng.shuffle(chosen)
        _write(self.output(workspace), [line + b"\n" for line in chosen])


@dataclasses.dataclass(frozen=True)
class Vectors(Step):
    text: Text

    def needs(self) -> Sequence[Step]:
        return (self.text,)

    def output(self, workspace: Workspace) -> Path:
        return workspace.runs / f"{self.name}.vec"

    def build(self, workspace: Workspace) -> None:
        inputs = workspace.split("train"), self.text.output(workspace)
        common.arcbeam("embed", *inputs, "--threads=1", f"--output={self.output(workspace)}")


@dataclasses.dataclass(frozen=True)
class Run(Step):
    """A model and its scores. The fields are the flags of `experiments.accuracy`."""

    preset: str = "weiss"
    settings: tuple[str, ...] = ()
    seed: int = 1
    treebanks: tuple[str, ...] = (MAIN_TREEBANK,)
    also_test: tuple[str, ...] = ()
    encoder: str | None = None
    vectors: Vectors | None = None
    silver: "Silver | None" = None
    tagger_from: "Run | None" = None
    network_from: "Run | None" = None
    brief: bool = False

    def variant(self, name: str, *settings: str, **changes: object) -> "Run":
        return dataclasses.replace(self, name=name, settings=self.settings + settings, **changes)

    def config(self) -> Config:
        """Before an encoder's settings are fitted to the size of the treebank."""
        settings = dict(setting.split("=") for setting in self.settings)
        return configure(self.preset, settings, has_silver=bool(self.silver))

    def needs(self) -> Sequence[Step | None]:
        return self.vectors, self.silver, self.network_from or self.tagger_from

    def folder(self, workspace: Workspace) -> Path:
        return workspace.runs / self.name

    def output(self, workspace: Workspace) -> Path:
        return self.folder(workspace) / "model.json"

    def build(self, workspace: Workspace) -> None:
        def folders(names: Sequence[str]) -> str:
            return ",".join(str(workspace.treebanks / name) for name in names)

        flags = {
            "name": self.name,
            "preset": self.preset,
            "seed": self.seed,
            "treebank": folders(self.treebanks),
            "also_test": folders(self.also_test),
            "runs": workspace.runs,
            "results": self._result_folder(workspace),
            "encoder": self.encoder,
            "brief": self.brief,
            "vectors": self.vectors and self.vectors.output(workspace),
            "silver": self.silver and self.silver.output(workspace),
            "tagger_from": self.tagger_from and self.tagger_from.folder(workspace),
            "network_from": self.network_from and self.network_from.folder(workspace),
        }
        arguments = [f"--{name}={value}" for name, value in flags.items() if value]
        # An accelerator would enlarge the batches of only those runs that leave the rate alone.
        arguments += [f"--set={setting}" for setting in ("batch_scale=1", *self.settings)]
        if subprocess.call([sys.executable, "-m", "experiments.accuracy", *arguments]):
            sys.exit(f"{self.name} failed")


@dataclasses.dataclass(frozen=True)
class Parse(Step):
    """A model's trees for a text, and for dev."""

    run: Run
    text: Text
    confidence: bool = False

    def needs(self) -> Sequence[Step]:
        return self.run, self.text

    def output(self, workspace: Workspace) -> Path:
        return workspace.runs / f"{self.name}.conllu"

    def of_dev(self, workspace: Workspace) -> Path:
        return workspace.runs / f"{self.name}.dev.conllu"

    def build(self, workspace: Workspace) -> None:
        parse = "parse", f"--model={self.run.folder(workspace)}", f"--confidence={self.confidence}"
        if not self.of_dev(workspace).exists():
            common.arcbeam(*parse, workspace.split("dev"), f"--output={self.of_dev(workspace)}")
        shards = workspace.runs / f"{self.name}.shards"
        text = self.text.output(workspace), "--input_format=tokens"
        common.arcbeam(*parse, *text, f"--output_dir={shards}")
        _write(self.output(workspace), [p.read_bytes() for p in sorted(shards.glob("part-*"))])
        shutil.rmtree(shards)


@dataclasses.dataclass(frozen=True)
class Silver(Step):
    """What `arcbeam tritrain` keeps of one or two parses. Its report is the result."""

    parses: tuple[Parse, ...]
    min_confidence: float = 0.0
    as_many_words_as: "Silver | None" = None

    def needs(self) -> Sequence[Step | None]:
        return *self.parses, self.as_many_words_as

    def output(self, workspace: Workspace) -> Path:
        return workspace.runs / f"{self.name}.conllu"

    def build(self, workspace: Workspace) -> None:
        provenance = common.provenance()
        flags = {
            "parsers": ",".join(str(parse.output(workspace)) for parse in self.parses),
            "gold_parses": ",".join(str(parse.of_dev(workspace)) for parse in self.parses),
            "gold": workspace.split("dev"),
            "output": self.output(workspace),
            "min_confidence": self.min_confidence,
            "overwrite": True,
            "json": True,
        }
        if other := self.as_many_words_as:
            flags["max_words"] = json.loads(other.result(workspace).read_bytes())["kept"]["words"]
        arguments = (f"--{name}={value}" for name, value in flags.items())
        command = [sys.executable, "-m", "parser", "tritrain", *arguments]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if done.returncode:
            sys.exit(f"{self.name} failed")
        origin = {"parsers": [parse.run.name for parse in self.parses]}
        result = provenance | origin | {"min_confidence": self.min_confidence}
        common.save_result(
            self.name, result | json.loads(done.stdout), self._result_folder(workspace)
        )


def _write(path: Path, parts: Sequence[bytes]) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes(b"".join(parts))
    partial.replace(path)

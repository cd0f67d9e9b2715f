"""What the experiments share: treebank files, the official scorer, timed commands, result files."""

import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import parser
from parser.corpus.sentence import EMPTY, NO_SPACE_AFTER, has_space_after
from parser.corpus.trees import universal_label
from parser.pipeline import model_names

RESULTS = Path(__file__).parent / "results"
ENGLISH_ENCODER = "FacebookAI/roberta-base"
# The treebank and the size of each bundled model.
BUNDLED = {
    "en_fast": ("en_ewt", "small"),
    "en": ("en_ewt", "medium"),
    "en_large": ("en_ewt", "large"),
    "fr": ("fr_sequoia", "medium"),
    "pt": ("pt_bosque", "medium"),
    "ja": ("ja_gsd", "medium"),
    "ru": ("ru_taiga", "medium"),
    "ko": ("ko_gsd", "medium"),
}
OTHER_LANGUAGES = [name for name, (treebank, _) in BUNDLED.items() if treebank != "en_ewt"]
METRICS = ("Sentences", "Words", "UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS")
NUM_BINS = 15  # of confidences


def split_file(treebank: str | Path, split: str) -> Path:
    """The `train`, `dev` or `test` file in a Universal Dependencies folder."""
    for path in sorted(Path(treebank).glob(f"*-{split}.conllu*")):
        return path
    sys.exit(f"{treebank}: holds no file named *-{split}.conllu")


def model_bytes(name_or_folder: str | Path) -> int:
    return sum(Path(file).stat().st_size for file in model_names.files_of(name_or_folder))


def write_conllu(sentences: Iterable[parser.Sentence], path: Path) -> Path:
    path.write_text("".join(sentence.to_conllu() for sentence in sentences), encoding="utf-8")
    return path


def words_only(sentence: parser.Sentence) -> parser.Sentence:
    """The gold words with their comments and spacing, and no annotation."""
    bare = parser.Sentence.from_words(sentence.forms)
    bare.comments, bare.misc = sentence.comments, sentence.misc
    bare.multiword_tokens = sentence.multiword_tokens
    return bare


def as_input(sentence: parser.Sentence) -> parser.Sentence:
    """What a tokenizer would write: words, spacing, an id and the text."""

    def spacing(misc: str) -> str:
        return EMPTY if has_space_after(misc) else NO_SPACE_AFTER

    bare = words_only(sentence)
    bare.comments = [f"# sent_id = {sentence.comment('sent_id')}", f"# text = {sentence.text}"]
    bare.misc = list(map(spacing, sentence.misc))
    bare.multiword_tokens = [t._replace(misc=spacing(t.misc)) for t in sentence.multiword_tokens]
    return bare


def has_both_decoders(model: parser.Model) -> bool:
    stages = model.info["stages"]
    return "pretraining" in stages and ("perceptron" in stages or "global" in stages)


def official_scores(gold: Path, system: Path) -> dict[str, float]:
    """F1 in percent, by `udeval`. Both files are plain CoNLL-U."""
    from udtools import udeval  # of the `test` extra, which `experiments.accelerator` does without

    scores = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, system)))
    return {metric: round(100 * scores[metric].f1, 2) for metric in METRICS}


def hits(gold: parser.Sentence, parsed: parser.Sentence) -> np.ndarray:
    """For each word: is the head right, and are head and label?"""
    heads = np.equal(gold.heads, parsed.heads)
    labels = np.equal(*(list(map(universal_label, s.deprels)) for s in (gold, parsed)))
    return np.column_stack([heads, heads & labels])


def calibration_error(confidence: np.ndarray, is_right: np.ndarray) -> float:
    """The mean distance between confidence and accuracy, over bins of equal width."""
    bins = np.minimum(confidence * NUM_BINS, NUM_BINS - 1).astype(int)
    return round(np.abs(np.bincount(bins, confidence - is_right)).sum() / len(bins), 4)


def is_valid(path: Path, language: str) -> bool:
    """The verdict of `udvalidate --level 2`."""
    command = [Path(sys.executable).with_name("udvalidate"), "--level=2", f"--lang={language}"]
    return subprocess.run([*command, path], check=False).returncode == 0


class Usage(NamedTuple):
    seconds: float
    peak_megabytes: int


def arcbeam(*arguments: object, status: int = 0) -> Usage:
    """Runs the command in a process of its own, and measures it. It must end with `status`."""
    start = time.monotonic()
    command = [sys.executable, "-m", "parser", *map(str, arguments)]
    _, outcome, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if os.waitstatus_to_exitcode(outcome) != status:
        sys.exit(f"arcbeam {arguments[0]} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(round(time.monotonic() - start, 1), peak_bytes // 10**6)


def provenance() -> dict[str, Any]:
    """The code and the machine. Take it before a run, during which the checkout may change."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(RESULTS.parents[1]), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    try:
        is_modified = bool(git("status", "--porcelain", "--untracked-files=no", "parser"))
        commit = git("rev-parse", "--short=12", "HEAD") + "+modified" * is_modified
    except (OSError, subprocess.CalledProcessError):  # a copy of the source, or no git
        commit = None
    return {
        "commit": commit,
        "processor": next(names, platform.processor()),
        "cores": len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count(),
    }


def save_result(name: str, result: dict[str, Any], folder: Path = RESULTS) -> None:
    """Writes `NAME.json`, one top-level field a line, and prints it."""
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in result.items())
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.json").write_text(text)
    print(text)

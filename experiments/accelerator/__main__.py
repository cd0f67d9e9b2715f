"""Trains each family of presets briefly, resumes one, checks the trees and measures the speed.

python -m experiments.accelerator [--words=N] [--presets=NAME,...]

It ends with status 1 if a check fails.
"""

import importlib.util
import logging
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from absl import app, flags

import parser
from experiments import common
from experiments.accelerator import inputs, parsing, training
from parser.config.presets import configure
from parser.devices import backend
from parser.pipeline.engine import JAX
from parser.pipeline.kinds import kind_of
from parser.training.data.treebanks import MIN_DEV_WORDS, Treebanks
from parser.training.fit import fit

WORDS = flags.DEFINE_integer(
    "words", 30_000, "To train on. Under 15,000, `weiss` repeats them and seems slower.", 500
)
PRESETS = flags.DEFINE_list(
    "presets", ["accurate", "transformer", "weiss", "zhang_nivre", "mst"], "One of each family."
)
RESULTS = flags.DEFINE_string("results", str(common.RESULTS), "Where the result file goes.")

RESUMED = "weiss"  # its steps are the quickest to compile twice
DEV_EVERY = 10
# The least percentage of arcs that must be the CPU's. Rounding flips a few close decisions.
MIN_AGREEMENT = {"float32": 99.0, "auto": 98.0, "bfloat16": 98.0}

Report = dict[str, Any]  # its `checks` are true or false


def check_bundled(model: parser.Model, sentences: list[parser.Sentence], folder: Path) -> Report:
    """An accelerator needs a long input to fill its batches."""
    num_words = 2 * WORDS.value * model.engine.window_scale()
    sample = common.write_conllu(inputs.repeated(sentences, WORDS.value), folder / "sample.conllu")
    agreement = parsing.agreement_with_cpu(model, "en", sample, list(MIN_AGREEMENT))
    long_input = inputs.repeated(sentences, num_words)
    return {
        "checks": _agreement_checks(agreement),
        "arcs as on the CPU, %": agreement,
        "parsing, words/s": parsing.words_per_second(model, long_input, folder / "text.conllu"),
    }


def check_preset(preset: str, treebanks: Treebanks, folder: Path) -> Report:
    is_pretrained = kind_of(configure(preset)).is_pretrained
    if is_pretrained and not importlib.util.find_spec("tokenizers"):
        return {"checks": {}, "skipped": "it needs the `transformer` extra"}
    encoder = inputs.random_encoder(treebanks.train) if is_pretrained else None
    recipe = training.recipe_for(preset, treebanks, encoder, resumes=preset == RESUMED)
    run, checks, before = folder / preset, {}, None
    if preset == RESUMED:
        checks["stops on SIGTERM"] = training.train_until_stopped(recipe, run)
        before = training.epochs_in(run)
    model = fit(recipe, run, progress=False)
    if model.engine.name != JAX:
        model = parser.load(run, JAX)
    if before:
        checks["resumes"] = training.epochs_in(run)[: len(before)] == before
    checks["learns"] = training.has_learned(run)
    dev = common.write_conllu(treebanks.dev, folder / "dev.conllu")
    agreement = parsing.agreement_with_cpu(model, run, dev, ["float32"])
    return {
        "checks": checks | _agreement_checks(agreement),
        "arcs as on the CPU, %": agreement,
        "dev": {"LAS": model.info["dev_scores"]["LAS"]},
        "training, words/s": training.words_per_second(run, model.info["train_words"]),
        "parsing, words/s": parsing.words_per_second(
            model, treebanks.train, folder / "text.conllu"
        ),
    }


def _agreement_checks(agreement: dict[str, float]) -> dict[str, bool]:
    return {f"the CPU's trees in {p}": share >= MIN_AGREEMENT[p] for p, share in agreement.items()}


def measure(folder: Path) -> dict[str, Report]:
    model = parser.load("en", JAX)
    sentences = inputs.labelled_manual(model)
    train = [sentence for number, sentence in enumerate(sentences) if number % DEV_EVERY]
    dev = inputs.repeated(sentences[::DEV_EVERY], max(WORDS.value // 30, MIN_DEV_WORDS))
    treebanks = Treebanks([inputs.repeated(train, WORDS.value)], dev)
    reports = {"en": check_bundled(model, sentences, folder)}
    return reports | {preset: check_preset(preset, treebanks, folder) for preset in PRESETS.value}


def main(_: list[str]) -> None:
    start, result = time.monotonic(), common.provenance()
    logging.getLogger().setLevel(logging.WARNING)  # Orbax says much
    logging.getLogger(parser.__name__).setLevel(logging.INFO)
    try:
        with tempfile.TemporaryDirectory() as folder:
            reports = measure(Path(folder))
    except parser.ArcbeamError as error:
        sys.exit(str(error))
    devices = backend.describe()
    result |= {"devices": devices, "words": WORDS.value, "seconds": round(time.monotonic() - start)}
    common.save_result(f"accelerator-{devices['backend']}", result | reports, Path(RESULTS.value))
    failed = [
        f"{name}: {check}"
        for name, report in reports.items()
        for check, has_passed in report["checks"].items()
        if not has_passed
    ]
    if failed:
        sys.exit("\n".join(["these checks failed:", *failed]))
    caveat = "" if backend.is_accelerator() else ", which says nothing about an accelerator"
    print(f"Every check passed on {devices['devices']} x {devices['kind']}{caveat}.")


if __name__ == "__main__":
    app.run(main)

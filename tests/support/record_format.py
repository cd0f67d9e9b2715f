"""Trains the tiny models and stopped runs that pin the current format version.

python -m tests.support.record_format

A version is recorded once, when it is introduced. Every later release must open those files.
"""

import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import parser
from parser.pipeline import compact, model_folder, model_names, records
from tests.support.encoders import write_checkpoint
from tests.support.helpers import (
    BASELINE,
    REPOSITORY,
    SAMPLE,
    SMALL,
    conllu_of,
    finish,
    flags_of,
    start_child,
)

RECORDS = REPOSITORY / "tests" / "data" / "formats"
NUM_SENTENCES = 4
COMPACT = "accurate-compact"

NARROW = {f"{p}.{s}_size": 8 for p in ("tokenizer", "tagger") for s in ("embedding", "hidden")}
NETWORK = {f"network.{part}_size": 4 for part in ("word", "tag", "label")}
NETWORK |= {"network.hidden_sizes": "32,32", "pretraining.max_epochs": 8}
LINEAR = BASELINE | NARROW | {"linear.hash_bits": 14, "structured.max_epochs": 8}
ENCODER = SMALL | NARROW | {f"encoder.{p}_size": 12 for p in ("embedding", "hidden", "output")}
SETTINGS = {
    "weiss": BASELINE | NARROW | NETWORK | {"structured.max_epochs": 2},
    "accurate": ENCODER | {"pretraining.max_epochs": 4},
    "transformer": ENCODER | {"encoder.recurrent_layers": 0, "structured.max_epochs": 0},
    "zhang_nivre": LINEAR,
    "mst": LINEAR,
}
STOPPED_IN = {"weiss": "perceptron", "accurate": "pretraining"}


def parses(model):
    """Of the sample's first sentences as raw text, with confidences where the model has them."""
    text = " ".join(sentence.text for sentence in list(parser.read(SAMPLE))[:NUM_SENTENCES])
    return model.parse(text, confidence=model.info["preset"] != "mst")


def train(preset, folder, event, *flags):
    files = f"--train={SAMPLE}", f"--dev={SAMPLE}", f"--model={folder}"
    command = "train", *files, *flags_of(preset, SETTINGS[preset]), *flags
    code, errors = finish(start_child(event, *command, cwd=folder.parent))
    assert bool(code) == bool(event), errors


def record_parses(model):
    text = conllu_of(parses(parser.load(model, engine="jax")))
    (model / "parses.conllu").write_text(text, "utf-8")


def record_compact(target):
    """Even the small arrays of this model are coded."""
    saved = model_folder.read(target / "accurate")
    with mock.patch.object(compact, "MIN_CODED_SIZE", 0):
        files = model_folder.encode(saved.components, saved.weights, saved.info, is_compact=True)
    model_folder.write(files, target / COMPACT)
    record_parses(target / COMPACT)


def record(target, scratch):
    words = sorted({form.lower() for sentence in parser.read(SAMPLE) for form in sentence.forms})
    rows = zip(words, np.random.default_rng(0).normal(size=(len(words), 4)).round(2))
    (scratch / "words.vec").write_text("".join(f"{w} {' '.join(map(str, v))}\n" for w, v in rows))
    write_checkpoint(scratch / "encoder", "roberta")
    extra = {"weiss": ["--vectors=words.vec"], "transformer": ["--encoder=encoder"]}
    for preset in SETTINGS:
        run, model, flags = scratch / preset, target / preset, extra.get(preset, [])
        if stage := STOPPED_IN.get(preset):
            train(preset, run, f"kill:{stage}:update", *flags)
            shutil.copytree(run / "checkpoints", target / f"{preset}-stopped" / "checkpoints")
        train(preset, run, "", *flags)
        model.mkdir(parents=True)
        for name in (model_names.MODEL_FILE, model_names.WEIGHTS_FILE):
            shutil.copy(run / name, model)
        record_parses(model)
    record_compact(target)
    shutil.copy(scratch / "words.vec", target)
    for marker in target.rglob("commit_success.txt"):
        marker.write_text("")  # orbax notes the scratch folder's path in it


if __name__ == "__main__":
    os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=1")
    target = RECORDS / str(records.FORMAT_VERSION)
    if target.exists():
        raise SystemExit(f"{target}: this version is recorded already")
    with tempfile.TemporaryDirectory() as scratch:
        record(target, Path(scratch))

"""usage: arcbeam info [--model=NAME|DIR] [--json]

Describes a model, and the devices that JAX would run it on.
"""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from absl import flags

import parser
from parser.base.errors import without_controls
from parser.cli import common
from parser.loading import load
from parser.pipeline import model_folder, model_names, records
from parser.pipeline.decoding import choose_search


def define_flags(values: flags.FlagValues) -> None:
    common.define_model_flag(values)
    flags.DEFINE_bool("json", False, "Print one JSON object, with every setting too.", values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    if operands:
        raise common.UsageError(f"unexpected argument; write --model={operands[0]}")
    from parser.devices import backend

    model = _summary(common.expand_home(values.model))
    report = {"arcbeam": parser.__version__, "model": model, "devices": backend.describe()}
    if values.json:
        print(json.dumps(report))
        return
    del model["settings"]
    for name, stage in model["stages"].items():
        epochs = stage.get("epochs", len(stage["dev_scores"]))
        model["stages"][name] = (
            f"best epoch {stage['best_epoch']} of {epochs}, {stage['seconds']} s"
        )
    print(without_controls("\n".join(_lines(report, ""))))


def _summary(name_or_folder: str) -> dict[str, Any]:
    folder = model_names.find(name_or_folder)
    model = load(folder)
    engine, components = model.engine, model.engine.components
    optional = {"tokens": components.tokenizer, "lemmas": components.lemmatizer}
    sizes = Counter[str]()
    for name, array in model_folder.named_arrays(components, engine.weights).items():
        sizes[name.partition("/")[0]] += array.size
    return {
        "folder": str(folder),
        "format_version": records.read(folder / model_names.MODEL_FILE)["format_version"],
        "predicts": [*filter(optional.get, optional), *components.tagset.columns, "trees"],
        **choose_search(engine)._asdict(),
        "confidences": components.calibration is not None,
        "labels": len(components.parser.labels.entries),
        "weights": dict(sizes),
        **model.info,
        "settings": components.config.settings(),
    }


def _lines(fields: dict[str, Any], indent: str) -> Iterator[str]:
    for name, value in fields.items():
        if isinstance(value, dict) and value:
            yield indent + name.replace("_", " ")
            yield from _lines(value, indent + "  ")
        elif value not in (None, {}) and not name.endswith("sha256"):
            text = ", ".join(value) if isinstance(value, list) else value
            yield f"{indent + name.replace('_', ' '):<22}{text}"

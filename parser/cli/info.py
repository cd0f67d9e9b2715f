"""usage: arcbeam info [--model=NAME|DIR] [--engine=NAME] [--json]

Describes a model, the engine that would run it, and the devices that JAX finds.
Last, it lists the bundled models with their scores.
"""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from absl import flags

import parser
from parser.base.errors import without_controls
from parser.cli import common
from parser.formats.ud.names import LANGUAGES
from parser.loading import EngineChoice, load
from parser.native.engine import NativeEngine
from parser.pipeline import model_folder, model_names, records
from parser.pipeline.decoding import choose_search
from parser.pipeline.engine import AUTO, Engine
from parser.pipeline.model import Model


def define_flags(values: flags.FlagValues) -> None:
    common.define_model_flag(values)
    common.define_engine_flag(values)
    flags.DEFINE_bool("json", False, "Print one JSON object, with every setting too.", values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    if operands:
        raise common.UsageError(f"unexpected argument; write --model={operands[0]}")
    from parser.devices import backend

    folder = model_names.find(common.expand_home(values.model))
    loaded = load(folder, values.engine)
    model, engine = _summary(folder, loaded), _engine(loaded.engine, values.engine)
    backend.start()
    report = {"arcbeam": parser.__version__, "model": model, "engine": engine}
    report["devices"] = backend.describe()
    bundled = {
        name: {"language": LANGUAGES[name.partition("_")[0]], **scores}
        for name, scores in model_names.bundled_scores().items()
    }
    if values.json:
        print(json.dumps(report | {"bundled": bundled}))
        return
    del model["settings"]
    for name, stage in model["stages"].items():
        epochs = stage.get("epochs", len(stage["dev_scores"]))
        model["stages"][name] = (
            f"best epoch {stage['best_epoch']} of {epochs}, {stage['seconds']} s"
        )
    print(without_controls("\n".join(_lines(report, ""))))
    print("bundled models, scored on their treebanks' test sets from raw text")
    print("\n".join(_table(bundled)))


def _table(models: dict[str, dict[str, Any]]) -> Iterator[str]:
    rows = [["name", *next(iter(models.values()))]]
    rows += ([name, *fields.values()] for name, fields in models.items())
    for row in rows:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else cell for cell in row)
        yield "  " + "".join(f"{cell:<12}" for cell in cells).rstrip()


def _engine(engine: Engine, wanted: str) -> dict[str, Any]:
    if isinstance(engine, NativeEngine):
        return {"name": engine.name, "kernel": engine.kernel}
    cause = EngineChoice(wanted).reason_for_jax(engine.components.config, AUTO)
    return {"name": engine.name, "why_not_native": cause}


def _summary(folder: Path, model: Model) -> dict[str, Any]:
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

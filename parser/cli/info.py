"""usage: arcbeam info [--model=NAME|DIR] [--json]

Describes a model, and the devices that JAX would run it on.
"""

import json
from collections.abc import Iterator
from typing import Any

from absl import flags

import parser
from parser.cli import common
from parser.corpus.errors import without_controls


def define_flags(values: flags.FlagValues) -> None:
    common.define_model_flag(values)
    flags.DEFINE_bool("json", False, "Print one JSON object, with every setting too.", values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    if operands:
        raise common.UsageError(f"unexpected argument; write --model={operands[0]}")
    from parser.devices import backend
    from parser.pipeline.summary import summarize

    model = summarize(common.expand_home(values.model))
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


def _lines(fields: dict[str, Any], indent: str) -> Iterator[str]:
    for name, value in fields.items():
        if isinstance(value, dict) and value:
            yield indent + name.replace("_", " ")
            yield from _lines(value, indent + "  ")
        elif value not in (None, {}) and not name.endswith("sha256"):
            text = ", ".join(value) if isinstance(value, list) else value
            yield f"{indent + name.replace('_', ' '):<22}{text}"

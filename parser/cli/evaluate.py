"""usage: arcbeam evaluate GOLD SYSTEM [OTHER] [--json] [--exclude_punct] [--by=label,...]

Prints the CoNLL 2018 metrics, and FullLAS on whole labels, as F1 in percent. With a second system,
OTHER, adds a paired bootstrap test.
Each argument may be several files, separated by commas.
"""

import json
from collections.abc import Iterator
from typing import Any

from absl import flags

import parser
from parser.base.errors import without_controls
from parser.cli import common


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_bool("json", False, "Print one JSON object.", values)
    flags.DEFINE_bool("exclude_punct", False, "Leave punctuation out of UAS and LAS.", values)
    flags.DEFINE_list("by", [], "Add tables by some of: label, length, genre, file.", values)
    common.define_input_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    if len(operands) not in (2, 3):
        raise common.UsageError("name a gold file and one or two system files")
    report = parser.evaluate(
        *map(common.split_paths, operands),
        exclude_punct=values.exclude_punct,
        by=values.by,
        encoding=values.encoding,
        skip_invalid=values.skip_invalid,
    )
    if values.json:
        print(json.dumps(report))
    elif report:
        print(without_controls("\n\n".join(_tables(report, values.exclude_punct))))


def _tables(report: dict[str, Any], exclude_punct: bool) -> Iterator[str]:
    systems = {"system": report, "other": report["other"]} if "other" in report else {"F1": report}
    metrics = [name for name, value in report.items() if isinstance(value, float)]
    yield _table("metric", {m: {name: s[m] for name, s in systems.items()} for m in metrics})
    if exclude_punct:
        yield "UAS, LAS and FullLAS leave out punctuation."
    for name, scores in systems.items():
        for key in (key for key in scores if key.startswith("by_")):
            title = key.removeprefix("by_") + (f" ({name})" if len(systems) > 1 else "")
            yield _table(title, scores[key])
    for metric, test in report.get("bootstrap", {}).items():
        interval = f"95% interval {test['low']:+.2f} to {test['high']:+.2f}"
        difference = f"{metric}, other less system: {test['difference']:+.2f}"
        yield f"{difference}, {interval}, p = {test['p']:.4f}"


def _table(title: str, rows: dict[str, dict[str, float]]) -> str:
    width = max(map(len, [title, *rows]))
    lines = [title.ljust(width) + "".join(f"{name:>11}" for name in next(iter(rows.values()), {}))]
    for name, row in rows.items():
        cells = (f"{v:11.2f}" if isinstance(v, float) else f"{v:11d}" for v in row.values())
        lines.append(name.ljust(width) + "".join(cells))
    return "\n".join(lines)

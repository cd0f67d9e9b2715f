"""Many short rows against one long file: their speed, and their peak memory.

python -m experiments.documents --treebank=FOLDER

Each row is one sentence of the treebank, and the file has the same sentences as paragraphs.
The commands take turns, and the median of their times counts, with the start included.
"""

import csv
import itertools
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from absl import app, flags

import parser
from experiments import common

TREEBANK = flags.DEFINE_string("treebank", None, "A folder such as en_ewt.", required=True)
MODELS = flags.DEFINE_list("models", "en_fast,en", "The first also parses ten times the rows.")
ROWS = flags.DEFINE_integer("rows", 100_000, "In the timed table.")
ROUNDS = flags.DEFINE_integer("rounds", 3, "How often each command is timed.")


def sentences(count: int) -> Iterator[str]:
    path = common.split_file(TREEBANK.value, "train")
    texts = (sentence.text for _ in itertools.count() for sentence in parser.read(path))
    return itertools.islice(texts, count)


def write_table(path: Path, num_rows: int) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "rating", "text"])
        table.writerows((f"{n:07d}", 1 + n % 5, text) for n, text in enumerate(sentences(num_rows)))
    return path


def main(_: list[str]) -> None:
    result = common.provenance() | {"rows": ROWS.value}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        with (text := scratch / "text.txt").open("w", encoding="utf-8") as file:
            file.writelines(f"{sentence}\n\n" for sentence in sentences(ROWS.value))
        table = write_table(scratch / "rows.csv", ROWS.value)
        warm_up = write_table(scratch / "few.csv", 10_000)
        cases = {
            "one file": [text],
            "rows": [table],
            "rows, as CSV": [table, "--output_format=csv"],
            "rows, as Parquet": [table, "--output_format=parquet"],
            "one file, 2 workers": [text, "--workers=2"],
            "rows, 2 workers": [table, "--workers=2"],
        }
        for model in MODELS.value:
            parse = ["parse", f"--model={model}", "--output=/dev/null", "--quiet"]
            common.arcbeam(*parse, warm_up)  # compiles
            rounds = [
                [common.arcbeam(*parse, *case) for case in cases.values()]
                for _ in range(ROUNDS.value)
            ]
            for name, usages in zip(cases, zip(*rounds)):
                result[f"{model}: {name}"] = {
                    "seconds": statistics.median(usage.seconds for usage in usages),
                    "peak_megabytes": statistics.median(usage.peak_megabytes for usage in usages),
                }
            if model == MODELS.value[0]:
                many = write_table(scratch / "many.csv", 10 * ROWS.value)
                for name, options in {"": [], ", as Parquet": ["--output_format=parquet"]}.items():
                    usage = common.arcbeam(*parse, many, *options)
                    result[f"{model}: ten times the rows{name}"] = usage._asdict()
    common.save_result("documents", result)


if __name__ == "__main__":
    app.run(main)

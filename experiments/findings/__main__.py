"""Fills the tables of docs/findings.md and draws its figures, from the result files alone.

python -m experiments.findings [--scale=paper --results=FOLDER --page=FILE]
"""

from pathlib import Path

from absl import app, flags

from experiments import common
from experiments.findings import page
from experiments.findings.measured import Measured
from experiments.reproduce.grid import Grid
from experiments.reproduce.scales import SCALES, subfolder

SCALE = flags.DEFINE_enum("scale", "reduced", list(SCALES), "That of `experiments.reproduce`.")
RESULTS = flags.DEFINE_string("results", None, "Default: experiments/results[/SCALE].")
OUTPUT = flags.DEFINE_string("page", str(page.PAGE), "The figures go to findings/ beside it.")


def main(_: list[str]) -> None:
    default = common.RESULTS / subfolder(SCALE.value)
    measured = Measured(Grid(SCALES[SCALE.value]), Path(RESULTS.value or default))
    output, text = Path(OUTPUT.value), page.filled(measured)
    page.draw(measured, output.parent / "findings")
    output.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    app.run(main)

"""Plots attachment errors by arc length, from the dev parses that `experiments.accuracy` left.

python -m experiments.arc_length runs/en_ewt-weiss runs/en_ewt-zhang_nivre runs/en_ewt-mst
"""

from pathlib import Path

from absl import app, flags
from matplotlib.figure import Figure

import parser
from experiments import common

PLOT = flags.DEFINE_string("plot", "docs/arc_length.png", "Where the figure goes.")


def main(argv: list[str]) -> None:
    if len(argv) < 2:
        raise app.UsageError("name one or more run folders")
    result = common.provenance()
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for run in map(Path, argv[1:]):
        files = run / "dev.gold.conllu", run / "dev.gold_words.conllu"
        table = parser.evaluate(*files, by=["length"])["by_length"]
        result[run.name] = errors = {
            name: round(100 - row["UAS"], 1) for name, row in table.items()
        }
        lengths = [name for name in errors if name != "root"]
        preset = parser.load(run).info["preset"]
        style, kind = ("s--", "graph") if preset == "mst" else ("o-", "transition")
        axes.plot(lengths, [errors[n] for n in lengths], style, label=f"{preset} ({kind}-based)")
    axes.set(xlabel="arc length in words", ylabel="error in % (100 - unlabelled F1)", ylim=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(PLOT.value, dpi=110, metadata={"Software": None})
    common.save_result("arc_length", result)


if __name__ == "__main__":
    app.run(main)

"""Runs the paper's experiments. A rerun skips every run that has a result file.

python -m experiments.reproduce --treebanks=FOLDER --texts=FOLDER [--scale=paper] [--workers=N]
"""

import fnmatch
from pathlib import Path

from absl import app, flags

from experiments import common
from experiments.reproduce import runner
from experiments.reproduce.grid import Grid
from experiments.reproduce.scales import SCALES, subfolder

SCALE = flags.DEFINE_enum("scale", "reduced", list(SCALES), "The size of the grid and its runs.")
ONLY = flags.DEFINE_list("only", ["*"], "Only the runs with these names, which may hold a *.")
RESULTS = flags.DEFINE_string("results", None, "Default: experiments/results[/SCALE].")
LIST = flags.DEFINE_bool("list", False, "Name the steps that are left, and run none.")


def main(_: list[str]) -> None:
    workspace = runner.workspace(Path(RESULTS.value or common.RESULTS / subfolder(SCALE.value)))
    workspace = workspace._replace(runs=workspace.runs / subfolder(SCALE.value))
    steps = Grid(SCALES[SCALE.value]).steps()
    chosen = [s for s in steps if any(fnmatch.fnmatch(s.name, name) for name in ONLY.value)]
    if not chosen:
        raise app.UsageError("--only matches no run; --list names them")
    goals = runner.unmeasured(chosen, workspace)
    if LIST.value:
        print(*(step.name for step in runner.plan(goals, workspace)), sep="\n")
    else:
        runner.build(goals, workspace, runner.WORKERS.value)


if __name__ == "__main__":
    app.run(main)

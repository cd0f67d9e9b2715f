"""The launchers give commands that arcbeam accepts, and the notebooks run."""

import os
import shutil
import subprocess

import nbclient
import nbformat
import pytest
from absl import flags

import parser
from parser.cli import parse, train
from parser.config.presets import configure
from tests.support.helpers import REPOSITORY, SAMPLE, TINY, write


@pytest.mark.parametrize(
    ("name", "hidden_sizes", "beam_size", "gamma"),
    [
        ("wsj", (2048, 2048), 8, 0.2),
        ("union", (1024, 1024), 16, 0.2),
        ("wsj_tritraining", (1024, 256), 8, 0.5),
        ("union_tritraining", (1024, 1024), 16, 0.5),
    ],
)
def test_the_flagfiles_hold_the_papers_setups(
    arcbeam, monkeypatch, name, hidden_sizes, beam_size, gamma
):
    calls = []
    monkeypatch.setattr(parser, "train", lambda *_, **options: calls.append(options))
    monkeypatch.chdir(REPOSITORY)
    assert arcbeam("train", f"--flagfile=launch/{name}.flags", "--model=m").code == 0
    (options,) = calls
    config = configure(options["preset"], options["settings"])
    assert (config.network.hidden_sizes, config.structured.beam_size) == (hidden_sizes, beam_size)
    assert (config.pretraining.decay_every, config.network.dropout) == (gamma, 0)
    assert options["vectors"] and bool(options["silver"]) == ("tritraining" in name)


@pytest.mark.skipif(os.name != "posix", reason="needs bash")
@pytest.mark.parametrize(
    ("script", "command", "added"),
    [
        ("gpu.sh", train, []),
        ("tpu.sh", train, ["--distributed"]),
        ("slurm.sbatch", train, ["--distributed"]),
        ("ray.sh", parse, ["--ray=local"]),
    ],
)
def test_the_scripts_pass_their_arguments_on(tmp_path, script, command, added):
    """With stand-ins for the programs that they call."""
    stand_ins = {
        "arcbeam": 'printf "%s\\n" "$@"',
        "srun": 'shift; exec "$@"',
        "gcloud": 'last="${@: -1}"; exec bash -c "${last#--command=}"',
    }
    for name, body in stand_ins.items():
        write(tmp_path / name, f"#!/usr/bin/env bash\n{body}\n").chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "WORK_DIR": str(tmp_path)}
    arguments = [command.__name__.rpartition(".")[2], "--model=my $model"]
    found = subprocess.check_output(
        ["bash", REPOSITORY / "launch" / script, *arguments],
        env=environment | {"TPU_NAME": "t", "ZONE": "z"},
        text=True,
    ).splitlines()
    assert found == arguments + added
    command.define_flags(values := flags.FlagValues())
    assert values(found) == arguments[:1]


@pytest.mark.parametrize(("name", "charts"), [("parse_and_explore", 1), ("paper_stages", 3)])
def test_the_notebook_runs_offline(tmp_path, tiny, name, charts):
    notebook = nbformat.read(REPOSITORY / "experiments" / "notebooks" / f"{name}.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    # The last stage is left for the notebook to train.
    unfinished = shutil.ignore_patterns("model.json", "perceptron", "metrics.jsonl")
    shutil.copytree(tiny, tmp_path / "run", ignore=unfinished)
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    cell.source += f"\nTRAIN = DEV = {str(SAMPLE)!r}\nRUN, SETTINGS = 'run', {TINY!r}"
    nbclient.NotebookClient(notebook, timeout=600).execute(cwd=str(tmp_path))
    shown = [output.get("data", {}) for c in notebook.cells for output in c.get("outputs", ())]
    assert sum("image/png" in data for data in shown) == charts
    assert sum("<svg" in data.get("text/html", "") for data in shown) >= 3

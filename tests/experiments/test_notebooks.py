import importlib.metadata
import shutil
import subprocess

import nbclient
import nbformat
import pytest

from parser.formats.ud.download import RELEASE
from tests.support.helpers import REPOSITORY, SAMPLE, TINY

CHARTS = {"parse_and_explore": 1, "paper_stages": 3}
BRIEF = {"change_share": 1, "tokenizer.max_epochs": 1, "pretraining.max_epochs": 1}


def read(name):
    return nbformat.read(REPOSITORY / "experiments" / "notebooks" / f"{name}.ipynb", 4)


def code_cells(name):
    return [cell.source for cell in read(name).cells if cell.cell_type == "code"]


@pytest.mark.parametrize(("name", "charts"), CHARTS.items())
def test_the_notebook_runs_offline(tmp_path, tiny, name, charts):
    notebook = read(name)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    # The last stage is left for the notebook to train.
    unfinished = shutil.ignore_patterns("model.json", "perceptron", "metrics.jsonl")
    shutil.copytree(tiny, tmp_path / "run", ignore=unfinished)
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    cell.source += f"\nTRAIN = DEV = {str(SAMPLE)!r}\nRUN, SETTINGS = 'run', {TINY!r}"
    cell.source += f"\nMODEL, OPTIONS = 'en_fast', {{'settings': {BRIEF!r}}}"
    nbclient.NotebookClient(notebook, timeout=600).execute(cwd=str(tmp_path))
    shown = [output.get("data", {}) for c in notebook.cells for output in c.get("outputs", ())]
    assert sum("image/png" in data for data in shown) == charts
    assert sum("<svg" in data.get("text/html", "") for data in shown) >= 3


@pytest.mark.parametrize(
    ("installed", "has_gpu", "folder", "wanted"),
    [
        (["jax-cuda13-plugin"], True, None, ["./arcbeam", "jax[cuda13]"]),
        (["jax-cuda12-plugin"], False, None, ["./arcbeam", "jax[cuda12]"]),
        (["libtpu"], False, None, ["./arcbeam", "jax[tpu]"]),
        ([], True, None, ["./arcbeam", "jax[cuda12]"]),
        ([], False, REPOSITORY, [".", "jax[cpu]"]),  # as after `%cd arcbeam`
        (["arcbeam"], True, REPOSITORY, None),
    ],
)
def test_the_first_cell_installs_what_fits_the_runtime(
    monkeypatch, tmp_path, installed, has_gpu, folder, wanted
):
    (source,), commands = {code_cells(name)[0] for name in CHARTS}, []
    monkeypatch.chdir(folder or tmp_path)
    monkeypatch.setattr(importlib.metadata, "distributions", lambda name: [name in installed])
    monkeypatch.setattr(shutil, "which", lambda _: has_gpu)
    monkeypatch.setattr(subprocess, "run", lambda command, **_: commands.append(command[5:7]))
    exec(source, {})
    assert commands == ([wanted] if wanted else [])


def test_a_treebank_without_a_dev_file_is_scored_on_its_test_file(monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    (folder := tmp_path / f"ud-{RELEASE}" / "UD_English-Atis").mkdir(parents=True)
    train, test = (shutil.copy(SAMPLE, folder / f"a-ud-{s}.conllu") for s in ("train", "test"))
    cells, names = code_cells("paper_stages"), {}
    choice = next(line for cell in cells for line in cell.splitlines() if line.startswith("GOLD"))
    exec("\n".join([*cells[1:3], choice]), names)
    assert (names["TRAIN"], names["DEV"], names["GOLD"]) == (train, None, test)

import dataclasses
import json
import shutil
import subprocess
import sys

import pytest

import parser
from experiments.reproduce import runner
from experiments.reproduce.grid import Grid
from experiments.reproduce.scales import SCALES
from experiments.reproduce.steps import Step, Text, Workspace
from parser.pipeline.kinds import kind_of
from tests.support.helpers import REPOSITORY, SAMPLE


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(*(tmp_path / name for name in Workspace._fields))
    for folder in (workspace.treebanks / "en_ewt", *workspace[1:]):
        folder.mkdir(parents=True)
    for split in ("train", "dev", "test"):
        shutil.copy(SAMPLE, workspace.treebanks / "en_ewt" / f"en_ewt-ud-{split}.conllu")
    lines = (" ".join(sentence.forms[::-1]) for sentence in parser.read(SAMPLE))
    (workspace.texts / "backwards.txt").write_text("\n".join(lines), encoding="utf-8")
    return workspace


@dataclasses.dataclass(frozen=True)
class Joined(Step):
    parts: tuple = ()

    def needs(self):
        return self.parts

    def output(self, workspace):
        return workspace.runs / self.name

    def build(self, workspace):
        text = "".join(part.output(workspace).read_text() for part in self.parts)
        self.output(workspace).write_text(text + self.name)


@pytest.mark.parametrize("workers", [1, 3])
def test_a_step_waits_for_its_needs_and_what_is_there_is_reused(workspace, workers):
    (workspace.runs / "b").write_text("B")
    shared = Joined("s", (Joined("a"), Joined("b", (Joined("unneeded"),))))
    runner.build([Joined("x", (shared,)), Joined("y", (shared,))], workspace, workers)
    made = {path.name: path.read_text() for path in workspace.runs.iterdir()}
    assert made == {"a": "a", "b": "B", "s": "aBs", "x": "aBsx", "y": "aBsy"}


def test_a_text_takes_no_more_of_a_file_than_its_share(workspace):
    (workspace.texts / "other.txt").write_text("one two\n" * 10)
    text = Text("text", (("other", 7),))
    text.build(workspace)
    lines = text.output(workspace).read_text().splitlines()
    assert (len(lines), lines.count("one two")) == (43, 3)


@pytest.mark.parametrize("scale", SCALES)
def test_every_run_has_its_own_name_and_settings_that_exist(scale, workspace):
    steps = runner.plan(Grid(SCALES[scale]).steps(), workspace)
    assert len({step.name for step in steps}) == len(steps)
    runs = [step for step in steps if hasattr(step, "preset")]
    configs = [run.config() for run in runs]
    if scale == "paper":
        assert max(config.network.hidden_sizes for config in configs) == (2048, 2048)
        assert max(run.seed for run in runs) == 32


def test_the_network_is_varied_under_greedy_search_and_phi_at_a_beam_of_8():
    def beams(runs):
        return {run.config().structured.beam_size for run in runs}

    grid = Grid(SCALES["reduced"])
    restarts = [run for runs in (*grid.depth.values(), *grid.width.values()) for run in runs]
    others = *grid.embeddings.values(), *grid.optimiser.values(), grid.compact
    assert beams([*restarts, *others]) == {1}
    assert beams(grid.phi.values()) == {8}


def test_on_the_union_a_system_has_half_the_epochs_that_it_has_on_one_treebank():
    def epochs(run):
        config = run.config()
        stages = (
            config.tagger,
            config.structured,
            *[config.pretraining] * ("global" in kind_of(config).steps),
        )
        return [stage.max_epochs for stage in stages]

    grid = Grid(SCALES["reduced"])
    halved = {key: run for key, run in grid.union.items() if key[1] not in ("fast", "accurate")}
    assert len(halved) == 6
    for key, run in halved.items():
        assert [2 * count for count in epochs(run)] == epochs(grid.main[key])


def test_the_runner_at_a_tiny_size(workspace):
    def reproduce(*options):
        folders = (f"--{name}={path}" for name, path in workspace._asdict().items())
        command = [sys.executable, "-m", "experiments.reproduce", "--scale=tiny", *folders]
        return subprocess.check_output([*command, *options], cwd=REPOSITORY, text=True)

    only = "--only=small-beam8*"
    reproduce(only)
    results = {path.stem: json.loads(path.read_bytes()) for path in workspace.results.iterdir()}
    assert set(results) == {"small", "small-beam8", "small-beam8-inspection"}
    assert results["small-beam8"]["test, greedy"] == results["small"]["test, gold words"]
    inspection = results["small-beam8-inspection"]
    assert inspection["arcs"]["root"] == 40
    assert len(inspection["weights"]) == len(inspection["actions"]) > 10
    assert reproduce("--list", f"{only},small-beam1").split() == ["small-beam1"]

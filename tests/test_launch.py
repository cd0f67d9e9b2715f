"""The launchers give commands that arcbeam accepts."""

import os
import shlex
import socket
import subprocess
from pathlib import Path

import pytest
from absl import flags

import parser
from parser.cli import parse, train
from parser.config.presets import configure
from tests.support.helpers import COMMAND, REPOSITORY, SAMPLE, write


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


STAND_INS = {
    "srun": 'shift; exec "$@"',
    # As ssh does, with the host's own bare PATH.
    "gcloud": 'last="${@: -1}"; PATH=/usr/bin:/bin exec bash -c "${last#--command=}"',
}
ECHO = 'printf "%s\\n" "${JAX_PLATFORMS:-}" "${XLA_FLAGS:-}" "$@"'
needs_bash = pytest.mark.skipif(os.name != "posix", reason="needs bash")


def launch(folder, script, *arguments, arcbeam=ECHO, installed_in="bin", **variables):
    """Runs a script with stand-ins for the programs that it calls."""
    programs = {f"bin/{name}": body for name, body in STAND_INS.items()}
    for name, body in (programs | {f"{installed_in}/arcbeam": arcbeam}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write(folder / name, f"#!/usr/bin/env bash\n{body}\n").chmod(0o755)
    variables |= {"PATH": f"{folder}/bin:/usr/bin:/bin", "HOME": f"{folder}/home"}
    variables |= {"WORK_DIR": str(folder), "TPU_NAME": "t", "ZONE": "z"}
    command = ["bash", REPOSITORY / "launch" / script, *arguments]
    return subprocess.run(command, env=variables, cwd=folder, capture_output=True, text=True)


@needs_bash
@pytest.mark.parametrize(
    ("script", "command", "platform", "added", "options"),
    [
        ("gpu.sh", train, "cuda", [], {}),
        ("slurm.sbatch", train, "cuda", ["--distributed"], {}),
        ("ray.sh", parse, "", ["--ray=local"], {}),
        ("tpu.sh", train, "tpu", ["--distributed"], {"installed_in": ".venv/bin"}),
        ("tpu.sh", train, "tpu", ["--distributed"], {"installed_in": "home/.local/bin"}),
        ("tpu.sh", train, "tpu", ["--distributed"], {"installed_in": "a b/bin", "VENV": "a b"}),
    ],
)
def test_the_scripts_pass_their_arguments_on(tmp_path, script, command, platform, added, options):
    arguments = [command.__name__.rpartition(".")[2], "--model=my $model"]
    found = launch(tmp_path, script, *arguments, **options).stdout.splitlines()
    assert found == [platform, "", *arguments, *added]
    command.define_flags(values := flags.FlagValues())
    assert values(found[2:]) == arguments[:1]


@needs_bash
@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="needs a machine without a GPU")
@pytest.mark.parametrize("script", ["gpu.sh", "slurm.sbatch"])
def test_without_a_gpu_the_scripts_fail_and_say_why(tmp_path, script):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        cluster = f"--coordinator=127.0.0.1:{probe.getsockname()[1]}", "--num_processes=1"
    arguments = "train", f"--train={SAMPLE}", "--model=m", *cluster, "--process_id=0"
    real = f'exec {shlex.join(COMMAND)} "$@"'
    result = launch(tmp_path, script, *arguments, arcbeam=real, PYTHONPATH=str(REPOSITORY))
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "JAX_PLATFORMS is cuda, but no NVIDIA GPU is visible" in result.stderr
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("flags", [[], ["--repeatable"]])
def test_exact_repeatability_is_a_choice(arcbeam, monkeypatch, flags):
    seen = []
    monkeypatch.setenv("XLA_FLAGS", "--mine")
    monkeypatch.setattr(parser, "train", lambda *_, **__: seen.append(os.environ["XLA_FLAGS"]))
    arcbeam("train", "--train=a", "--model=m", *flags)
    assert seen == ["--mine" + " --xla_gpu_deterministic_ops=true" * len(flags)]

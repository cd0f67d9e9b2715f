import contextlib
import functools
import os
import subprocess
import time
from unittest import mock

import pandas as pd
import psutil
import pytest

import parser
from experiments.raw_text import running_text
from tests.support.helpers import COMMAND, SAMPLE, finish, write

PATIENCE = 300


def joined(folder):
    return "".join(path.read_text() for path in sorted(folder.glob("part-*")))


@pytest.fixture
def inputs(tmp_path):
    write(tmp_path / "a.txt", 3 * running_text(parser.read(SAMPLE)))
    write(tmp_path / "empty.txt", "")
    (tmp_path / "pages").mkdir()
    write(tmp_path / "pages" / "b.html", "<h1>Dogs</h1>Dogs bark.")
    write(tmp_path / "pages" / "c.csv", "text,n\n" + "We left. It rained.,1\n,2\n" * 9)
    return "a.txt", "empty.txt", SAMPLE, "pages", "a.txt"


def test_shards_join_to_the_usual_output_and_a_rerun_makes_only_the_missing(
    arcbeam, tmp_path, tiny, inputs
):
    command, folder = ("parse", f"--model={tiny}", *inputs), tmp_path / "out"
    sharded, wanted = (*command, "--output_dir=out", "--shard_words=500"), arcbeam(*command).out
    assert arcbeam(*sharded).code == 0
    assert joined(folder) == wanted and (folder / "_SUCCESS").exists()
    (folder / "part-000001.conllu").unlink()
    kept = {path: path.stat().st_ino for path in folder.glob("part-*")}
    assert len(kept) > 2 and arcbeam(*sharded).code == 0
    assert joined(folder) == wanted and kept == {path: path.stat().st_ino for path in kept}

    assert "with other beam_size" in arcbeam(*sharded, "--beam_size=1").err
    write(tmp_path / "b.txt", (tmp_path / "a.txt").read_text())
    renamed = ("b.txt" if argument == "a.txt" else argument for argument in sharded)
    assert "with other input names" in arcbeam(*renamed).err
    with mock.patch.object(parser, "__version__", "9"):
        assert "with other arcbeam version" in arcbeam(*sharded).err
    write(tmp_path / "a.txt", "Less.")
    assert "with other input" in arcbeam(*sharded).err and joined(folder) == wanted
    assert arcbeam(*sharded, "--overwrite", "--until=tokenize").code == 0
    assert joined(folder) == arcbeam(*command, "--until=tokenize").out


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_each_shard_of_a_table_is_a_whole_table(arcbeam, tmp_path, tiny, inputs, suffix):
    command = "parse", f"--model={tiny}", *inputs, "--until=tokenize", f"--output_format={suffix}"
    arcbeam(*command, "--output=all")
    arcbeam(*command, "--output_dir=out", "--shard_words=300")
    read = functools.partial(getattr(pd, f"read_{suffix}"), dtype_backend="numpy_nullable")
    parts = [
        read(path).to_csv(header=False, index=False) for path in sorted(tmp_path.glob("out/part-*"))
    ]
    assert len(parts) > 2 and "".join(parts) == read(tmp_path / "all").to_csv(
        header=False, index=False
    )


def family(child):
    return psutil.Process(child.pid).children(recursive=True)


def described(processes):
    """Each live process with its command line and its sockets."""
    for process in processes:
        with contextlib.suppress(psutil.Error):
            yield process, " ".join(process.cmdline()), process.net_connections("inet")


@pytest.mark.skipif(os.name != "posix", reason="finds Ray's workers by their titles")
@pytest.mark.cluster
def test_ray_loses_and_repeats_nothing_when_a_worker_is_killed(
    arcbeam, tmp_path, tiny, inputs, monkeypatch
):
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or the other tests starve its workers
    command = "parse", f"--model={tiny}", *inputs * 30
    on_ray = "--output_dir=out", "--shard_words=300", "--ray=local", "--workers=2"
    wanted = arcbeam(*command).out
    child = subprocess.Popen(
        [*COMMAND, *map(str, command), *on_ray], stderr=subprocess.PIPE, text=True
    )
    try:
        deadline, busy = time.monotonic() + PATIENCE, []
        while not busy and child.poll() is None and time.monotonic() < deadline:
            time.sleep(0.02)
            if (tmp_path / "out" / "part-000000.conllu").exists():
                processes = list(described(family(child)))
                busy = [p for p, title, _ in processes if "_Worker" in title and "submit" in title]
        assert busy, "the run ended before a worker could be killed"
        busy[0].kill()
        unfinished = len(joined(tmp_path / "out")) < len(wanted) / 2
    finally:
        code, errors = finish(child)
    assert unfinished and code == 0, errors
    assert not any(noise in errors for noise in ("Warning", "Traceback", "core_worker")), errors
    assert joined(tmp_path / "out") == wanted
    addresses = {
        end.ip for *_, sockets in processes for s in sockets for end in (s.laddr, s.raddr) if end
    }
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert not any("dashboard.py" in title for _, title, _ in processes)

import os
import stat
from pathlib import Path

import pytest

import parser
from parser.base.files import replace_when_complete
from tests.support.helpers import write


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_draft_is_as_private_as_the_file_and_is_synced_first(tmp_path, monkeypatch):
    path, synced = write(tmp_path / "private", "old"), []
    path.chmod(0o640)
    monkeypatch.setattr(os, "fsync", lambda _: synced.append(path.read_text()))
    with replace_when_complete(path) as file:
        file.write(b"new")
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
    assert synced == ["old", "new"] and stat.S_IMODE(path.stat().st_mode) == 0o640


def test_an_error_of_the_caller_is_not_blamed_on_the_output(tmp_path):
    with pytest.raises(FileNotFoundError), replace_when_complete(tmp_path / "out"):
        (tmp_path / "missing").read_bytes()
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named_with_the_output():
    with (
        pytest.raises(parser.ArcbeamError, match="/dev/full: cannot be written: No space"),
        replace_when_complete(Path("/dev/full")) as file,
    ):
        file.write(b"a")

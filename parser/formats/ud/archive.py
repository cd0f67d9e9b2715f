"""Fetches a repository's archive, and unpacks the files of its treebank."""

import io
import logging
import re
import tarfile
import tempfile
import time
import zlib
from pathlib import Path
from typing import Any

import pooch
import requests

from parser.base.errors import ArcbeamError
from parser.base.files import make_folder, remove_if_empty

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 60
RETRY_AFTER_SECONDS = (1, 4, 16)
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
MAX_BYTES = 4 * 2**30  # packed, and also unpacked
WANTED_FILE = re.compile(r"\w[\w.-]*\.conllu|(LICENSE|README)(\.txt|\.md)?", re.ASCII)


def fetch(url: str, folder: Path, hint_if_missing: str) -> None:
    """Makes `folder`, which appears only when it is complete."""
    make_folder(folder.parent)
    for pause in (*RETRY_AFTER_SECONDS, None):
        try:
            return _fetch_once(url, folder)
        except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
            if pause is None or not _may_pass(error):
                hint = f"; {hint_if_missing}" if _status(error) == 404 else ""
                raise ArcbeamError(f"{url}: the download failed: {error}{hint}") from None
            logger.warning("%s: %s; trying again in %d s", url, error, pause)
            time.sleep(pause)


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _may_pass(error: Exception) -> bool:
    """An archive is made as it is sent, with no length, so a broken transfer ends in EOFError."""
    broken = requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError
    return isinstance(error, (*broken, EOFError)) or _status(error) in PASSING_STATUSES


def _fetch_once(url: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        make_folder(draft := Path(scratch, folder.name))
        with io.BufferedWriter(_LimitedFile(archive := Path(scratch, "archive"), "w")) as file:
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=1 << 16)(url, file, None)
        _unpack(archive, draft)
        if not any(draft.glob("*.conllu")):
            raise ArcbeamError(f"{url}: the archive holds no CoNLL-U file")
        remove_if_empty(folder)
        try:
            draft.rename(folder)
        except OSError:
            # The processes of one job all fetch, and another may have been first.
            if not any(folder.glob("*.conllu")):
                raise


class _LimitedFile(io.FileIO):
    def write(self, data: Any) -> int:
        _check_size(self.tell())
        return super().write(data)


def _check_size(num_bytes: int) -> None:
    if num_bytes > MAX_BYTES:
        raise tarfile.TarError("the archive is larger than any treebank")


def _unpack(archive: Path, folder: Path) -> None:
    """Unpacks only the wanted regular files of the archive's top folder."""

    def wanted(member: tarfile.TarInfo, target: str) -> tarfile.TarInfo | None:
        name = member.name.partition("/")[2]
        if member.isfile() and WANTED_FILE.fullmatch(name):
            return tarfile.data_filter(member.replace(name=name), target)
        return None

    # With `ignore_zeros`, tarfile reads to the end, where gzip checks its checksum.
    with tarfile.open(archive, "r:gz", ignore_zeros=True) as tar:
        _check_size(sum(member.size for member in tar))
        tar.extractall(folder, filter=wanted)

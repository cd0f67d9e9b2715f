"""`download`: keeps a treebank of one release in a folder of the user's, and finds its files."""

import logging
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import platformdirs

from parser.base.arguments import checked
from parser.base.errors import ArcbeamError, BadSentences, InputError
from parser.base.files import not_ours, replace_when_complete
from parser.base.paths import PathLike
from parser.formats.source import Source
from parser.formats.treebank_files import read_gold
from parser.formats.ud.names import repository_name

logger = logging.getLogger(__name__)

RELEASE = "2.17"
BASE_URL = "https://github.com/UniversalDependencies"
# GitHub takes no file above 100 MB, so a split may come as de_hdt-ud-train-a-1.conllu and so on.
PART = re.compile(r"(.+-ud-(?:train|dev|test))-.+\.conllu")


class TreebankFiles(NamedTuple):
    """A split that the treebank lacks is None."""

    folder: Path
    train: Path | None
    dev: Path | None
    test: Path | None
    licence: str


@checked
def download(
    name: str,
    *,
    release: str = RELEASE,
    cache_dir: PathLike | None = None,
    base_url: str = BASE_URL,
) -> TreebankFiles:
    """Fetches a Universal Dependencies treebank, such as en_ewt, unless it is there already."""
    if not re.fullmatch(r"[0-9]+\.[0-9]+", release):
        raise ArcbeamError(f"--release takes a number such as {RELEASE}, not {release!r}")
    if not base_url.startswith(("https://", "http://")):
        raise ArcbeamError(f"--base_url must begin with https:// or http://: {base_url}")
    repository = repository_name(name)
    folder = Path(cache_dir or platformdirs.user_cache_path("arcbeam"), f"ud-{release}", repository)
    if not any(folder.glob("*.conllu")):
        if stranger := next(folder.glob("*"), None):
            raise not_ours(stranger)
        from parser.formats.ud import archive  # its HTTP client is slow to import

        url = f"{base_url.rstrip('/')}/{repository}/archive/refs/tags/r{release}.tar.gz"
        archive.fetch(url, folder, f"is {repository} in release {release}?")
    _join_parts(folder)
    train, dev, test = (
        min(folder.glob(f"*-ud-{split}.conllu"), default=None) for split in ("train", "dev", "test")
    )
    if first := train or dev or test:
        _warn_if_unusable(first)
    return TreebankFiles(folder, train, dev, test, _licence(folder))


def _join_parts(folder: Path) -> None:
    parts = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if match := PART.fullmatch(path.name):
            parts[folder / f"{match[1]}.conllu"].append(path)
    for whole in (path for path in parts if not path.exists()):
        with replace_when_complete(whole) as output:
            for part in parts[whole]:
                output.write(part.read_bytes().rstrip(b"\r\n") + b"\n\n")


def _warn_if_unusable(path: Path) -> None:
    """Some treebanks may not pass on their text, which the first sentence shows."""
    try:
        next(read_gold(Source(path, "utf-8"), BadSentences()), None)
    except InputError as error:
        logger.warning("%s", error)


def _licence(folder: Path) -> str:
    """Returns the licence that the README names, or else the first line of the licence file."""
    for pattern, statement in {"README*": r"(?m)^License: *(\S.*)", "LICENSE*": r"(\S.*)"}.items():
        for path in sorted(folder.glob(pattern)):
            if match := re.search(statement, path.read_text("utf-8", errors="replace")):
                return match[1].strip()
    return "not stated"

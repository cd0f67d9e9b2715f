"""Paths as users give them."""

import os
from collections.abc import Iterable
from pathlib import Path

from parser.base.arguments import check

PathLike = str | os.PathLike[str]

STDIN = "-"
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    found = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    check("paths", found, Iterable[PathLike])
    return found


def plain_suffix(path: Path) -> str:
    """Returns the extension in lower case, ignoring a compressor's: `.txt` for `a.TXT.gz`."""
    suffixes = (suffix.lower() for suffix in reversed(path.suffixes))
    return next((suffix for suffix in suffixes if suffix not in COMPRESSED_SUFFIXES), "")

"""Finds the files of a folder, and names each input file as a document."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from parser.base.errors import ArcbeamError, plural
from parser.base.paths import STDIN, PathLike, plain_suffix
from parser.corpus.nfc import nfc
from parser.formats.source import Source

logger = logging.getLogger(__name__)

# Picks the files to read from those of a folder.
Choice = Callable[[list[Path]], list[Path]]


def expand(
    paths: Sequence[PathLike], encoding: str, choose: Choice, leave_out: PathLike | None = None
) -> list[Source]:
    """Returns a source for each file, and for the chosen files of each folder but `leave_out`."""
    sources = []
    for path, name in zip(paths, _public_names(list(map(str, paths)))):
        if path == STDIN or not Path(path).is_dir():
            sources.append(Source(path, encoding))
            sources[-1].document_id = None if path == STDIN else _spelled(name)
            continue
        for file in _chosen(Path(path), choose, leave_out):
            sources.append(Source(file, encoding))
            sources[-1].document_id = _spelled(
                str(PurePosixPath(name, *file.relative_to(path).parts))
            )
            sources[-1].is_in_folder = True
    return sources


def _chosen(folder: Path, choose: Choice, leave_out: PathLike | None) -> list[Path]:
    found = sorted(_visible_files(folder, Path(leave_out).resolve() if leave_out else None))
    if not found:
        raise ArcbeamError(f"{folder}: is a folder without any file")
    chosen = [path for path in choose(found) if path.is_file()]
    others = sorted(set(found) - set(chosen))
    kinds = ", ".join(list(dict.fromkeys(plain_suffix(p) or p.name for p in others))[:5])
    if not chosen:
        advice = "to read them all as prose, pass --input_format=text"
        raise ArcbeamError(f"{folder}: no file has a known extension, only {kinds}; {advice}")
    if others:
        logger.warning("%s: leaving out %s: %s", folder, plural(len(others), "other file"), kinds)
    return chosen


def _visible_files(folder: Path, leave_out: Path | None) -> Iterator[Path]:
    """A link to a folder could lead in a circle, so it counts as a file that cannot be read."""
    try:
        entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
    except OSError as error:
        raise ArcbeamError(f"{folder}: cannot be read: {error.strerror}") from None
    for entry in entries:
        path = folder / entry.name
        if not entry.is_dir(follow_symlinks=False):
            yield path
        elif path.resolve() != leave_out:
            yield from _visible_files(path, leave_out)


def _public_names(names: Sequence[str]) -> list[str]:
    """Shortens each path that leaves the working folder, as it would describe its author's disk.

    It keeps only as many folders as it takes to tell the inputs apart.
    """
    outside = {
        name: Path(name).parts[1:]
        for name in names
        if Path(name).is_absolute() or Path(name).parts[:1] == ("..",)
    }
    depth, distinct = 1, set(outside.values())
    while len({parts[-depth:] for parts in distinct}) < len(distinct):
        depth += 1
    return ["/".join(outside[name][-depth:]) if name in outside else name for name in names]


def _spelled(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return nfc(name.encode(errors="replace").decode())

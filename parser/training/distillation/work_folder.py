"""The folder in which `distill` keeps its work. Each file appears whole or not at all."""

import contextlib
import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from parser.base import locking
from parser.base.errors import ArcbeamError
from parser.base.files import make_folder, not_ours
from parser.formats.output import open_output
from parser.pipeline import records


class WorkFolder:
    def __init__(self, folder: Path) -> None:
        self.folder, self._record = folder, folder / "distill.json"
        self.teacher, self.vectors = folder / "teacher", folder / "vectors.bin"
        self.text, self.sample = folder / "text.txt", folder / "sample.txt"
        self.silver = folder / "silver.conllu.gz"
        self.replacing = folder / "overwrite.txt"  # names the folder that --overwrite has given up
        self._shards = Path(f"{self.silver}.shards")

    def earlier_precision(self) -> str | None:
        return (
            records.read(self._record).get("precision") if records.is_ours(self._record) else None
        )

    @contextlib.contextmanager
    def claim(self, sources: dict[str, Any], overwrite: bool) -> Iterator[None]:
        """Locks the folder, and makes sure that all in it was made from these `sources`."""
        make_folder(self.folder, 0o700)  # it holds the user's text
        files = self.vectors, self.text, self.sample, self.silver, self.replacing
        with locking.exclusive(self.folder, *(path.name for path in (self._record, *files))):
            records.check_replaceable(self._record)
            found = [path for path in (*files, self.teacher, self._shards) if path.exists()]
            if found and not self._record.exists():
                raise not_ours(found[0])
            if overwrite:
                for path in found:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
            elif found:
                old, new = records.read(self._record), json.loads(json.dumps(sources))
                for name in (name for name in new if old.get(name) != new[name]):
                    advice = "choose another --work, or pass --overwrite to start afresh"
                    raise ArcbeamError(f"{self.folder}: holds work with other {name}; {advice}")
            records.write(self._record, sources)
            yield

    @contextlib.contextmanager
    def holding(self, path: Path, paragraphs: Iterable[str]) -> Iterator[Path]:
        """Gives the paragraphs as a text file, which is removed once it has served."""
        if not path.exists():
            with open_output(path) as file:
                for paragraph in paragraphs:
                    file.write(paragraph.encode(errors="replace") + b"\n\n")
        yield path
        path.unlink()

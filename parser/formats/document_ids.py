"""Names input files in `# newdoc id`."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path


def document_ids(names: Sequence[str]) -> list[str]:
    """Returns the files' names as a comment can hold them.

    A path that leaves the working folder would tell whoever gets the parse about its author's disk.
    It keeps only as many folders as it takes to tell the files apart.
    """
    outside = {
        name: Path(name).parts[1:]
        for name in names
        if Path(name).is_absolute() or Path(name).parts[:1] == ("..",)
    }
    depth, distinct = 1, set(outside.values())
    while len({parts[-depth:] for parts in distinct}) < len(distinct):
        depth += 1
    names = ["/".join(outside[name][-depth:]) if name in outside else name for name in names]
    spelled = (name.encode(errors="replace").decode() for name in names)
    return [unicodedata.normalize("NFC", "_".join(name.split())) for name in spelled]

"""Writes tokenised English, one sentence a line, as it would have been typed."""

import re
from pathlib import Path

from xopen import xopen

# Each of these spaces is one that a tokenizer put in.
ADDED_SPACE = re.compile(
    r"""
    [ ](?= [,.;:!?%)\]}”’…]+(?:[ ]|$) | (?i: n['’]t | ['’](?:s|d|m|ll|re|ve)? )(?:[ ]|$) )
    | (?<= [(\[{“‘$£€\#] )[ ]
    | (?<= \b[cC]an )[ ](?= not\b )
    """,
    re.VERBOSE,
)
QUOTED = re.compile(r'" ([^"]+?) "')
COMPOUND = re.compile(r"(?<=[^\W_]) ([-/]) (?=[^\W_])")


def untokenized(line: str) -> str:
    return COMPOUND.sub(r"\1", QUOTED.sub(r'"\1"', ADDED_SPACE.sub("", line)))


def write_untokenized(source: Path, folder: Path) -> Path:
    target = folder / f"{source.name.partition('.')[0]}.txt"
    folder.mkdir(parents=True, exist_ok=True)
    with xopen(source, encoding="utf-8") as lines:
        text = "".join(untokenized(line.rstrip("\n")) + "\n" for line in lines)
    target.write_text(text, encoding="utf-8")
    return target

"""Tells CoNLL from prose, even if the CoNLL is damaged or the prose quotes a row."""

import itertools
import re
from collections.abc import Iterator

from parser.formats.source import Block, Source

CONLL_SUFFIXES = frozenset(".conllu .conll .conllx .conll-u .conll-x .conllup .cupt".split())
SNIFF_CHARS = 1 << 16
ROW_CHARS = 2000
ID = re.compile(r"[0-9]{1,5}(?:[-.][0-9]{1,5})?")
CONLL_COMMENT = re.compile(r"# ?(?:(?:sent_id|text|global\.columns) ?=|new(?:doc|par)(?:$| id))")
# What stands for the tabs once an editor or a spreadsheet has had the file.
GAP = re.compile(r"[ \t,;]+")
HEAD = 6  # its column


def sniff_conll(source: Source) -> tuple[bool, Iterator[Block]]:
    """Returns whether the input is CoNLL, and its blocks from the start."""
    blocks, head = source.blocks(), list[Block]()
    for block in blocks:
        head.append(block)
        if source.interactive or sum(len(block.text) for block in head) >= SNIFF_CHARS:
            break
    return looks_like_conll("".join(block.text for block in head)), itertools.chain(head, blocks)


def looks_like_conll(text: str) -> bool:
    """Returns whether the text opens as CoNLL-U does, or most of its lines are rows."""
    lines = [line[:ROW_CHARS].strip() for line in text.split("\n") if line.strip()]
    comments = list(itertools.takewhile(lambda line: line[0] == "#", lines))
    content = [line for line in lines if line[0] != "#"]
    if any(line.startswith("# global.columns") for line in comments):
        return True
    opens_with_a_row = not content or bool(ID.fullmatch(GAP.split(content[0])[0]))
    if opens_with_a_row and any(map(CONLL_COMMENT.match, comments)):
        return True
    tabbed = [[cell.strip() for cell in line.split("\t")] for line in content]
    spaced = [GAP.split(line) for line in content]
    return _are_full_rows(tabbed) or _are_full_rows(spaced) or _are_numbered_words(tabbed)


def _are_full_rows(lines: list[list[str]]) -> bool:
    """Prose has neither blank cells nor a column of heads in which one is the root."""
    rows = [cells for cells in lines if len(cells) > HEAD + 1 and ID.fullmatch(cells[0])]
    heads = [cells[HEAD] for cells in rows if cells[HEAD].isdecimal()]
    has_tree = "0" in heads and len(heads) > max(1, len(rows) / 2)
    return 2 * len(rows) >= len(lines) and (has_tree or any(c.count("_") > 1 for c in rows))


def _are_numbered_words(lines: list[list[str]]) -> bool:
    """Rows that lost columns hold one word each and, unlike a list, count from 1 repeatedly."""
    rows = [c for c in lines if len(c) > 1 and ID.fullmatch(c[0]) and " " not in c[1]]
    repeats = sum(cells[0] == "1" for cells in rows) > 1
    return 2 * len(rows) > len(lines) and (repeats or any("_" in cells[2:] for cells in rows))

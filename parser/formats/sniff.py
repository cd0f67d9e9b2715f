"""Tells a format by its content: CoNLL even if it is damaged, and prose that quotes a row."""

import itertools
import re

from parser.base.pauses import PAUSE, Pause
from parser.formats.blocks import Block, Blocks
from parser.formats.source import Source

SNIFF_CHARS = 1 << 16
ROW_CHARS = 2000
ID = re.compile(r"[0-9]{1,5}(?:[-.][0-9]{1,5})?")
CONLL_COMMENT = re.compile(r"# ?(?:(?:sent_id|text|global\.columns) ?=|new(?:doc|par)(?:$| id))")
# What stands for the tabs once an editor or a spreadsheet has had the file.
GAP = re.compile(r"[ \t,;]+")
HEAD = 6  # its column
HTML_OPENING = re.compile(r"(?is)\s*(?:(?><\?xml.*?>|<!--.*?-->)\s*)*+<(?:!doctype html|html)[\s>]")
JSON_OBJECT = re.compile(r'\{\s*"[^"]*"\s*:.*\}')


def first_text(source: Source, answers_lines: bool) -> tuple[str, Blocks]:
    """Returns enough of the text to tell its format, and its verbatim blocks from the start.

    It does not wait on a silent pipe whose lines must be answered.
    """
    blocks, head, text = source.verbatim_blocks(), list[Block | Pause](), ""
    for block in blocks:
        head.append(block)
        if block is not PAUSE:
            text += source.clean(block).text
        elif text.strip() and (answers_lines or source.interactive or looks_like_json_lines(text)):
            break
        if len(text) >= SNIFF_CHARS:
            break
    return text, itertools.chain(head, blocks)


def looks_like_html(text: str) -> bool:
    return bool(HTML_OPENING.match(text))


def looks_like_json_lines(text: str) -> bool:
    return bool(JSON_OBJECT.fullmatch(text.lstrip().partition("\n")[0].rstrip()))


def has_no_header(text: str) -> bool:
    """Returns whether a TSV opens with a comment or a numbered row, as CoNLL does."""
    first_cell = text.lstrip().partition("\t")[0]
    return first_cell.startswith("#") or bool(ID.fullmatch(first_cell))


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

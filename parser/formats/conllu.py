"""Reads and writes CoNLL-U and CoNLL-U Plus. CoNLL-X shares the first eight columns."""

import operator
import re
from collections.abc import Iterable, Iterator
from typing import Any

from parser.base import compiled, limits
from parser.base.errors import BadSentences, InputError, plural, quote
from parser.corpus.sentence import COLUMNS, EMPTY, Columns, EmptyNode, Sentence, Token
from parser.formats import conllu_plus
from parser.formats.blocks import Block

NUM_COLUMNS = len(COLUMNS)
HEAD = COLUMNS.index("HEAD") - 1  # among the columns after ID
SPLIT_COLUMNS = operator.itemgetter(*(slice(n, None, NUM_COLUMNS) for n in range(NUM_COLUMNS)))
CELLS = operator.attrgetter(*"forms lemmas upos xpos feats heads deprels deps misc".split())
MAY_HOLD_SPACES = frozenset({"FORM", "LEMMA", "MISC"})
NUMBERS = [str(number) for number in range(limits.MAX_SENTENCE_WORDS + 1)]
HEADS: dict[str, int | None] = {EMPTY: None} | {text: n for n, text in enumerate(NUMBERS)}
HEAD_TEXT: dict[int | None, str] = {None: EMPTY, **dict(enumerate(NUMBERS))}
RANGE_ID = re.compile(r"([1-9][0-9]{0,8})-([1-9][0-9]{0,8})")
NUMBER_AS_ID = re.compile(r"# *sent_id *= *(0|[1-9][0-9]{0,17})")
EMPTY_NODE_ID = re.compile(r"[0-9]+\.[0-9]+")

# The columns after ID, the multiword tokens and the empty nodes.
_Parts = tuple[Any, list[Token], list[EmptyNode]]


class _Fault(Exception):
    """What is wrong with the line being read."""


def read_conll(
    blocks: Iterable[Block], source: str, bad: BadSentences, *, renumber: bool = False
) -> Iterator[Sentence]:
    for first_line, lines, columns in sentence_lines(blocks, source, bad, renumber):
        try:
            yield parse_sentence(lines, source, first_line, columns)
        except InputError as error:
            bad.handle(error)


def sentence_lines(
    blocks: Iterable[Block], source: str, bad: BadSentences, renumber: bool
) -> Iterator[tuple[int, list[str], Columns]]:
    """Yields each sentence's line number, lines and columns.

    With `renumber`, a `sent_id` that is only a running number is left blank.
    """
    columns, last_id = COLUMNS, 0
    for position, (first_line, lines) in enumerate(_paragraphs(blocks, source, bad), 1):
        if position == 1 or conllu_plus.KEY in lines[0]:
            declared = conllu_plus.declared_in(lines, source, first_line)
            columns = declared or columns
            if declared and len(lines) == 1:
                continue
        for place, line in enumerate(lines if renumber else ()):
            if line[0] != "#":
                break
            match = NUMBER_AS_ID.fullmatch(line)
            if match and int(match[1]) in (0, 1, last_id + 1, position):
                lines[place], last_id = "# sent_id =", int(match[1])
        yield first_line, lines, columns


def _paragraphs(
    blocks: Iterable[Block], source: str, bad: BadSentences
) -> Iterator[tuple[int, list[str]]]:
    lines: list[str] = []
    first_line = 0
    overflowed = False
    for block in blocks:
        # The last is no blank line, but what follows the block's last line break.
        stripped, start = _stripped_lines(block.text), 0
        while start < len(stripped):
            end = stripped.index("", start)
            if not lines:
                first_line = block.line + start
            lines += stripped[start:end]
            start = end + 1
            if start < len(stripped):
                if lines and not overflowed:
                    yield first_line, lines
                lines, overflowed = [], False
        if len(lines) > limits.MAX_SENTENCE_LINES and not overflowed:
            cause = f"{limits.sentence_too_long()}; are the blank lines between sentences missing?"
            bad.handle(InputError(source, first_line, cause))
            overflowed = True
        if overflowed:
            lines = []
    if lines:
        yield first_line, lines


def _stripped_lines(text: str) -> list[str]:
    """Only spaces and tabs are padding after a value. A no-break space may be part of it."""
    lines = text.split("\n")
    stripped = list(map(str.rstrip, lines))
    if stripped == lines:
        return stripped
    return [
        line.rstrip(" \t") if short and not short.endswith(f"\t{EMPTY}") else short
        for line, short in zip(lines, stripped)
    ]


def count_comments(lines: list[str]) -> int:
    """Counts those that open the sentence."""
    for count, line in enumerate(lines):
        if line[0] != "#":
            return count
    return len(lines)


def parse_sentence(
    lines: list[str], source: str, first_line: int, columns: Columns = COLUMNS
) -> Sentence:
    """Reads a sentence from its lines, none of which is blank or ends in padding."""
    num_comments = count_comments(lines)
    body = lines[num_comments:]
    if not body:
        raise InputError(source, first_line, "these comments are followed by no word")
    other_cells: dict[str, dict[str, str]] = {}
    if columns != COLUMNS:
        body, other_cells = conllu_plus.to_usual(body, columns, source, first_line + num_comments)
    first_row = first_line + num_comments
    cells, tokens, nodes = _plain_rows(body) or _any_rows(body, source, first_row)
    others: Any = lines[:num_comments], tokens, nodes, source, first_line, columns, other_cells
    sentence = Sentence(*cells, *others)
    if not sentence.forms:
        raise sentence.error("the sentence has no word")
    if tokens and (token := tokens[-1]).last > len(sentence):
        cause = f"the range {token.first}-{token.last} runs past the last word, {len(sentence)}"
        number = next(i for i, line in enumerate(body) if line.startswith(f"{token.first}-"))
        raise InputError(source, first_row + number, cause)
    return sentence


def _plain_rows(lines: list[str]) -> _Parts | None:
    """Reads an ordinary sentence without a loop over its words, or returns None."""
    split = compiled.strings.split_rows if compiled.strings else _split_rows
    if (found := split(lines, limits.MAX_SENTENCE_WORDS, limits.MAX_WORD_CHARS)) is None:
        return None
    ranges, cells = found[0], found[1:]
    if not ranges:
        return cells, [], []
    rows = _Rows()
    for words_before, line in ranges:
        own = line.split("\t")
        if not (match := RANGE_ID.fullmatch(own[0])):
            return None
        try:
            rows.add_range(int(match[1]), int(match[2]), own, words_before + 1)
        except _Fault:
            return None
    return cells, rows.multiword_tokens, []


def _split_rows(lines: list[str], max_words: int, max_line: int) -> list[list] | None:
    """Does what the compiled `split_rows` does, more slowly."""
    joined = "\t".join(lines)
    cells = joined.split("\t")
    if len(cells) != len(lines) * NUM_COLUMNS or len(joined) > max_line:
        return None
    if " " in joined or "\t\t" in joined:
        return None
    places = [n for n, text in enumerate(cells[::NUM_COLUMNS]) if "-" in text]
    ranges = [(place - removed, lines[place]) for removed, place in enumerate(places)]
    for words_before, _ in ranges:
        del cells[words_before * NUM_COLUMNS : (words_before + 1) * NUM_COLUMNS]
    identifiers, *columns = SPLIT_COLUMNS(cells)
    if identifiers != NUMBERS[1 : min(len(identifiers), max_words) + 1]:
        return None
    try:
        columns[HEAD] = list(map(HEADS.__getitem__, columns[HEAD]))
    except KeyError:
        return None
    return [ranges, *columns]


def _any_rows(lines: list[str], source: str, first_line: int) -> _Parts:
    rows = _Rows()
    for number, line in enumerate(lines, first_line):
        try:
            rows.add(line)
        except _Fault as fault:
            raise InputError(source, number, str(fault)) from None
    return SPLIT_COLUMNS(rows.cells)[1:], rows.multiword_tokens, rows.empty_nodes


class _Rows:
    """Collects a sentence line by line, and says what is wrong with the first bad one."""

    def __init__(self) -> None:
        self.cells: list[Any] = []
        self.multiword_tokens: list[Token] = []
        self.empty_nodes: list[EmptyNode] = []

    def add(self, line: str) -> None:
        cells = _split(line)
        identifier, next_word = cells[0], len(self.cells) // NUM_COLUMNS + 1
        if identifier == str(next_word):
            if next_word > limits.MAX_SENTENCE_WORDS:
                raise _Fault(limits.sentence_too_long())
            if (head := cells[1 + HEAD]) not in HEADS:
                raise _Fault(f"HEAD is {quote(head)}, which is not the number of a word, 0 or _")
            self.cells += *cells[: 1 + HEAD], HEADS[head], *cells[2 + HEAD :]
        elif match := RANGE_ID.fullmatch(identifier):
            self.add_range(int(match[1]), int(match[2]), cells, next_word)
        elif EMPTY_NODE_ID.fullmatch(identifier):
            self._add_empty_node(cells, next_word - 1)
        else:
            hint = "; is a blank line missing before it?" if identifier == "1" else ""
            raise _Fault(f"ID is {quote(identifier)} where {next_word} is due{hint}")

    def add_range(self, first: int, last: int, cells: list[str], next_word: int) -> None:
        identifier, form, lemma, upos, xpos, feats, head, deprel, deps, misc = cells
        if last <= first:
            raise _Fault(f"the range {identifier} does not cover two or more words")
        if first != next_word:
            raise _Fault(f"the range {identifier} must stand directly before word {first}")
        if self.multiword_tokens and self.multiword_tokens[-1].last >= first:
            raise _Fault(f"the range {identifier} overlaps the one before it")
        if {lemma, upos, xpos, head, deprel, deps} != {EMPTY}:
            raise _Fault(f"the multiword token {identifier} is annotated; only its words may be")
        self.multiword_tokens.append(Token(first, last, form, feats, misc))

    def _add_empty_node(self, cells: list[str], after: int) -> None:
        due = f"{after}.{1 + sum(node.after == after for node in self.empty_nodes)}"
        if cells[0] != due:
            raise _Fault(f"the empty node has ID {quote(cells[0])} where {due} is due")
        if self.multiword_tokens and self.multiword_tokens[-1].first > after:
            raise _Fault(f"the empty node {due} separates a multiword token from its first word")
        self.empty_nodes.append(EmptyNode(after, "\t".join(cells)))


def _split(line: str) -> list[str]:
    if line[0] == "#":
        raise _Fault("a comment inside a sentence; comments go before its first word")
    cells = line.split("\t")
    if len(cells) != NUM_COLUMNS:
        if len(cells) < NUM_COLUMNS <= len(line.split()):
            raise _Fault("the columns are separated by spaces; CoNLL-U needs tabs")
        raise _Fault(f"{plural(len(cells), 'column')} where {NUM_COLUMNS} are due, split by tabs")
    if " " in line or "" in cells:
        cells = [cell.strip(" ") for cell in cells]
        for column, cell in zip(COLUMNS, cells):
            if not cell:
                raise _Fault(f"{column} is empty; write _ for no value")
            if " " in cell and column not in MAY_HOLD_SPACES:
                raise _Fault(f"{column} holds a space: {quote(cell)}")
    if len(cells[1]) > limits.MAX_WORD_CHARS:
        raise _Fault(limits.WORD_TOO_LONG)
    return cells


def format_conllu(sentence: Sentence) -> str:
    cells = CELLS(sentence)
    extras: list[tuple[int, str]] = []
    if sentence.multiword_tokens or sentence.empty_nodes:
        # The sort is stable, so an empty node precedes the multiword token at the same place.
        extras += [(node.after, node.line) for node in sentence.empty_nodes]
        extras += [(token.first - 1, _range_line(token)) for token in sentence.multiword_tokens]
        extras.sort(key=operator.itemgetter(0))
    is_usual = sentence.columns == COLUMNS
    if is_usual and compiled.strings and (rows := compiled.strings.join_rows(cells, extras)):
        return "\n".join([*sentence.comments, rows])
    heads = map(HEAD_TEXT.__getitem__, sentence.heads)
    table = zip(NUMBERS[1 : len(sentence) + 1], *cells[:HEAD], heads, *cells[HEAD + 1 :])
    lines = list(map("\t".join, table))
    for place, line in reversed(extras):
        lines.insert(place, line)
    if not is_usual:
        lines = [
            conllu_plus.from_usual(line, sentence.columns, sentence.other_cells) for line in lines
        ]
    return "\n".join([*sentence.comments, *lines, "\n"])


def _range_line(token: Token) -> str:
    return (
        f"{token.first}-{token.last}\t{token.form}\t_\t_\t_\t{token.feats}\t_\t_\t_\t{token.misc}"
    )

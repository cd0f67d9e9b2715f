"""Draws a tree for a terminal, one word a line, so that any length and any script fit."""

from parser.corpus.sentence import Sentence
from parser.drawing.layout import printable, stack_arcs, wrong_words

UP, DOWN, LEFT, RIGHT = 1, 2, 4, 8
BOXES = " ╵╷│╴┘┐┤╶└┌├─┴┬┼"  # by the sum of the directions
RED, PLAIN = "\x1b[31m", "\x1b[0m"


def draw(sentence: Sentence, gold: Sentence | None = None, *, colour: bool = False) -> str:
    arcs = stack_arcs(sentence, range(1, len(sentence) + 1))
    width = max((arc.level for arc in arcs), default=0)
    grid = [[0] * width for _ in sentence.forms]
    for head, dependent, _, level in arcs:
        first, last, column = min(head, dependent) - 1, max(head, dependent) - 1, width - level
        for row in range(first, last):
            grid[row][column] |= DOWN
            grid[row + 1][column] |= UP
        for row in (first, last):
            grid[row][column] |= RIGHT
            grid[row][column + 1 :] = [cell | LEFT | RIGHT for cell in grid[row][column + 1 :]]

    wrong, rows = set(wrong_words(sentence, gold)), []
    for word, cells in zip(sentence, grid):
        lines = "".join(BOXES[cell] + " ─"[bool(cell & RIGHT)] for cell in cells)
        tip = " " if word.head is None else "▶" if word.head else "●"
        arc = f"{word.deprel}({'_' if word.head is None else word.head})"
        fields = [lines + tip, str(word.id), arc, word.upos]
        if gold and wrong:
            wanted = f"✗ {gold.deprels[word.id - 1]}({gold.heads[word.id - 1]})"
            fields.append(wanted * (word.id in wrong))
        rows.append(fields[:1] + list(map(printable, fields[1:])))
    sizes = [max(map(len, column)) for column in zip(*rows)]
    # The word comes last, where its width and direction move nothing else.
    text = [f"# {printable(sentence.text, 10_000)}"]
    for word, (lines, *fields) in zip(sentence, rows):
        columns = "  ".join([*map(str.ljust, fields, sizes[1:]), printable(word.form)])
        text.append(f"{lines} {RED + columns + PLAIN if colour and word.id in wrong else columns}")
    return "\n".join(text) + "\n"

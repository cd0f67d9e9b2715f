"""Draws trees as SVG, alone or in an HTML page. Neither has a script or loads anything."""

import html
import itertools
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from parser.corpus.sentence import EMPTY, Sentence
from parser.drawing.layout import Arc, printable, stack_arcs, wrong_words

INK, FAINT, WRONG, GOLD, MARKED = "#1f2933", "#616e7c", "#c62828", "#1b7a3d", "#b45309"
WORD_SIZE, LABEL_SIZE = 16, 11
MARGIN, WORD_GAP, LEVEL_HEIGHT, TEXT_HEIGHT, CORNER, ARROW = 14, 18, 22, 44, 7, 3.5
SPOOL_CHARS = 1 << 20
LEGEND = "Red arcs are errors. Their gold arcs are in green, under the words."

Pair = tuple[Sentence, Sentence | None]  # with its gold tree, if any


class _Picture(NamedTuple):
    width: int
    height: int
    body: str


def image(pairs: Iterable[Pair]) -> str:
    """Returns one SVG document, with the sentences under each other."""
    return "".join(image_pieces(pairs))


def image_pieces(pairs: Iterable[Pair]) -> Iterator[str]:
    """The document opens with its size, so a large body waits in a temporary file."""
    width = height = 0
    with tempfile.SpooledTemporaryFile(SPOOL_CHARS, "w+", encoding="utf-8") as body:
        for picture in itertools.starmap(_picture, pairs):
            body.write(f'<g transform="translate(0 {height})">{picture.body}</g>')
            width, height = max(width, picture.width), height + picture.height
        yield _opening(width or 1, height or 1)
        body.seek(0)
        yield from iter(lambda: body.read(SPOOL_CHARS), "")
    yield "</svg>\n"


def figure(sentence: Sentence, gold: Sentence | None = None) -> str:
    """Returns HTML in which a long tree scrolls and does not shrink."""
    direction = _direction(sentence)
    return f'<div dir="{direction}" style="overflow-x:auto">{image([(sentence, gold)])}</div>'


def marked_figure(sentence: Sentence, words: Collection[int]) -> str:
    """Returns one SVG element, in which the arcs into these words are dashed and coloured."""
    width, height, body = _picture(sentence, None, words)
    return f"{_opening(width, height)}{body}</svg>"


def _opening(width: int, height: int) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" text-anchor="middle" '
        'direction="ltr" style="max-width:none"><rect width="100%" height="100%" fill="white"/>'
    )


def page_pieces(pairs: Iterable[Pair]) -> Iterator[str]:
    style = (
        f"body{{font-family:sans-serif;margin:1.5em;background:white;color:{INK}}}"
        f"section{{border-top:1px solid #d9dee3;padding-bottom:1em}}small{{color:{FAINT}}}"
    )
    head = f'<meta charset="utf-8"><title>Dependency trees</title><style>{style}</style>'
    yield f"<!DOCTYPE html>\n<html><head>{head}</head><body>\n"
    for number, (sentence, gold) in enumerate(pairs):
        if gold and not number:
            yield f"<p>{LEGEND}</p>\n"
        name, text = (
            _escape(t, 10_000) for t in (sentence.comment("sent_id") or "", sentence.text)
        )
        direction = _direction(sentence)
        caption = f'<p dir="{direction}"><small><bdi>{name}</bdi></small><br>{text}</p>'
        yield f"<section>{caption}{figure(sentence, gold)}</section>\n"
    yield "</body></html>\n"


def _picture(sentence: Sentence, gold: Sentence | None, marked: Collection[int] = ()) -> _Picture:
    words, wrong = range(1, len(sentence) + 1), wrong_words(sentence, gold)
    above, below = stack_arcs(sentence, words), stack_arcs(gold, wrong) if gold else []
    centres, width = _centres(sentence, above + below)
    if _direction(sentence) == "rtl":
        centres = [width - centre for centre in centres]
    up = _Side(sentence, words, above, centres)
    top = MARGIN + up.height
    colours = dict.fromkeys(marked, MARKED) | dict.fromkeys(wrong, WRONG)
    parts = [up.draw(top, -1, lambda word: colours.get(word, INK))]
    # The direction mirrors brackets.
    parts.append(f'<g direction="{_direction(sentence)}">')
    for word, x in zip(sentence, centres):
        parts.append(_text(x, top + 19, word.form, WORD_SIZE, colours.get(word.id, INK)))
        if word.upos != EMPTY:
            parts.append(_text(x, top + 36, word.upos, LABEL_SIZE, FAINT))
    parts.append("</g>")
    height = top + TEXT_HEIGHT + MARGIN
    if gold:
        down = _Side(gold, wrong, below, centres)
        parts.append(down.draw(top + TEXT_HEIGHT, 1, lambda _: GOLD))
        height += down.height
    return _Picture(width, height, "".join(parts))


class _Side:
    """The arcs on one side of the words. A root's arc comes straight in from outside them all."""

    def __init__(
        self, sentence: Sentence, words: Iterable[int], arcs: list[Arc], centres: list[int]
    ) -> None:
        self.sentence, self.arcs, self.centres = sentence, arcs, centres
        self.roots = [word for word in words if sentence.heads[word - 1] == 0]
        levels = max((arc.level for arc in arcs), default=0) + bool(self.roots)
        self.height = levels * LEVEL_HEIGHT

    def draw(self, base: int, sign: int, colour_of: Callable[[int], str]) -> str:
        """`sign` is -1 for arcs that rise from `base`, and 1 for those that hang from it."""
        lines, labels = [], []

        def add(word: int, path: str, x: float, y: float) -> None:
            colour, label = colour_of(word), self.sentence.deprels[word - 1]
            tip = f"M{self.centres[word - 1]} {base}l{ARROW} {2 * sign * ARROW}h{-2 * ARROW}z"
            dashes = ' stroke-dasharray="5 3"' * (colour == MARKED)
            lines.append(f'<path d="{path}" fill="none" stroke="{colour}"{dashes}/>')
            lines.append(f'<path d="{tip}" fill="{colour}"/>')
            size = _width(label, LABEL_SIZE) + 4
            box = f'x="{x - size / 2}" y="{y - 7}" width="{size}" height="14"'
            labels.append(f'<rect {box} fill="white"/>{_text(x, y + 4, label, LABEL_SIZE, colour)}')

        for head, word, _, level in self.arcs:
            start, end = self.centres[head - 1], self.centres[word - 1]
            step, y = CORNER if start < end else -CORNER, base + sign * level * LEVEL_HEIGHT
            start, near = start + step, y - sign * CORNER
            path = f"M{start} {base}V{near}Q{start} {y} {start + step} {y}"
            add(word, f"{path}H{end - step}Q{end} {y} {end} {near}V{base}", (start + end) / 2, y)
        for word in self.roots:
            x, y = self.centres[word - 1], base + sign * self.height
            add(word, f"M{x} {y}V{base}", x, y)
        return "".join(lines + labels)


def _centres(sentence: Sentence, arcs: list[Arc]) -> tuple[list[int], int]:
    """Returns the words' centres, far enough apart for each label, and the total width."""
    halves = [
        max(_width(word.form, WORD_SIZE), _width(word.upos, LABEL_SIZE), 2 * MARGIN) // 2
        for word in sentence
    ]
    gaps = [left + WORD_GAP + right for left, right in itertools.pairwise(halves)]
    for head, word, label, _ in arcs:
        first, last = min(head, word) - 1, max(head, word) - 1
        gaps[first] += max(0, _width(label, LABEL_SIZE) + 4 * CORNER - sum(gaps[first:last]))
    centres = list(itertools.accumulate(gaps, initial=MARGIN + sum(halves[:1])))
    return centres, centres[-1] + sum(halves[-1:]) + MARGIN


def _width(text: str, size: int) -> int:
    """Estimates a text's width generously, since the viewer chooses the font."""

    def ems(character: str) -> float:
        if unicodedata.category(character) in ("Mn", "Cf"):
            return 0
        if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%":
            return 1.0
        return 0.6 if character.islower() else 0.72

    return round(size * sum(map(ems, printable(text))))


def _direction(sentence: Sentence) -> str:
    kinds = Counter(map(unicodedata.bidirectional, "".join(map(printable, sentence.forms))))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _text(x: float, y: float, text: str, size: int, colour: str) -> str:
    return f'<text x="{x}" y="{y}" font-size="{size}" fill="{colour}">{_escape(text)}</text>'


def _escape(text: str, limit: int = 40) -> str:
    return html.escape(printable(text, limit))

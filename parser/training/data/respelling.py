"""Writes a treebank's paragraphs again as real pages have them, with their boundaries known.

A treebank has no line breaks, and few of the signs that people type.
"""

import random
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise

from parser.training.data.gold_text import GoldToken, Line, Paragraph, with_gap

MAX_PARAGRAPH_SENTENCES = 6
MAX_HEADING_TOKENS = 9
# Of a page, and of a subtitle or a narrow column.
WIDTHS, NARROW_WIDTHS = (30, 100), (8, 30)
BULLETS = "-*•▪●–·◦+"
DASHES = "-", "--", "–", "—"
NUMBERINGS = "{n}.", "{n})", "({n})", "{a})", "({a})", "{a}."
EMOJI = "😀", "👍", "🔥", "❤️", "🇸🇪", "✅"
# The opening mark, the closing mark, and the space inside them.
QUOTES = ("“", "”", ""), ("“", "”", ""), ("‘", "’", ""), ("«", "»", ""), ("«", "»", " ")
CASINGS: tuple[Callable[[str], str], ...] = (str.upper, str.lower)


def title_case(form: str) -> str:
    return form[:1].upper() + form[1:]


def is_punctuation(form: str) -> bool:
    return all(unicodedata.category(character)[0] == "P" for character in form)


class Respeller:
    def __init__(self, seed: int, abbreviations: Sequence[str]) -> None:
        self._random, self._abbreviations = random.Random(seed), abbreviations

    def passage(self, paragraphs: list[Paragraph]) -> list[Paragraph]:
        """Each result is several short paragraphs, with single line breaks between them."""
        pages: list[Paragraph] = []
        for paragraph in chain.from_iterable(map(self._shortened, paragraphs)):
            block = self._laid_out([self._with_other_signs(line) for line in paragraph])
            if self._chance(0.06):
                block = _recased(block, self._random.choice(CASINGS))
            if pages and self._chance(0.5):
                pages[-1][-1] = with_gap(pages[-1][-1], "\n")
                pages[-1] += block
            else:
                pages.append(block)
        return pages

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _shortened(self, paragraph: Paragraph) -> Iterator[Paragraph]:
        start = 0
        while start < len(paragraph):
            size = self._random.randint(2, MAX_PARAGRAPH_SENTENCES)
            yield paragraph[start : start + size]
            start += size

    def _laid_out(self, lines: Paragraph) -> Paragraph:
        if self._chance(0.2):
            return self._as_list(lines)
        has_heading = len(lines) > 1 and self._chance(0.35)
        heading, body = [self._heading(line) for line in lines[:has_heading]], lines[has_heading:]
        if self._chance(0.4):
            return heading + self._wrapped(body)
        if self._chance(0.2):
            return heading + [with_gap(line, "\n") for line in body]
        return heading + body

    def _phrase(self, line: Line) -> Line:
        """Returns a sentence's last few tokens or all of them, without its final punctuation."""
        line = line[-1 - self._random.randint(1, MAX_HEADING_TOKENS) :]
        words = [place for place, token in enumerate(line) if not is_punctuation(token.form)]
        return with_gap(line[words[0] : words[-1] + 1] if words else line, "\n")

    def _heading(self, line: Line) -> Line:
        line, style = self._phrase(line), self._random.random()
        line[0] = line[0]._replace(form=title_case(line[0].form))
        if style < 0.5:
            (line,) = _recased([line], title_case if style < 0.4 else str.upper)
        if self._chance(0.2):
            number = ".".join(str(self._random.randint(1, 9)) for _ in range(2))
            line.insert(0, GoldToken(number[: self._random.randint(1, 3)], is_sure=False))
        return line

    def _as_list(self, lines: Paragraph) -> Paragraph:
        marker = self._random.choice(BULLETS if self._chance(0.6) else NUMBERINGS)
        has_lead, has_phrases = len(lines) > 2 and self._chance(0.5), self._chance(0.5)
        lead = [[*with_gap(self._phrase(lines[0]), ""), GoldToken(":", "\n")]] if has_lead else []
        items = (self._phrase(s) if has_phrases else with_gap(s, "\n") for s in lines[has_lead:])
        return lead + [
            [GoldToken(marker.format(n=n, a=chr(ord("a") + n - 1)), is_sure=False), *item]
            for n, item in enumerate(items, 1)
        ]

    def _wrapped(self, lines: Paragraph) -> Paragraph:
        width = self._random.randint(*(NARROW_WIDTHS if self._chance(0.2) else WIDTHS))
        wrapped = [list(line) for line in lines]
        column, since_space, last_space = 0, 0, None
        for line in wrapped:
            for place, token in enumerate(line):
                column, since_space = column + len(token.form), since_space + len(token.form)
                if column > width and last_space:
                    owner, at = last_space
                    owner[at] = owner[at]._replace(gap="\n")
                    column, last_space = since_space, None
                if token.gap:
                    column, since_space, last_space = column + 1, 0, (line, place)
        return wrapped

    def _with_other_signs(self, line: Line) -> Line:
        line = self._with_other_quotes(line) if self._chance(0.6) else list(line)
        for place, token in enumerate(line[1:-1], 1):
            if token.gap and self._chance(
                0.5 if token.form in DASHES else 0.04 * (token.form == ",")
            ):
                dash = self._random.choice(DASHES)
                gap = " " * (dash == "-" or self._chance(0.3))
                line[place - 1 : place + 1] = (
                    line[place - 1]._replace(gap=gap),
                    GoldToken(dash, gap),
                )
            elif token.form in ",;" and line[place + 1].form.isalpha() and self._chance(0.03):
                line[place] = token._replace(gap="")
        if self._chance(0.08):
            self._abbreviate(line)
        if self._chance(0.04):
            self._insert(line, [self._random.choice(EMOJI)], is_touching=self._chance(0.6))
        elif self._chance(0.04):
            number = str(self._random.randint(1, 40))
            self._insert(line, ["[", number, "]"], is_touching=self._chance(0.7))
        elif line[-1].form in ".?!" and self._chance(0.03):
            line = with_gap(line, "")
        return line

    def _abbreviate(self, line: Line) -> None:
        """Cuts a word short, or puts a known abbreviation in its place."""
        places = [
            place
            for place, (token, following) in enumerate(pairwise(line))
            if token.gap
            and token.form.isalpha()
            and following.form.isalnum()
            and not token.is_multiword
        ]
        for place in self._random.sample(places, min(len(places), 1)):
            form, following = line[place].form, line[place + 1].form
            if self._abbreviations and self._chance(0.6):
                form = self._random.choice(self._abbreviations)
                line[place] = GoldToken(f"{form}.", is_sure=False)
            elif len(form) > 6 and not following[0].isupper():
                line[place] = GoldToken(form[: self._random.randint(3, 5)] + ".", is_sure=False)

    def _with_other_quotes(self, line: Line) -> Line:
        (opening, closing, space), line = self._random.choice(QUOTES), list(line)
        for place, token in enumerate(line):
            if "'" in token.form[1:]:
                line[place] = token._replace(form=token.form.replace("'", "’"))
            if token.form != '"':
                continue
            if place and not line[place - 1].gap:
                line[place - 1] = line[place - 1]._replace(gap=space)
                line[place] = token._replace(form=closing)
            elif not token.gap:
                line[place] = GoldToken(opening, space)
        return line

    def _insert(self, line: Line, forms: list[str], *, is_touching: bool) -> None:
        """Puts the tokens after a word, or as often at the sentence's end."""
        spaced = [place for place, token in enumerate(line) if token.gap]
        place = self._random.choice(spaced) if spaced and self._chance(0.5) else len(line) - 1
        added = with_gap([GoldToken(form, "") for form in forms], line[place].gap)
        if len(forms) == 1 and place < len(line) - 1 and self._chance(0.3):
            added = with_gap(added, "")
        line[place : place + 1] = [line[place]._replace(gap=" " * (not is_touching)), *added]


def _recased(lines: Paragraph, recase: Callable[[str], str]) -> Paragraph:
    return [[token._replace(form=recase(token.form)) for token in line] for line in lines]

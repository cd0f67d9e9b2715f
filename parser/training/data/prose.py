"""Labels the paragraphs of plain text with what is plain to see of their sentences.

Prose ends no sentence without a stop, so some paragraphs lose theirs, as the treebank's
sentences do. After a stop, the word list often decides, as in Kiss and
Strunk (2006). Prose also has few typos. Every other boundary stays open.
"""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import regex

from parser.corpus.sentence import Sentence
from parser.text.multiword import Expander
from parser.text.tokenizer import Text, Tokenizer
from parser.text.word_list import ABBREVIATION, LOWER_CASE, WordList
from parser.training.data.gold_text import (
    ANY,
    BLANK_LINE,
    ONE_WORD,
    SENTENCE_ENDS,
    SENTENCE_GOES_ON,
)

STOP = regex.compile(r"[\p{Sentence_Terminal}…]")
ENDS_IN_STOP = regex.compile(r"[\p{Sentence_Terminal}] ?[\p{Quotation_Mark}\p{Pe}]{0,2}$")
# This kind of stop brings its own space.
WIDE_STOP = regex.compile(r"(?=\p{Sentence_Terminal})[\p{ea=W}\p{ea=F}]")
QUOTE = regex.compile(r"\p{Quotation_Mark}")
# After these, a treebank may end a sentence that has no stop.
OPEN = regex.compile(r"[:;\]\p{So}]")
# Speech before the words that report it: these go on the sentence, whatever the speech ends in.
REPORTED = regex.compile(r",(?= ?\p{Quotation_Mark} \p{L})(?<=\p{L},)")


class Labelled(NamedTuple):
    text: Text
    labels: np.ndarray


def bare_share(paragraphs: Iterable[Sequence[Sentence]]) -> float:
    """Returns the share of the sentences that end in a word, with only a space to follow."""
    inner = [sentence for paragraph in paragraphs for sentence in paragraph[:-1]]
    return sum(sentence.forms[-1][-1].isalnum() for sentence in inner) / max(len(inner), 1)


def split_only_as_typo(tokenizer: Tokenizer, gold: Iterable[Sentence]) -> Callable[[str], bool]:
    """Gives a test for a word such as `its`, which the treebank splits where it means `it's`."""
    correct = (sentence for sentence in gold if "Typo=Yes" not in "|".join(sentence.feats))
    without_typos = Expander.learn(correct, tokenizer.folding, tokenizer.words)
    return lambda word: len(tokenizer.expander.expand(word)) > len(without_typos.expand(word)) == 1


def labelled_prose(
    paragraphs: Sequence[str],
    tokenizer: Tokenizer,
    words: WordList,
    rng: np.random.Generator,
    bare_share: float = 0.0,
    is_one_word: Callable[[str], bool] = lambda _: False,
) -> Labelled:
    """Runs most paragraphs on, since the end of one is a sure example of a sentence's end."""
    parts, ends, length = list[str](), [], 0
    for paragraph in paragraphs:
        if rng.random() < 0.5:
            paragraph = REPORTED.sub("?!"[rng.integers(2)] + "\u2060", paragraph)
        gap = " " if ENDS_IN_STOP.search(paragraph[-4:]) else "\n"
        if gap == " " and WIDE_STOP.search(paragraph[-3:]):
            gap = ""
        elif rng.random() > (1 - bare_share) ** max(len(STOP.findall(paragraph)), 1):
            paragraph, gap = paragraph.removesuffix(".") or paragraph, " "
        parts += paragraph, gap if rng.random() < 0.7 else BLANK_LINE
        ends.append(length + len(paragraph))
        length += len(paragraph) + len(parts[-1])
    text = tokenizer.read("".join(parts))
    labels = np.array(_Judge(text, words).labels())
    labels[np.isin(text.atoms.ends, ends)] = SENTENCE_ENDS
    whole = {atom for atom in set(text.strings) if atom.isalpha() and is_one_word(atom)}
    is_whole = np.array([atom in whole for atom in text.strings]) & np.roll(text.atoms.is_spaced, 1)
    labels[is_whole] &= ONE_WORD
    return Labelled(text, labels)


class _Judge:
    def __init__(self, text: Text, words: WordList) -> None:
        self.atoms, self.words = [*text.strings, " ", " "], words
        self.is_spaced = [*text.atoms.is_spaced.tolist(), True, True]

    def labels(self) -> list[int]:
        labels, stop = [], None
        for place, atom in enumerate(self.atoms[:-2]):
            if atom.isalnum():
                stop = None
            elif STOP.fullmatch(atom):  # a stop that replaced a comma is longer, by its joiner
                stop = place
            elif not self._closes(place):
                stop = None
            if stop is None:
                labels.append(ANY if not atom.isalnum() and OPEN.match(atom) else SENTENCE_GOES_ON)
            else:
                labels.append(self._after_stop(stop, place))
        return labels

    def _closes(self, place: int) -> bool:
        category = unicodedata.category(self.atoms[place][0])
        if self.is_spaced[place - 1]:
            return category == "Pf" and self.is_spaced[place]
        return category in ("Pe", "Pf") or bool(
            QUOTE.match(self.atoms[place]) and self.is_spaced[place]
        )

    def _after_stop(self, stop: int, place: int) -> int:
        if self._closes(place + 1):
            return SENTENCE_GOES_ON
        if not self.is_spaced[place]:
            is_end = place == stop and WIDE_STOP.match(self.atoms[stop])
            return SENTENCE_ENDS if is_end and self.atoms[place + 1].isalpha() else ANY
        before, mark, is_closed = self.atoms[stop - 1], self.atoms[stop], place > stop
        is_quoted = bool(QUOTE.match(self.atoms[place + 1]))
        after = self.atoms[place + 1 + is_quoted]
        kind = self.words.abbreviation_kind(before) if mark == "." and not is_closed else 0
        is_initial = mark == "." and len(before) == 1 and before.isalpha() and not is_closed
        if after[0].islower() or not after[0].isalpha():
            goes_on = kind or is_initial or (is_closed and after.islower())
            return SENTENCE_GOES_ON if goes_on else ANY
        if kind == ABBREVIATION or is_initial:
            if len(after) == 1 or self.words.case(after) != LOWER_CASE:
                return SENTENCE_GOES_ON if self.atoms[place + 2] == "." or len(after) > 1 else ANY
            return SENTENCE_ENDS if is_initial and self.atoms[stop - 2] != "." else ANY
        if is_closed and mark != "." and not is_quoted:
            return ANY
        is_plain = not kind and len(before) > 1 and before.isalpha()
        return SENTENCE_ENDS if is_plain else ANY

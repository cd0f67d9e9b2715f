"""Decides, for each atom of a text, whether a token or a sentence ends after it."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import regex

from parser.base.memo import Memo
from parser.config.settings import LabelerConfig
from parser.corpus.word_forms import normalize_word
from parser.features.id_rows import IdRows
from parser.features.spelling import Spelling, atom_features
from parser.text import listed_stretches
from parser.text.atoms import Atomizer, Atoms, slices
from parser.text.folding import Folding, plain_character
from parser.text.lines import (
    MAX_LINE_CHARS,
    NUM_LINE_KINDS,
    hyphens_at_line_ends,
    line_kinds,
    with_mended_words,
)
from parser.text.multiword import Expander
from parser.text.whole_tokens import ADDRESS, Shapes
from parser.text.word_list import NUM_CLASSES, WordList

# A boundary is the sum of some of these; 0 means that the token goes on.
ENDS_TOKEN, ENDS_SENTENCE, IS_MULTIWORD = 1, 2, 4
BOUNDARIES = np.array([0, 1, 3, 5, 7], np.int8)

# Features beside the spelling's: what follows an atom, and how often that pair was one token.
UNSPACED, SPACED, LAST = range(3)
NUM_GAP_KINDS = 3
NUM_PAIR_KINDS = 16
# With a word list: the kind of line break, a sign's category, and what the list says of a word.
CATEGORIES = ("Pi", "Pf", "Ps", "Pe", "Pd", "Po", "Sc", "So")
NUM_CASE_KINDS, NUM_STOP_KINDS = 12, 3
NUM_PAGE_FEATURES = NUM_LINE_KINDS + 1 + len(CATEGORIES) + NUM_CASE_KINDS + NUM_STOP_KINDS
MAX_LONE_MARKS = 4
MARKS, QUOTE, OPENING = map(regex.compile, (r"\p{P}+", r"\p{Quotation_Mark}", r"[\p{Pi}\p{Ps}]"))


# The network: from feature ids [atoms, features] and segments [atoms] to [atoms, BOUNDARIES].
BoundaryLogits = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Text(NamedTuple):
    """A stretch of text as the network sees it. No feature reaches across a hard break."""

    text: str
    atoms: Atoms
    strings: list[str]
    is_last: np.ndarray  # a hard break follows
    gap_kinds: np.ndarray


class Tokenizer:
    """Without `words`, as in a model of format version 1, it reads nothing of a page's layout."""

    def __init__(
        self,
        config: LabelerConfig,
        folding: Folding,
        words: WordList | None,
        unspaced_scripts: Sequence[str],
        joins_spaces: bool,
        features: Sequence[str],
        pairs: Mapping[str, int],
        multiword: Mapping[str, Any],
        shapes: Sequence[str] = (),
    ) -> None:
        self.folding, self.words, self.shapes = folding, words, Shapes(shapes)
        self.atomizer = Atomizer(unspaced_scripts, folding)
        self.joins_spaces, self.pairs = joins_spaces, pairs
        self.spelling = Spelling(atom_features, features)
        self.expander = Expander(folding, **multiword)
        self._reads_stretches = bool(words and unspaced_scripts)
        # A decision depends on no atom further away than this; the pair feature adds one.
        self.reach = sum(config.dilations) + 1 + self._reads_stretches * listed_stretches.MAX_LENGTH
        # Lines and addresses are judged as wholes, and so depend on more.
        self.context = self.reach + 2 * MAX_LINE_CHARS + 2
        self._first_page_id = len(self.spelling.vocabulary) + NUM_GAP_KINDS * (1 + NUM_PAIR_KINDS)
        self._first_stretch_id = self._first_page_id + (NUM_PAGE_FEATURES if words else 0)
        stretch_ids = self._reads_stretches * listed_stretches.NUM_IDS
        self._first_class_id = self._first_stretch_id + stretch_ids
        self._reads_classes = bool(words and words.has_classes)
        self.num_features = self._first_class_id + self._reads_classes * NUM_CLASSES
        self._normalized = Memo[str, str](lambda atom: normalize_word(folding.word(atom)))
        self._rows = IdRows(self._ids)

    def describe(self) -> dict[str, Any]:
        return {
            "unspaced_scripts": self.atomizer.unspaced_scripts,
            "joins_spaces": self.joins_spaces,
            "features": self.spelling.vocabulary.entries,
            "pairs": self.pairs,
            "multiword": self.expander.describe(),
            "shapes": self.shapes.names,
        }

    def read(self, text: str, *, lines_per_break: int = 2) -> Text:
        atoms = self.atomizer.split(text)
        if lines_per_break > 1:
            atoms = with_mended_words(text, atoms, self.folding, self.words)
        is_last = atoms.line_breaks >= lines_per_break
        is_last[-1:] = True
        gaps = atoms.is_spaced.astype(np.int32)
        if self.words:
            gaps[hyphens_at_line_ends(text, atoms)] = UNSPACED
        gaps[is_last] = LAST
        return Text(text, atoms, slices(text, atoms.starts, atoms.ends), is_last, gaps)

    def pair_names(self, text: Text) -> list[str]:
        """Names the pair of each atom and the next, or gives "" if they can never be one token."""
        names = [""] * len(text.strings)
        for place, name in zip(*self._possible_pairs(text)):
            names[place] = name
        return names

    def _possible_pairs(self, text: Text) -> tuple[np.ndarray, list[str]]:
        places = np.flatnonzero(text.gap_kinds <= (SPACED if self.joins_spaces else UNSPACED))
        atoms, word = text.strings, self._normalized
        pairs = zip(places.tolist(), text.gap_kinds[places].tolist())
        return places, [word[atoms[n]] + "\t "[gap] + word[atoms[n + 1]] for n, gap in pairs]

    def features(self, text: Text, pair_kinds: np.ndarray | None = None) -> np.ndarray:
        if pair_kinds is None:
            pair_kinds, (places, names) = np.zeros_like(text.gap_kinds), self._possible_pairs(text)
            pair_kinds[places] = list(map(self.pairs.get, names, repeat(0)))
        gaps = len(self.spelling.vocabulary) + text.gap_kinds
        pairs = gaps + NUM_GAP_KINDS * (1 + pair_kinds)
        columns = [self._rows(text.strings), gaps, pairs]
        if self.words:
            lines = line_kinds(text.atoms, text.is_last) * (text.gap_kinds == SPACED)
            columns.append(self._first_page_id + lines)
        if self.words and self._reads_stretches:
            stretches = listed_stretches.stretch_ids(text.text, text.atoms, self.words)
            columns.append(self._first_stretch_id + stretches)
        return np.column_stack(columns).astype(np.int32, copy=False)

    def _ids(self, atom: str) -> list[int]:
        """Returns the ids of the features that depend on the atom alone."""
        word = self.folding.word(atom)
        ids = self.spelling.ids(word)
        if self.words:
            category = unicodedata.category(atom[0])
            # A dash that is read as a hyphen must still differ from one, which joins words.
            is_dash = word == "-" and category == "Pd" and plain_character(atom[0]) != "-"
            sign = 1 + CATEGORIES.index(category) if category in CATEGORIES and not is_dash else 0
            case = self.words.case(word) * 3 + word[0].isupper() + word.isupper()
            signs = self._first_page_id + NUM_LINE_KINDS
            cases = signs + 1 + len(CATEGORIES)
            stops = cases + NUM_CASE_KINDS
            ids += signs + sign, cases + case, stops + self.words.abbreviation_kind(word)
            if self._reads_classes:
                ids.append(self._first_class_id + self.words.word_class(word))
        return ids

    def boundaries(
        self,
        text: Text,
        network: BoundaryLogits,
        *,
        split_sentences: bool = True,
        abbreviations: re.Pattern[str] | None = None,
    ) -> np.ndarray:
        """Returns the boundary after each atom."""
        if not text.strings:
            return BOUNDARIES[:0]
        segments = np.cumsum(text.is_last) - text.is_last
        # NumPy is slow along a short last axis.
        logits = network(self.features(text), segments.astype(np.int32)).T.copy()
        weights = np.exp(logits - logits.max(axis=0))

        def is_likely(flag: int, among: np.ndarray) -> np.ndarray:
            return 2 * weights[BOUNDARIES & flag > 0].sum(axis=0) > among

        token_weight = weights[1:].sum(axis=0)
        must_end = text.is_last if self.joins_spaces else text.atoms.is_spaced
        ends_token = is_likely(ENDS_TOKEN, weights.sum(axis=0)) | must_end
        ends_sentence = is_likely(ENDS_SENTENCE, token_weight) & split_sentences
        is_multiword = is_likely(IS_MULTIWORD, token_weight)
        ends = text.atoms.ends
        for start, stop, name in self.shapes.find(text.text, text.atoms):
            first, last = ends.searchsorted(start, side="right"), ends.searchsorted(stop)
            ends_token[first:last] = is_multiword[last] = False
            # An address also stands apart from the signs that touch it.
            for edge in (first - 1, last) if name == ADDRESS else ():
                ends_sentence[edge] &= ends_token[edge]
                ends_token[edge] = True
        for match in abbreviations.finditer(text.text) if abbreviations else ():
            first, end = ends.searchsorted(match.span(), side="right")
            ends_token[first:end], ends_sentence[first:end] = must_end[first:end], False
            ends_token[end - 1] = True
        if self.words:
            ends_sentence = _without_lone_marks(text, ends_sentence & ends_token)
        flags = ENDS_SENTENCE * (ends_sentence | text.is_last) + IS_MULTIWORD * is_multiword
        return ends_token * (ENDS_TOKEN + flags)


def _without_lone_marks(text: Text, ends: np.ndarray) -> np.ndarray:
    """Joins a would-be sentence of a few marks to its neighbour, if it quotes or touches that."""
    ends, lasts = ends.copy(), np.flatnonzero(ends | text.is_last)
    firsts = np.append(0, lasts[:-1] + 1)
    is_short = lasts - firsts < MAX_LONE_MARKS
    for first, last in zip(firsts[is_short].tolist(), lasts[is_short].tolist()):
        marks = "".join(text.strings[first : last + 1])
        if not MARKS.fullmatch(marks):
            continue
        follows = first > 0 and not text.is_last[first - 1]
        if (OPENING.match(marks[-1]) and not text.is_last[last]) or not follows:
            ends[last] &= not QUOTE.search(marks)
        elif QUOTE.search(marks) or text.gap_kinds[first - 1] == UNSPACED:
            ends[first - 1] = False
    return ends

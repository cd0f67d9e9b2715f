"""Turns a stream of raw text into sentences, holding only a window of it at a time."""

import dataclasses
import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from parser.base import limits
from parser.base.errors import BadSentences, InputError, plural
from parser.corpus.sentence import EMPTY, Sentence, Token
from parser.corpus.spacing import describe_gap, escape
from parser.formats.source import Block
from parser.text.atoms import slices
from parser.text.normalizer import Normalizer
from parser.text.tokenizer import ENDS_SENTENCE, IS_MULTIWORD, BoundaryLogits, Tokenizer

logger = logging.getLogger(__name__)

WINDOW_CHARS = 100_000


class _Tokens(NamedTuple):
    """The tokens of a window that are settled and not yet given out."""

    last_atoms: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    forms: list[str]
    misc: list[str]
    words: dict[int, list[str]]  # of each multiword token
    ends_sentence: np.ndarray


@dataclasses.dataclass
class Segmenter:
    """Segments one document. The result does not depend on where the windows fall."""

    tokenizer: Tokenizer
    network: BoundaryLogits
    source: str
    bad: BadSentences
    max_words: int
    sentence_per_line: bool = False
    offsets: bool = False
    document_id: str | None = None

    def __post_init__(self) -> None:
        self._normalizer = Normalizer(self.offsets)
        self._text = ""
        self._origin, self._line = 0, 1  # where `_text` begins in the document
        self._context = 0  # atoms at the front of `_text` that were given out already
        self._is_first = self._starts_paragraph = True
        self._cuts = 0

    def sentences(self, blocks: Iterable[Block], *, eager: bool = False) -> Iterator[Sentence]:
        """With `eager`, for a terminal, every block ends a paragraph and is answered at once."""
        fresh = 0
        for block in blocks:
            text = self._normalizer.normalize(block)
            for start in range(0, len(text), WINDOW_CHARS):
                self._text += text[start : start + WINDOW_CHARS]
                fresh += min(WINDOW_CHARS, len(text) - start)
                # What is held is read again each time, so a long gap or word must wait for more.
                if fresh >= max(WINDOW_CHARS, len(self._text) // 2):
                    fresh = 0
                    yield from self._drain(final=False)
            if eager:
                yield from self._drain(final=True)
        yield from self._drain(final=True)
        if self._cuts:
            cause = f"had no sentence end within the limit of {self.max_words:,} words"
            logger.warning("%s: %s, and was cut %s", self.source, cause, plural(self._cuts, "time"))

    def _drain(self, *, final: bool) -> Iterator[Sentence]:
        """Gives out the sentences that no later text can change, and keeps the rest."""
        reach = self.tokenizer.reach
        text = self.tokenizer.read(self._text, lines_per_break=1 if self.sentence_per_line else 2)
        atoms = text.atoms
        boundaries = self.tokenizer.boundaries(
            text, self.network, split_sentences=not self.sentence_per_line
        )
        boundaries[: self._context] = 0
        if not final:
            boundaries[-reach - 1 :] = 0
        tokens = self._tokens(atoms.starts, atoms.ends, boundaries)
        line, counted, first_kept = self._line, 0, self._context
        for first, end in self._spans(tokens):
            line += self._text.count("\n", counted, tokens.starts[first])
            counted = tokens.starts[first]
            try:
                yield self._sentence(tokens, first, end, line)
            except InputError as error:
                self.bad.handle(error)
            first_kept = tokens.last_atoms[end - 1] + 1
            self._starts_paragraph = atoms.line_breaks[first_kept - 1] > 1
        if final:
            self._advance(len(self._text), context=0)
            self._starts_paragraph = True
        elif len(atoms.starts):
            self._refuse_endless(tokens, atoms.starts, atoms.ends, first_kept)
            context = min(reach, first_kept)
            self._advance(atoms.starts[first_kept - context] if first_kept else 0, context)

    def _advance(self, characters: int, context: int) -> None:
        self._line += self._text.count("\n", 0, characters)
        self._origin += characters
        self._text, self._context = self._text[characters:], context
        self._normalizer.forget_before(self._origin)

    def _refuse_endless(
        self, tokens: _Tokens, starts: np.ndarray, ends: np.ndarray, first: int
    ) -> None:
        """Stops at a word or line that is past its limit already, without waiting for its end."""
        if self.bad.skip:
            return
        open_token = tokens.last_atoms[-1] + 1 if tokens.forms else first
        last_settled = max(open_token, len(ends) - self.tokenizer.reach - 2)
        if ends[last_settled] - starts[open_token] > limits.MAX_WORD_CHARS:
            cause, place = limits.WORD_TOO_LONG, starts[open_token]
        elif (tokens.last_atoms >= first).sum() > self.max_words:
            cause, place = limits.sentence_too_long(self.max_words), starts[first]
        else:
            return
        raise InputError(self.source, self._line + self._text.count("\n", 0, place), cause)

    def _tokens(
        self, atom_starts: np.ndarray, atom_ends: np.ndarray, boundaries: np.ndarray
    ) -> _Tokens:
        last_atoms = np.flatnonzero(boundaries)
        edges = np.append(atom_starts, len(self._text))[np.append(self._context, last_atoms + 1)]
        starts, ends = edges[:-1], atom_ends[last_atoms]
        forms, gaps = slices(self._text, starts, ends), slices(self._text, ends, edges[1:])
        descriptions = {gap: describe_gap(gap) or EMPTY for gap in set(gaps)}
        misc = list(map(descriptions.__getitem__, gaps))
        if forms and self._is_first and (before := self._text[: starts[0]]).isspace():
            misc[0] = _add(misc[0], f"SpacesBefore={escape(before)}")
        if self.tokenizer.joins_spaces:
            for place, form in enumerate(forms):
                forms[place] = " ".join(form.split())
                if forms[place] != form:
                    misc[place] = _add(misc[place], f"SpacesInToken={escape(form)}")
        if self.offsets:
            spans = self._normalizer.original_offsets(self._origin + np.stack([starts, ends], 1))
            misc = [_add(old, f"TokenRange={a}:{b}") for old, (a, b) in zip(misc, spans.tolist())]
        flags = boundaries[last_atoms]
        expand = self.tokenizer.expander.expand
        expanded = ((i, expand(forms[i])) for i in np.flatnonzero(flags & IS_MULTIWORD).tolist())
        words = {place: parts for place, parts in expanded if len(parts) > 1}
        return _Tokens(last_atoms, starts, ends, forms, misc, words, flags & ENDS_SENTENCE > 0)

    def _spans(self, tokens: _Tokens) -> Iterator[tuple[int, int]]:
        """Yields each sentence's tokens. Running text with no end in sight is cut at the limit."""
        sizes = np.ones(len(tokens.forms), int)
        sizes[list(tokens.words)] = [len(words) for words in tokens.words.values()]
        before = np.append(0, sizes.cumsum())
        first = 0
        for end in [*(np.flatnonzero(tokens.ends_sentence) + 1).tolist(), None]:
            while not self.sentence_per_line and before[end or -1] - before[first] > self.max_words:
                cut = int(np.searchsorted(before, before[first] + self.max_words, "right")) - 1
                self._cuts += 1
                yield first, cut
                first = cut
            if end:
                yield first, end
                first = end

    def _sentence(self, tokens: _Tokens, first: int, end: int, line: int) -> Sentence:
        forms, misc = tokens.forms[first:end], tokens.misc[first:end]
        if max(map(len, forms)) > limits.MAX_WORD_CHARS:
            raise InputError(self.source, line, limits.WORD_TOO_LONG)
        multiword_tokens, added = [], 0
        for place in filter(tokens.words.__contains__, range(first, end)):
            words, at = tokens.words[place], place - first + added
            multiword_tokens.append(Token(at + 1, at + len(words), forms[at], misc=misc[at]))
            forms[at : at + 1], misc[at : at + 1] = words, [EMPTY] * len(words)
            added += len(words) - 1
        if len(forms) > self.max_words:
            raise InputError(self.source, line, limits.sentence_too_long(self.max_words))
        sentence = Sentence.unannotated(forms)
        sentence.misc, sentence.multiword_tokens = misc, multiword_tokens
        sentence.source, sentence.line = self.source, line
        if self._is_first:
            name = "" if self.document_id is None else f" id = {self.document_id}"
            sentence.comments.append(f"# newdoc{name}")
        if self._is_first or self._starts_paragraph:
            sentence.comments.append("# newpar")
        self._is_first = False
        return sentence


def _add(misc: str, attribute: str) -> str:
    return attribute if misc == EMPTY else f"{misc}|{attribute}"

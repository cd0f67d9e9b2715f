"""The tokens of a window of text, and the sentences that are made of them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np

from parser.base import limits
from parser.base.errors import InputError
from parser.base.memo import Memo
from parser.corpus.escapes import escape
from parser.corpus.offsets import describe_span, word_spans
from parser.corpus.sentence import EMPTY, Sentence, Token
from parser.corpus.spacing import describe_gap
from parser.features.batching import offsets_of
from parser.text.atoms import slices
from parser.text.open_document import OpenDocument
from parser.text.tokenizer import ENDS_SENTENCE, IS_MULTIWORD, BoundaryLogits, Tokenizer


class Tokens:
    """The window is the documents' texts, joined by blank lines.

    Unless it is `final`, its last atoms are left out, since later text may change them.
    """

    def __init__(
        self,
        documents: list[OpenDocument],
        tokenizer: Tokenizer,
        network: BoundaryLogits,
        *,
        sentence_per_line: bool,
        abbreviations: re.Pattern[str] | None,
        final: bool,
    ) -> None:
        # Each text ends in a line feed, and only the first can have a context.
        text = "\n".join([document.text for document in documents])
        self.documents, context = documents, documents[0].context
        read = tokenizer.read(text, lines_per_break=1 if sentence_per_line else 2)
        self.atoms = atoms = read.atoms
        boundaries = tokenizer.boundaries(
            read, network, split_sentences=not sentence_per_line, abbreviations=abbreviations
        )
        boundaries[:context] = 0
        if not final:
            boundaries[-tokenizer.context - 1 :] = 0
        self.last_atoms = last_atoms = np.flatnonzero(boundaries)
        edges = np.append(atoms.starts, len(text))[np.append(context, last_atoms + 1)]
        starts, ends = edges[:-1], atoms.ends[last_atoms]

        lengths = np.array([len(document.text) for document in documents])
        begins = offsets_of(lengths + 1)
        owners = np.searchsorted(begins, starts, side="right") - 1
        self.owners: list[int] = owners.tolist()  # each token's document
        shifts = (np.array([document.origin for document in documents]) - begins)[owners]
        # In the normalised document.
        self._starts: list[int] = (starts + shifts).tolist()
        self._ends: list[int] = (ends + shifts).tolist()

        self.forms = slices(text, starts, ends)
        self._misc = _described_gaps(text, ends, np.minimum(edges[1:], (begins + lengths)[owners]))
        self._note_leading_space(np.flatnonzero(np.diff(owners, prepend=-1)).tolist())
        if tokenizer.joins_spaces or "\n" in "".join(self.forms):
            self._note_inner_spaces()
        flags, expand = boundaries[last_atoms], tokenizer.expander.expand
        expanded = (
            (i, expand(self.forms[i])) for i in np.flatnonzero(flags & IS_MULTIWORD).tolist()
        )
        self._words = {place: words for place, words in expanded if len(words) > 1}
        self._expanded = list(self._words)
        self._sentence_ends: list[int] = (np.flatnonzero(flags & ENDS_SENTENCE) + 1).tolist()
        self.ends_paragraph: list[bool] = (atoms.line_breaks[last_atoms] > 1).tolist()

    def _note_leading_space(self, first_tokens: list[int]) -> None:
        """No token records what opens a document, or what follows a line that has been answered."""
        for token in first_tokens:
            document = self.documents[self.owners[token]]
            if not document.context and (size := self._starts[token] - document.origin):
                before = document.text[:size]
                self._misc[token] = _add(self._misc[token], f"SpacesBefore={escape(before)}")
                document.starts_paragraph |= "\n" in before

    def _note_inner_spaces(self) -> None:
        for place, form in enumerate(self.forms):
            self.forms[place] = " ".join(form.split())
            if self.forms[place] != form:
                self._misc[place] = _add(self._misc[place], f"SpacesInToken={escape(form)}")

    def sentence_spans(self, cut_at: float) -> Iterator[tuple[int, int]]:
        """Yields each sentence's tokens. One with no end in sight is cut at `cut_at` words."""
        sizes = np.ones(len(self.forms), int)
        sizes[list(self._words)] = [len(words) for words in self._words.values()]
        before, first = [0, *sizes.cumsum().tolist()], 0
        for end in [*self._sentence_ends, None]:
            while before[end or -1] - before[first] > cut_at:
                cut = bisect_right(before, before[first] + cut_at) - 1
                self.documents[self.owners[first]].num_cuts += 1
                yield first, cut
                first = cut
            if end:
                yield first, end
                first = end

    def sentence(self, first: int, end: int, *, max_words: int, notes_offsets: bool) -> Sentence:
        document = self.documents[self.owners[first]]
        source, line = document.raw.source, document.line_at(self._starts[first] - document.origin)
        forms, misc = self.forms[first:end], self._misc[first:end]
        starts, ends = self._starts[first:end], self._ends[first:end]
        is_long = ends[-1] - starts[0] > limits.MAX_WORD_CHARS
        if is_long and max(map(len, forms)) > limits.MAX_WORD_CHARS:
            raise InputError(source, line, limits.WORD_TOO_LONG)
        as_written = document.normalizer.original_offsets
        if notes_offsets:
            misc = list(map(_add, misc, map(describe_span, as_written(starts), as_written(ends))))
        multiword_tokens, added = [], 0
        expanded = self._expanded
        for place in expanded[bisect_left(expanded, first) : bisect_left(expanded, end)]:
            words, at = self._words[place], place - first + added
            multiword_tokens.append(Token(at + 1, at + len(words), forms[at], misc=misc[at]))
            own = slice(at, at + 1)
            starts[own], ends[own] = zip(*word_spans(starts[at], ends[at], forms[at], words))
            forms[own], misc[own] = words, [EMPTY] * len(words)
            added += len(words) - 1
        if len(forms) > max_words:
            raise InputError(source, line, limits.sentence_too_long(max_words))
        sentence = Sentence.unannotated(forms)
        sentence.misc, sentence.multiword_tokens = misc, multiword_tokens
        sentence.starts, sentence.ends = as_written(starts), as_written(ends)
        sentence.source, sentence.line = source, line
        return sentence


def _described_gaps(text: str, starts: np.ndarray, ends: np.ndarray) -> list[str]:
    gaps = slices(text, starts, ends)
    return list(map(Memo[str, str](lambda gap: describe_gap(gap) or EMPTY).__getitem__, gaps))


def _add(misc: str, attribute: str) -> str:
    return attribute if misc == EMPTY else f"{misc}|{attribute}"

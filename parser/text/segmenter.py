"""Turns documents into sentences, holding only a window of text at a time.

Short documents share a window, and a long one takes many. The result does not depend on where the
windows fall.
"""

import dataclasses
import math
import re
from collections.abc import Iterable, Iterator

from parser.base import limits
from parser.base.errors import BadSentences, InputError, plural
from parser.base.pauses import PAUSE, Pause
from parser.corpus.sentence import Sentence
from parser.formats.documents.raw_document import RawDocument
from parser.formats.readers import Item
from parser.text.open_document import OpenDocument
from parser.text.tokenizer import BoundaryLogits, Tokenizer
from parser.text.tokens import Tokens

WINDOW_CHARS = 100_000
DOCUMENT_CHARS = 20  # what a document counts for beside its text


@dataclasses.dataclass
class Segmenter:
    tokenizer: Tokenizer
    network: BoundaryLogits
    bad: BadSentences
    max_words: int
    sentence_per_line: bool = False
    offsets: bool = False
    abbreviations: re.Pattern[str] | None = None
    window_scale: int = 1  # see `Engine.window_scale`

    def __post_init__(self) -> None:
        self._waiting: list[OpenDocument] = []  # they have been read to their ends
        self._waiting_chars, self._window = 0, WINDOW_CHARS * self.window_scale

    def sentences(self, items: Iterable[Item], *, for_workers: bool = False) -> Iterator[Item]:
        """Replaces each document by its sentences, except those that workers can tokenise.

        The last sentence of a numbered document says so. If need be it is one without words.
        """
        for item in items:
            if isinstance(item, RawDocument) and not (for_workers and item.stands_alone):
                yield from self._read(item)
            else:
                if self._waiting:
                    yield from self._finish_waiting()
                yield item
        yield from self._finish_waiting()

    def _read(self, raw: RawDocument) -> Iterator[Sentence | Pause]:
        document, fresh = OpenDocument(raw), 0
        for block in raw.open():
            if block is PAUSE:
                yield from self._answer(document) if raw.is_typed or self.sentence_per_line else ()
                continue
            text = document.normalizer.normalize(block)
            for start in range(0, len(text), self._window):
                document.text += text[start : start + self._window]
                fresh += min(self._window, len(text) - start)
                # What is held is read again each time, so a long gap or word must wait for more.
                if fresh >= max(self._window, len(document.text) // 2):
                    fresh = 0
                    yield from self._finish_waiting()
                    yield from self._give_settled(document)
        self._waiting.append(document)
        self._waiting_chars += len(document.text) + DOCUMENT_CHARS
        if self._waiting_chars >= self._window or document.origin:
            yield from self._finish_waiting()

    def _finish_waiting(self) -> Iterator[Sentence]:
        documents, self._waiting, self._waiting_chars = self._waiting, [], 0
        if not documents:
            return
        found, _ = self._segment(self._tokens(documents, final=True), ends_documents=True)
        for document, sentences in zip(documents, found):
            yield from sentences
            last = sentences[-1].place if sentences else None
            if document.raw.number and not (last and last.is_last):
                yield document.wordless_end()
            if document.num_cuts:
                cause = f"had no sentence end within the limit of {self.max_words:,} words"
                cuts = plural(document.num_cuts, "time")
                self.bad.warn(f"{document.raw.source}: {cause}, and was cut {cuts}")

    def _answer(self, document: OpenDocument) -> Iterator[Sentence | Pause]:
        """Gives out all that has come. At a terminal, that also ends the paragraph."""
        yield from self._finish_waiting()
        if document.text.strip():
            yield from self._segment(self._tokens([document], final=True))[0][0]
            document.advance(len(document.text), context=0)
            document.starts_paragraph |= document.raw.is_typed
        yield PAUSE

    def _give_settled(self, document: OpenDocument) -> Iterator[Sentence]:
        """Gives out the sentences that no later text can change, and keeps the rest."""
        tokens = self._tokens([document], final=False)
        (sentences,), used = self._segment(tokens)
        yield from sentences
        first_kept = tokens.last_atoms[used - 1] + 1 if used else document.context
        if len(tokens.atoms.starts):
            self._refuse_endless(document, tokens, first_kept)
        if first_kept:
            context = min(self.tokenizer.context, first_kept)
            document.advance(int(tokens.atoms.starts[first_kept - context]), context)

    def _tokens(self, documents: list[OpenDocument], *, final: bool) -> Tokens:
        return Tokens(
            documents,
            self.tokenizer,
            self.network,
            sentence_per_line=self.sentence_per_line,
            abbreviations=self.abbreviations,
            final=final,
        )

    def _segment(
        self, tokens: Tokens, *, ends_documents: bool = False
    ) -> tuple[list[list[Sentence]], int]:
        """Returns the sentences of each document, and how many tokens they take."""
        found: list[list[Sentence]] = [[] for _ in tokens.documents]
        owners, end = [*tokens.owners, None], 0
        for first, end in tokens.sentence_spans(
            math.inf if self.sentence_per_line else self.max_words
        ):
            owner = tokens.owners[first]
            document = tokens.documents[owner]
            try:
                sentence = tokens.sentence(
                    first, end, max_words=self.max_words, notes_offsets=self.offsets
                )
            except InputError as error:
                self.bad.handle(error)
            else:
                document.admit(sentence, is_last=ends_documents and owners[end] != owner)
                found[owner].append(sentence)
            document.starts_paragraph = tokens.ends_paragraph[end - 1]
        return found, end

    def _refuse_endless(self, document: OpenDocument, tokens: Tokens, first: int) -> None:
        """Stops at a word or line that is past its limit already, without waiting for its end."""
        if self.bad.skip:
            return
        starts, ends, *_ = tokens.atoms
        open_token = tokens.last_atoms[-1] + 1 if tokens.forms else first
        last_settled = max(open_token, len(ends) - self.tokenizer.context - 2)
        if ends[last_settled] - starts[open_token] > limits.MAX_WORD_CHARS:
            cause, place = limits.WORD_TOO_LONG, starts[open_token]
        elif (tokens.last_atoms >= first).sum() > self.max_words:
            cause, place = limits.sentence_too_long(self.max_words), starts[first]
        else:
            return
        raise InputError(document.raw.source, document.line_at(int(place)), cause)

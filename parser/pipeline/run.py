"""One parse run: reads the input, and takes windows of it through tagging and parsing."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any

import numpy as np

from parser.base import limits, threads
from parser.base.errors import ArcbeamError, BadSentences
from parser.base.pauses import between_pauses, without_pauses
from parser.corpus.document import Document, gather
from parser.corpus.nfc import nfc
from parser.corpus.partial_trees import PartialTree, given_arcs
from parser.corpus.sentence import COLUMNS, Columns, Sentence
from parser.features import batching
from parser.formats import conllu_plus
from parser.formats.documents.rows import ColumnTypes
from parser.formats.lexicon import read_abbreviations
from parser.formats.raw_sentences import RawSentence
from parser.formats.readers import Item
from parser.formats.source import Source
from parser.formats.word_table.columns import Layout
from parser.formats.writers import Writer, identify
from parser.pipeline.engine import Engine
from parser.pipeline.options import ParseOptions
from parser.pipeline.parsing_step import ParsingStep
from parser.pipeline.reading_step import ReadingStep
from parser.pipeline.tagging_step import annotate
from parser.text.language_watch import LanguageWatch
from parser.text.segmenter import Segmenter
from parser.text.whole_tokens import abbreviation_pattern

logger = logging.getLogger(__name__)

# The columns that CoNLL-U Plus input gets if it lacks them, by the last step.
NEEDED_COLUMNS = {"tokenize": (), "tag": ("UPOS",), "parse": ("ID", "HEAD", "DEPREL")}


class ParseRun:
    """The constructor checks that the model supports the options, before any input is read.

    `warned` holds the warnings that need no repeating. Whoever passes `bad` also reports on it.
    """

    def __init__(
        self,
        engine: Engine,
        options: ParseOptions,
        warned: set[str],
        language: LanguageWatch,
        bad: BadSentences | None = None,
    ) -> None:
        self.engine, self.components, self.warned = engine, engine.components, warned
        self.options, self.language = options, language
        self.bad, self._reports = bad or BadSentences(options["skip_invalid"]), bad is None
        self._window_scale = engine.window_scale()
        self._parsing = ParsingStep(engine, options)
        until = options["until"]
        self.needed_columns = NEEDED_COLUMNS[until] + ("MISC",) * bool(options["confidence"])
        self.max_words = self.components.parser.max_words
        if until != "parse":
            self.max_words = limits.MAX_SENTENCE_WORDS
            if options["kbest"] or options["confidence"]:
                raise ArcbeamError(f"--kbest and --confidence need trees; drop --until={until}")
        listed = options["abbreviations"] or ()
        if isinstance(listed, str | os.PathLike):
            listed = read_abbreviations(Source(listed))
        self._abbreviations = abbreviation_pattern(list(map(nfc, listed)))
        can_tokenize = self.components.tokenizer is not None
        self.read = ReadingStep(options, self.bad, self._warn, can_tokenize=can_tokenize)
        if until != "tokenize" and not self.components.tagset.columns:
            self._warn("this model predicts no tags: its treebank had none")
        if until != "tokenize" and not self.components.lemmatizer:
            self._warn("this model predicts no lemmas: its treebank had none")

    def read_for(
        self, writer: Writer, sources: Sequence[Source], *, for_workers: bool = False
    ) -> tuple[Layout, Iterator[Item]]:
        """Returns the columns of the output, and the input.

        For workers, that is only what will be parsed, and is read no further than they need.
        """
        # An id counts the valid sentences before it, so skipping has to read them all.
        leaves_rows = for_workers and not self.bad.skip
        metadata, items = ColumnTypes(), self.read.files(sources, leaves_rows=leaves_rows)
        if writer.is_table:
            metadata, items = self.read.with_metadata_columns(sources, items)
        if for_workers:
            items = self.bad.passing(self._segmented(items, for_workers=True), self._check)
        return Layout(self.options["confidence"], bool(self.options["kbest"]), metadata), items

    def parse(self, items: Iterable[Item], window_words: int) -> Iterator[Sentence]:
        """Streams the parsed sentences."""
        return filter(None, chain.from_iterable(self.windows(items, window_words)))

    def documents(self, items: Iterable[Item], window_words: int) -> Iterator[Document]:
        """Streams the parsed documents, the empty ones too."""
        return gather(chain.from_iterable(self.windows(items, window_words)))

    def segment(self, texts: Sequence[str]) -> Iterator[tuple[int, Sentence]]:
        """Streams the sentences of the texts, not yet parsed, each with the index of its text."""
        for sentence in self._segmented(self.read.texts(texts)):
            if isinstance(sentence, Sentence) and sentence.place and sentence.forms:
                yield sentence.place.document.id, sentence

    def annotate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Parses sentences in place, and adds no comments. With `kbest`, it returns copies."""
        size = self._window_words(batching.WINDOW_WORDS)
        checked = self.bad.passing(sentences, self._check)
        windows = batching.windows(checked, size, Sentence.bulk)
        return list(chain.from_iterable(self._overlapped(windows, size)))

    def _window_words(self, wanted: int) -> int:
        return math.ceil(min(wanted, self._parsing.max_window_words) * self._window_scale)

    def windows(
        self,
        items: Iterable[Item],
        window_words: int,
        first_id: int = 1,
        columns_before: Columns = COLUMNS,
    ) -> Iterator[list[Sentence]]:
        """Streams the parsed sentences in lists, with a wordless one for each empty document.

        The last two arguments continue another run's output.
        """
        size, running_numbers = self._window_words(window_words), count(first_id)

        def identified(stretch: Iterable[Any]) -> Iterator[Sentence]:
            sentences = (s.read() if isinstance(s, RawSentence) else s for s in stretch)
            for sentence in self.bad.passing(sentences, self._check):
                if sentence.forms:
                    identify(sentence, running_numbers)
                yield sentence

        def parsed(stretch: Iterable[Item]) -> Iterator[list[Sentence]]:
            unparsed = batching.windows(identified(stretch), size, Sentence.bulk)
            return self._overlapped(unparsed, size)

        for window in without_pauses(between_pauses(parsed, self._segmented(items))):
            columns_before = conllu_plus.declare(filter(None, window), columns_before)
            yield window
        if self._reports:
            self.bad.report()

    def _segmented(self, items: Iterable[Item], *, for_workers: bool = False) -> Iterable[Item]:
        if (tokenizer := self.components.tokenizer) is None:
            return items

        def network(features: np.ndarray, segments: np.ndarray) -> np.ndarray:
            with self.engine.precision(self.options["precision"]):
                return self.engine.boundary_logits(features, segments)

        segmenter = Segmenter(
            tokenizer,
            network,
            self.bad,
            self.max_words,
            sentence_per_line=self.options["sentence_per_line"],
            offsets=self.options["offsets"],
            abbreviations=self._abbreviations,
            window_scale=math.ceil(self._window_scale),  # a small one would be mostly context
        )
        return segmenter.sentences(items, for_workers=for_workers)

    def _overlapped(self, windows: Iterator[list[Sentence]], size: int) -> Iterator[list[Sentence]]:
        windows = map(self._watched, windows)
        if (first := next(windows, None)) is None:
            return
        is_long = size <= sum(map(Sentence.bulk, first))
        num_threads = self.engine.windows_at_once() if is_long else 1
        yield from threads.ordered_map(self._annotated, chain([first], windows), num_threads)

    def _watched(self, window: list[Sentence]) -> list[Sentence]:
        self.language.see(self.components.common_words, window)
        return window

    def _annotated(self, window: list[Sentence]) -> list[Sentence]:
        options = self.options
        for sentence in window:
            if sentence.columns != COLUMNS:
                sentence.columns = conllu_plus.widened(sentence.columns, self.needed_columns)
        sentences = list(filter(None, window))
        if options["until"] == "tokenize" or not sentences:
            return window
        with self.engine.precision(options["precision"]):
            analysis = annotate(self.engine, sentences, options["keep_tags"])
            if options["until"] == "tag":
                return window
            given = list(map(self._given, sentences)) if options["keep_arcs"] else None
            trees = iter(self._parsing.parse(sentences, analysis, given))
        return [tree for sentence in window for tree in (next(trees) if sentence else [sentence])]

    def _check(self, sentence: Item) -> None:
        """What is still unread is checked by the worker that reads it."""
        if not isinstance(sentence, Sentence):
            return
        if len(sentence) > self.max_words:
            raise sentence.error(limits.sentence_too_long(self.max_words))
        if self.options["keep_arcs"]:
            self._given(sentence)

    def _given(self, sentence: Sentence) -> PartialTree:
        parser = self.components.parser
        return given_arcs(sentence, parser.root_only_labels, parser.has_extra_roots)

    def _warn(self, message: str) -> None:
        if message not in self.warned:
            self.warned.add(message)
            logger.warning("%s", message)

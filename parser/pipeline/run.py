"""One parse run: reads the input, and takes windows of it through tagging and parsing."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from parser.base import limits, threads
from parser.base.errors import ArcbeamError, BadSentences
from parser.corpus.partial_trees import PartialTree, given_arcs
from parser.corpus.sentence import COLUMNS, Columns, Sentence
from parser.features import batching
from parser.formats import conllu_plus
from parser.formats.raw_sentences import RawSentence
from parser.formats.readers import READERS, Input, Reading, open_input, read_input
from parser.formats.source import Source
from parser.formats.writers import identify
from parser.pipeline.engine import Engine
from parser.pipeline.options import with_defaults
from parser.pipeline.parsing_step import ParsingStep
from parser.pipeline.tagging_step import annotate
from parser.text.segmenter import Segmenter

logger = logging.getLogger(__name__)

NO_TOKENIZER = "this model cannot tokenise raw text: its treebank had no `# text` comments"
# Enough that one is in the engine while the others are in Python.
WINDOWS_IN_FLIGHT = 3
# The columns that CoNLL-U Plus input gets if it lacks them, by the last step.
NEEDED_COLUMNS = {"tokenize": (), "tag": ("UPOS",), "parse": ("ID", "HEAD", "DEPREL")}


class ParseRun:
    """The constructor checks the options, before any input is read.

    `warned` holds the warnings that need no repeating. Whoever passes `bad` also reports on it.
    """

    def __init__(
        self,
        engine: Engine,
        options: Mapping[str, Any],
        warned: set[str],
        bad: BadSentences | None = None,
    ) -> None:
        self.engine, self.components, self.warned = engine, engine.components, warned
        self.options = options = with_defaults(options)
        self.bad, self._reports = bad or BadSentences(options["skip_invalid"]), bad is None
        self._window_scale = engine.window_scale()
        self._parsing = ParsingStep(engine, options)
        until, reader = options["until"], READERS.get(options["input_format"])
        self.needed_columns = NEEDED_COLUMNS[until] + ("MISC",) * bool(options["confidence"])
        self.max_words = self.components.parser.max_words
        if until != "parse":
            self.max_words = limits.MAX_SENTENCE_WORDS
            if options["kbest"] or options["confidence"]:
                raise ArcbeamError(f"--kbest and --confidence need trees; drop --until={until}")
        if reader and reader.is_raw_text and not self.components.tokenizer:
            raise ArcbeamError(f"{NO_TOKENIZER}; pass --input_format=tokens or conllu")
        if until != "tokenize" and not self.components.tagset.columns:
            self._warn("this model predicts no tags: its treebank had none")
        if until != "tokenize" and not self.components.lemmatizer:
            self._warn("this model predicts no lemmas: its treebank had none")

    def read(self, sources: Sequence[Source]) -> Iterator[Sentence]:
        reading = self.reading(renumber=len(sources) > 1)
        for source in sources:
            yield from read_input(self._open(source), reading)

    def cut(self, sources: Sequence[Source]) -> Iterator[Sentence | RawSentence]:
        """Yields the sentences that will be parsed, read only as far as it takes to count them."""
        reading = self.reading(renumber=len(sources) > 1)
        for opened in map(self._open, sources):
            cut = READERS[opened.format].cut
            if cut is None or self.options["skip_invalid"]:
                yield from self.bad.passing(read_input(opened, reading), self._check)
            else:
                yield from cut(opened, reading)

    def reading(self, *, renumber: bool = False) -> Reading:
        return Reading(self.bad, self._segment, renumber)

    def parse(
        self,
        sentences: Iterable[Sentence],
        window_words: int,
        first_id: int = 1,
        columns_before: Columns = COLUMNS,
    ) -> Iterator[Sentence]:
        """Streams the parsed sentences. The last two arguments continue another run's output."""
        parsed = self._parsed(sentences, window_words, first_id)
        return conllu_plus.declaring(parsed, columns_before)

    def _open(self, source: Source) -> Input:
        prose = "text" if self.components.tokenizer else "tokens"
        opened = open_input(source, self.options["input_format"], prose=prose)
        if opened.is_guess and opened.format == "tokens":
            self._warn(f"{NO_TOKENIZER}; reading one sentence a line, split at spaces")
        if self.options["offsets"] and not READERS[opened.format].is_raw_text:
            self._warn("offsets are added to raw text only")
        return opened

    def _segment(self, opened: Input) -> Iterator[Sentence]:
        assert self.components.tokenizer is not None
        segmenter = Segmenter(
            self.components.tokenizer,
            self.engine.boundary_logits,
            opened.source.name,
            self.bad,
            self.max_words,
            sentence_per_line=self.options["sentence_per_line"],
            offsets=self.options["offsets"],
            document_id=opened.source.document_id,
        )
        return segmenter.sentences(opened.blocks, eager=opened.source.interactive)

    def _parsed(
        self, sentences: Iterable[Sentence], window_words: int, first_id: int
    ) -> Iterator[Sentence]:
        size = min(window_words, self._parsing.max_window_words)
        if size > 1:
            size *= self._window_scale
        admitted = identify(self.bad.passing(sentences, self._check), first_id)
        windows = self._overlapped(batching.windows(admitted, size, Sentence.bulk), size)
        while True:
            # Reading runs the tokenizer. Restore the thread's precision before yielding.
            with self.engine.precision(self.options["precision"]):
                window = next(windows, None)
            if window is None:
                return self.bad.report() if self._reports else None
            yield from window

    def _overlapped(self, windows: Iterator[list[Sentence]], size: int) -> Iterator[list[Sentence]]:
        """With windows of one word, each sentence is answered before the next is read."""
        if (first := next(windows, None)) is None:
            return
        is_long = 1 < size <= sum(map(Sentence.bulk, first))
        overlaps = is_long and self.engine.can_overlap() and threads.count() > 1
        num_threads = WINDOWS_IN_FLIGHT if overlaps else 1
        yield from threads.ordered_map(self._annotated, chain([first], windows), num_threads)

    def _annotated(self, window: list[Sentence]) -> list[Sentence]:
        options = self.options
        for sentence in window:
            if sentence.columns != COLUMNS:
                sentence.columns = conllu_plus.widened(sentence.columns, self.needed_columns)
        if options["until"] == "tokenize":
            return window
        with self.engine.precision(options["precision"]):
            analysis = annotate(self.engine, window, options["keep_tags"])
            if options["until"] == "tag":
                return window
            given = list(map(self._given, window)) if options["keep_arcs"] else None
            return self._parsing.parse(window, analysis, given)

    def _check(self, sentence: Sentence) -> None:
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

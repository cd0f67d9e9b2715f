"""One call's worth of reading and annotating, and its options."""

import dataclasses
import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict

from parser.corpus import arguments, batching, columns, limits, readers, unread
from parser.corpus.conll import read_conll
from parser.corpus.errors import ArcbeamError, BadSentences
from parser.corpus.partial_trees import PartialTree, given_arcs
from parser.corpus.sentence import COLUMNS, Columns, Sentence
from parser.corpus.sniffing import CONLL_SUFFIXES, sniff_conll
from parser.corpus.source import Block, Source
from parser.corpus.writers import identify
from parser.devices import mesh, threads
from parser.devices.backend import matmul_precision
from parser.pipeline.annotation import annotate
from parser.pipeline.components import Components
from parser.pipeline.decoding import Decoding
from parser.pipeline.segmentation import Segmenter

logger = logging.getLogger(__name__)

NO_TOKENIZER = "this model cannot tokenise raw text: its treebank had no `# text` comments"
# Enough that one is on the device while the others are in Python.
WINDOWS_IN_FLIGHT = 3

InputFormat = Literal["auto", "conllu", "tokens", "text"]
Until = Literal["tokenize", "tag", "parse"]


class ParseOptions(TypedDict, total=False):
    input_format: InputFormat
    beam_size: int | None
    beam_margin: float | None
    decoder: str | None
    keep_tags: bool
    keep_arcs: bool
    kbest: int | None
    confidence: bool
    until: Until
    sentence_per_line: bool
    offsets: bool
    skip_invalid: bool
    precision: str


@dataclasses.dataclass(frozen=True)
class Options:
    input_format: InputFormat = "auto"
    beam_size: int | None = None
    beam_margin: float | None = None
    decoder: str | None = None
    keep_tags: bool = False
    keep_arcs: bool = False
    kbest: int | None = None
    confidence: bool = False
    until: Until = "parse"
    sentence_per_line: bool = False
    offsets: bool = False
    skip_invalid: bool = False
    precision: str = "auto"

    def __post_init__(self) -> None:
        for option in dataclasses.fields(self):
            arguments.check(option.name, getattr(self, option.name), option.type)
        matmul_precision(self.precision)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Options":
        known = [option.name for option in dataclasses.fields(cls)]
        if unknown := options.keys() - known:
            raise ArcbeamError(f"there is no option {min(unknown)!r}; pass {', '.join(known)}")
        return cls(**options)

    @property
    def needed_columns(self) -> tuple[str, ...]:
        """Those that CoNLL-U Plus input gets if it lacks them."""
        by_step = {"tokenize": (), "tag": ("UPOS",), "parse": ("ID", "HEAD", "DEPREL")}
        return by_step[self.until] + ("MISC",) * bool(self.confidence)


class Job:
    """Options are checked before any input is read. Whoever passes `bad` reports on it."""

    def __init__(
        self,
        components: Components,
        options: Options,
        warned: set[str],
        bad: BadSentences | None = None,
    ) -> None:
        self.components, self.options, self.warned = components, options, warned
        self.bad, self._reports = bad or BadSentences(options.skip_invalid), bad is None
        mesh.check_not_forked()
        search = options.decoder, options.beam_size, options.beam_margin
        self.decoding = Decoding(components, *search, options.kbest, options.confidence)
        parses = options.until == "parse"
        self.max_words = components.parser.max_words if parses else limits.MAX_SENTENCE_WORDS
        if not parses and (options.kbest or options.confidence):
            raise ArcbeamError(f"--kbest and --confidence need trees; drop --until={options.until}")
        if options.input_format == "text" and not components.tokenizer:
            raise ArcbeamError(f"{NO_TOKENIZER}; pass --input_format=tokens or conllu")
        if options.until != "tokenize" and not components.tagset.columns:
            self._warn("this model predicts no tags: its treebank had none")
        if options.until != "tokenize" and not components.lemmatizer:
            self._warn("this model predicts no lemmas: its treebank had none")

    def read(self, sources: Sequence[Source]) -> Iterator[Sentence]:
        for source in sources:
            yield from self.read_as(source, *self._open(source), renumber=len(sources) > 1)

    def cut(self, sources: Sequence[Source]) -> Iterator[Sentence | unread.Unread]:
        """The sentences that will be parsed, read no further than it takes to count them."""
        renumber = len(sources) > 1
        for source in sources:
            input_format, blocks = self._open(source)
            if input_format == "text" or self.options.skip_invalid:
                sentences = self.read_as(source, input_format, blocks, renumber)
                yield from self.bad.passing(sentences, self._check)
            elif input_format == "conllu":
                yield from unread.of_conll(blocks, source.name, renumber)
            else:
                yield from unread.of_tokens(blocks, source.name)

    def _open(self, source: Source) -> tuple[str, Iterator[Block]]:
        options, tokenizer = self.options, self.components.tokenizer
        input_format, blocks = options.input_format, source.blocks()
        if input_format == "auto":
            is_conll, blocks = sniff_conll(source, blocks)
            input_format = "conllu" if is_conll else "text" if tokenizer else "tokens"
            if input_format == "tokens":
                self._warn(f"{NO_TOKENIZER}; reading one sentence a line, split at spaces")
        if input_format != "text" and options.offsets:
            self._warn("offsets are added to raw text only")
        return input_format, blocks

    def read_as(
        self, source: Source, input_format: str, blocks: Iterator[Block], renumber: bool = False
    ) -> Iterator[Sentence]:
        options, tokenizer = self.options, self.components.tokenizer
        if input_format == "conllu":
            sentences = read_conll(blocks, source.name, self.bad, renumber=renumber)
            is_guess = options.input_format == "auto" and source.suffix not in CONLL_SUFFIXES
            return self._unless_misread(source, sentences) if is_guess else sentences
        if input_format == "tokens":
            return readers.read_tokens(blocks, source.name, self.bad)
        assert tokenizer is not None
        segmenter = Segmenter(
            *(tokenizer, source.name, self.bad, self.max_words),
            sentence_per_line=options.sentence_per_line,
            offsets=options.offsets,
            document_id=source.document_id,
        )
        return segmenter.sentences(blocks, eager=source.interactive)

    def _unless_misread(self, source: Source, sentences: Iterator[Sentence]) -> Iterator[Sentence]:
        """Skipping must not make a whole text vanish because its format was guessed wrongly."""
        skipped = self.bad.count
        if (first := next(sentences, None)) is not None:
            yield from itertools.chain([first], sentences)
        elif self.bad.count > skipped:
            cause = "looks like CoNLL-U, but no sentence of it is valid"
            raise ArcbeamError(f"{source.name}: {cause}; for prose, pass --input_format=text")

    def run(
        self,
        sentences: Iterable[Sentence],
        window_words: int,
        first_id: int = 1,
        columns_before: Columns = COLUMNS,
    ) -> Iterator[Sentence]:
        """The last two arguments continue the output of another job."""
        return columns.declaring(self._parsed(sentences, window_words, first_id), columns_before)

    def _parsed(
        self, sentences: Iterable[Sentence], window_words: int, first_id: int
    ) -> Iterator[Sentence]:
        size = min(window_words, self.decoding.max_window_words)
        if size > 1:
            size *= mesh.window_scale()
        admitted = identify(self.bad.passing(sentences, self._check), first_id)
        windows = self._overlapped(batching.windows(admitted, size, Sentence.bulk), size)
        while True:
            # The setting is the thread's, so it must not outlast our turn.
            with matmul_precision(self.options.precision):
                window = next(windows, None)
            if window is None:
                return self.bad.report() if self._reports else None
            yield from window

    def _overlapped(self, windows: Iterator[list[Sentence]], size: int) -> Iterator[list[Sentence]]:
        """A window of one word answers each sentence before it asks for the next."""
        if (first := next(windows, None)) is None:
            return
        # Several devices must all be given their work in one order.
        overlaps = (
            1 < size <= sum(map(Sentence.bulk, first)) and mesh.size() == 1 and threads.count() > 1
        )
        num_threads = WINDOWS_IN_FLIGHT if overlaps else 1
        yield from threads.ordered_map(
            self._annotated, itertools.chain([first], windows), num_threads
        )

    def _annotated(self, window: list[Sentence]) -> list[Sentence]:
        options = self.options
        for sentence in window:
            if sentence.columns != COLUMNS:
                sentence.columns = columns.widened(sentence.columns, options.needed_columns)
        if options.until != "tokenize":
            analysis = annotate(self.components, window, options.keep_tags)
        if options.until != "parse":
            return window
        given = list(map(self._given, window)) if options.keep_arcs else None
        return list(self.decoding.parse(window, analysis, given))

    def _check(self, sentence: Sentence) -> None:
        if len(sentence) > self.max_words:
            raise sentence.error(limits.sentence_too_long(self.max_words))
        if self.options.keep_arcs:
            self._given(sentence)

    def _given(self, sentence: Sentence) -> PartialTree:
        parser = self.components.parser
        return given_arcs(sentence, parser.root_only_labels, parser.has_extra_roots)

    def _warn(self, message: str) -> None:
        if message not in self.warned:
            self.warned.add(message)
            logger.warning("%s", message)

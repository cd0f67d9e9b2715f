"""A trained model as its users see it: input of any kind in, annotated sentences out."""

import dataclasses
import logging
import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TypedDict, Unpack, get_args

from parser.corpus import batching, limits, readers
from parser.corpus.batching import WINDOW_WORDS
from parser.corpus.conll import read_conll
from parser.corpus.errors import ArcbeamError, BadSentences, InputError, quote
from parser.corpus.partial_trees import PartialTree, given_arcs
from parser.corpus.sentence import Sentence
from parser.corpus.source import PathLike, Source, StringSource, as_paths
from parser.corpus.tagset import lengths_of
from parser.corpus.trees import check_tree, tree_heads
from parser.corpus.writers import identify
from parser.pipeline import storage
from parser.pipeline.annotation import annotate
from parser.pipeline.components import Components
from parser.pipeline.decoding import Decoding, ranking_parser
from parser.pipeline.parsers import Tree
from parser.pipeline.ranking import score_trees
from parser.pipeline.segmentation import Segmenter

logger = logging.getLogger(__name__)

NO_TOKENIZER = "this model cannot tokenise raw text: its treebank had no `# text` comments"

InputFormat = Literal["auto", "conllu", "tokens", "text"]
Until = Literal["tokenize", "tag", "parse"]


class ParseOptions(TypedDict, total=False):
    input_format: InputFormat
    beam_size: int | None
    decoder: str | None
    keep_tags: bool
    keep_arcs: bool
    kbest: int | None
    confidence: bool
    until: Until
    sentence_per_line: bool
    offsets: bool
    skip_invalid: bool


@dataclasses.dataclass(frozen=True)
class _Options:
    input_format: InputFormat = "auto"
    beam_size: int | None = None
    decoder: str | None = None
    keep_tags: bool = False
    keep_arcs: bool = False
    kbest: int | None = None
    confidence: bool = False
    until: Until = "parse"
    sentence_per_line: bool = False
    offsets: bool = False
    skip_invalid: bool = False

    def __post_init__(self) -> None:
        for name, choices in {"input_format": InputFormat, "until": Until}.items():
            if (value := getattr(self, name)) not in get_args(choices):
                wanted = ", ".join(get_args(choices))
                raise ArcbeamError(f"{name} must be one of {wanted}, not {value!r}")


class Model:
    """Get one from `parser.load` or `parser.train`. `info` has its provenance and dev scores."""

    def __init__(self, components: Components, info: dict[str, Any]) -> None:
        self._components = components
        self.info = info
        self._warned: set[str] = set()

    def parse(self, data: Any, **options: Unpack[ParseOptions]) -> list[Sentence]:
        """Parses a string, or sentences: each a list of words, a `Sentence` or a `TokenList`.

        The options are the flags of `arcbeam parse`. The input is left unchanged.
        """
        job = _Job(self._components, _Options(**options), self._warned)
        if isinstance(data, str):
            return list(job.run(job.read(StringSource(data)), WINDOW_WORDS))
        if isinstance(data, os.PathLike | bytes):
            raise ArcbeamError("parse takes a string or sentences; to read a file, use parse_files")
        return list(job.run(_as_sentences(data), WINDOW_WORDS))

    def score(self, trees: Any, *, decoder: str | None = None) -> list[float]:
        """The score of each tree, a `Sentence` or a `TokenList`, as `kbest` would give it.

        It is -inf for a tree with a label that the model never learned in that direction.
        """
        parser = ranking_parser(self._components, "score")
        search, scores = parser.choose_search(decoder), list[float]()
        if isinstance(trees, str | bytes | os.PathLike):
            raise ArcbeamError("score takes sentences; to read a file, use parser.read")
        for window in batching.windows(_as_sentences(trees), WINDOW_WORDS):
            for sentence in window:
                check_tree(sentence)
                if len(sentence) > parser.max_words:
                    raise sentence.error(limits.sentence_too_long(parser.max_words))
            given = [Tree(tree_heads(sentence), sentence.deprels) for sentence in window]
            tokens = self._components.tokens(window)
            scores += score_trees(parser, tokens, lengths_of(window), search, given)
        return scores

    def parse_files(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        encoding: str = "utf-8",
        **options: Unpack[ParseOptions],
    ) -> Iterator[Sentence]:
        """Streams the parsed sentences of files, in order and in bounded memory. `-` is stdin."""
        job = _Job(self._components, _Options(**options), self._warned)
        sources = [Source(path, encoding) for path in as_paths(paths)]
        window = 1 if any(source.interactive for source in sources) else WINDOW_WORDS
        return job.run((sentence for source in sources for sentence in job.read(source)), window)


def load(name_or_dir: PathLike = "en") -> Model:
    """Opens a model folder, or a bundled model by its name."""
    return Model(*storage.load(name_or_dir))


class _Job:
    """One call's worth of reading and annotating. Options are checked before any input is read."""

    def __init__(self, components: Components, options: _Options, warned: set[str]) -> None:
        self.components, self.options, self.warned = components, options, warned
        self.bad = BadSentences(options.skip_invalid)
        wanted = options.decoder, options.beam_size, options.kbest, options.confidence
        self.decoding, parses = Decoding(components, *wanted), options.until == "parse"
        self.max_words = components.parser.max_words if parses else limits.MAX_SENTENCE_WORDS
        if not parses and (options.kbest or options.confidence):
            raise ArcbeamError(f"--kbest and --confidence need trees; drop --until={options.until}")
        if options.input_format == "text" and not components.tokenizer:
            raise ArcbeamError(f"{NO_TOKENIZER}; pass --input_format=tokens or conllu")
        if options.until != "tokenize" and not components.tagset.columns:
            self._warn("this model predicts no tags: its treebank had none")
        if options.until != "tokenize" and not components.lemmatizer:
            self._warn("this model predicts no lemmas: its treebank had none")

    def read(self, source: Source) -> Iterator[Sentence]:
        options, tokenizer = self.options, self.components.tokenizer
        input_format, blocks = options.input_format, source.blocks()
        if input_format == "auto":
            is_conll, blocks = readers.sniff_conll(source, blocks)
            input_format = "conllu" if is_conll else "text" if tokenizer else "tokens"
            if input_format == "tokens":
                self._warn(f"{NO_TOKENIZER}; reading one sentence a line, split at spaces")
        if input_format != "text" and options.offsets:
            self._warn("offsets are added to raw text only")
        if input_format == "conllu":
            return read_conll(blocks, source.name, self.bad)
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

    def run(self, sentences: Iterable[Sentence], window_words: int) -> Iterator[Sentence]:
        options = self.options
        window_words = min(window_words, self.decoding.max_window_words)
        for window in batching.windows(identify(filter(self._fits, sentences)), window_words):
            if options.until != "tokenize":
                analysis = annotate(self.components, window, options.keep_tags)
            if options.until == "parse":
                given = list(map(self._given, window)) if options.keep_arcs else None
                yield from self.decoding.parse(window, analysis, given)
            else:
                yield from window
        self.bad.report()

    def _fits(self, sentence: Sentence) -> bool:
        try:
            if len(sentence) > self.max_words:
                raise sentence.error(limits.sentence_too_long(self.max_words))
            if self.options.keep_arcs:
                self._given(sentence)
        except InputError as error:
            self.bad.handle(error)
            return False
        return True

    def _given(self, sentence: Sentence) -> PartialTree:
        return given_arcs(sentence, self.components.parser.root_only_labels)

    def _warn(self, message: str) -> None:
        if message not in self.warned:
            self.warned.add(message)
            logger.warning("%s", message)


def _is_tokenlist(item: Any) -> bool:
    return isinstance(item, list) and hasattr(item, "metadata")


def _as_sentences(data: Any) -> Iterator[Sentence]:
    items = [data] if isinstance(data, Sentence) or _is_tokenlist(data) else data
    return (_as_sentence(item, number) for number, item in enumerate(items, 1))


def _as_sentence(item: Any, number: int) -> Sentence:
    if isinstance(item, Sentence):
        sentence = item.copy()
    elif _is_tokenlist(item):
        sentence = Sentence.from_tokenlist(item)
    elif isinstance(item, str):
        advice = "pass [[word, ...], ...] for words, or one string for raw text"
        raise ArcbeamError(f"sentence {number} is the string {quote(item)}; {advice}")
    else:
        words = list(item)
        if not all(isinstance(word, str) and word.strip() for word in words):
            raise ArcbeamError(f"sentence {number} has a word that is blank or not a string")
        forms = [" ".join(readers.split_tokens(word)) for word in words]
        sentence = readers.sentence_of_words(forms, "<sentences>", number)
    if not len(sentence):
        raise ArcbeamError(f"sentence {number} has no word")
    return sentence

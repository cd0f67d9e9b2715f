"""A trained model as its users see it: input of any kind in, annotated sentences out."""

import functools
import io
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Unpack

from parser.base import limits
from parser.base.arguments import checked
from parser.base.errors import ArcbeamError, BadSentences
from parser.base.paths import PathLike
from parser.corpus.document import Document
from parser.corpus.sentence import Sentence, lengths_of
from parser.corpus.trees import Tree, check_tree, tree_heads
from parser.features import batching
from parser.features.batching import WINDOW_WORDS
from parser.formats.objects import read_objects
from parser.formats.readers import open_sources
from parser.formats.source import StringSource
from parser.pipeline import model_folder
from parser.pipeline.decoding import choose_search, replay, total_scores
from parser.pipeline.engine import AUTO, JAX, Engine
from parser.pipeline.options import ParseOptions, with_defaults
from parser.pipeline.run import ParseRun
from parser.pipeline.tagging_step import parser_inputs
from parser.text.language_watch import LanguageWatch

# Opens the engine that a parse in a given precision needs.
Opener = Callable[[model_folder.SavedModel, str], Engine]


@functools.lru_cache(2)
def _opened(opener: Opener, files: model_folder.Files, precision: str) -> Engine:
    """A pool sends the model again with each task, and its worker should compile only once."""
    return opener(model_folder.decode(files), precision)


class Model:
    """Get one from `parser.load` or `parser.train`. `info` has its provenance and dev scores."""

    def __init__(
        self, content: Engine | model_folder.Files, info: dict[str, Any], opener: Opener
    ) -> None:
        self._content, self._opener = content, opener
        self.info = info
        self._warned: set[str] = set()
        self._language = LanguageWatch(model_folder.bundled_languages)
        self._on_jax: Engine | None = None

    def __reduce__(self) -> tuple:
        """Unpickling starts no engine: a pool whose worker failed at that would wait for ever."""
        return Model, (self._files, self.info, self._opener)

    @functools.cached_property
    def _files(self) -> model_folder.Files:
        if isinstance(content := self._content, model_folder.Files):
            return content
        return model_folder.encode(content.components, content.weights, {})

    @functools.cached_property
    def engine(self) -> Engine:
        """For arcbeam's own code. It is not public."""
        if isinstance(content := self._content, model_folder.Files):
            return _opened(self._opener, content, AUTO)
        return content

    def parse(self, data: Any, **options: Unpack[ParseOptions]) -> list[Sentence]:
        """Parses a string, or sentences: each a list of words, a `Sentence` or a `TokenList`.

        The options are the flags of `arcbeam parse`. The input is left unchanged.
        """
        run = self.start_run(**options)
        if isinstance(data, str):
            return list(run.parse(run.read.files([StringSource(data)]), WINDOW_WORDS))
        if isinstance(data, os.PathLike | bytes | io.IOBase):
            raise ArcbeamError("parse takes a string or sentences; to read a file, use parse_files")
        return list(run.parse(read_objects(data, run.bad), WINDOW_WORDS))

    def parse_texts(self, texts: Any, **options: Unpack[ParseOptions]) -> Iterator[Document]:
        """Streams exactly one parsed `Document` for each text, in order.

        A text is a string, a missing value, or a `Document` that brings its own id and metadata.
        """
        run = self.start_run(**options)
        return run.documents(run.read.texts(texts), WINDOW_WORDS)

    @checked
    def score(self, trees: Any, *, decoder: str | None = None) -> list[float]:
        """Returns the score of each tree, a `Sentence` or a `TokenList`, as `kbest` would give it.

        It is -inf for a tree with a label that the model never learned in that direction.
        """
        engine, parser = self.engine, self.engine.components.parser
        parser.inventory_for("score")
        search, scores = choose_search(engine, decoder), list[float]()
        if isinstance(trees, str | bytes | os.PathLike):
            raise ArcbeamError("score takes sentences; to read a file, use parser.read")
        for window in batching.windows(read_objects(trees, BadSentences()), WINDOW_WORDS):
            for sentence in window:
                check_tree(sentence, one_root=not parser.has_extra_roots)
                if len(sentence) > parser.max_words:
                    raise sentence.error(limits.sentence_too_long(parser.max_words))
            given = [Tree(tree_heads(sentence), sentence.deprels) for sentence in window]
            inputs, lengths = parser_inputs(engine, window), lengths_of(window)
            scores += total_scores(replay(engine, inputs, lengths, search, given), lengths)
        return scores

    @checked
    def parse_files(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        encoding: str = "utf-8",
        **options: Unpack[ParseOptions],
    ) -> Iterator[Sentence]:
        """Streams the parsed sentences of files and folders, in bounded memory. `-` is stdin."""
        run = self.start_run(**options)
        sources = open_sources(paths, encoding, run.options["input_format"])
        return run.parse(run.read.files(sources), WINDOW_WORDS)

    @checked
    def parse_documents(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        encoding: str = "utf-8",
        **options: Unpack[ParseOptions],
    ) -> Iterator[Document]:
        """Like `parse_files`, but yields each row or file as a `Document`, which it holds whole."""
        run = self.start_run(**options)
        sources = open_sources(paths, encoding, run.options["input_format"])
        return run.documents(run.read.files(sources, holds_text=True), WINDOW_WORDS)

    def start_run(
        self, bad: BadSentences | None = None, /, **options: Unpack[ParseOptions]
    ) -> ParseRun:
        """For arcbeam's own commands, which read and parse in steps. It is not public."""
        options = with_defaults(options)
        engine = self._engine_for(options["precision"])
        return ParseRun(engine, options, self._warned, self._language, bad)

    def _engine_for(self, precision: str) -> Engine:
        """Only JAX has a choice of precisions."""
        if precision == AUTO or self.engine.name == JAX:
            return self.engine
        self._on_jax = self._on_jax or _opened(self._opener, self._files, precision)
        return self._on_jax

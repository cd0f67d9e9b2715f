"""A trained model as its users see it: input of any kind in, annotated sentences out."""

import functools
import io
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Unpack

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
from parser.pipeline.engine import Engine
from parser.pipeline.options import ParseOptions
from parser.pipeline.run import ParseRun
from parser.pipeline.tagging_step import parser_inputs


class _Pickled(NamedTuple):
    engine_type: type[Engine]
    files: model_folder.Files


@functools.lru_cache(2)
def _opened(pickled: _Pickled) -> Engine:
    """A pool sends the model again with each task, and its worker should compile only once."""
    return pickled.engine_type.open(model_folder.decode(pickled.files))


class Model:
    """Get one from `parser.load` or `parser.train`. `info` has its provenance and dev scores."""

    def __init__(self, engine: Engine | _Pickled, info: dict[str, Any]) -> None:
        self._content = engine
        self.info = info
        self._warned: set[str] = set()

    def __reduce__(self) -> tuple:
        """Unpickling starts no engine: a pool whose worker failed at that would wait for ever."""
        return Model, (self._pickled, self.info)

    @functools.cached_property
    def _pickled(self) -> _Pickled:
        if isinstance(content := self._content, _Pickled):
            return content
        return _Pickled(type(content), model_folder.encode(content.components, content.weights, {}))

    @functools.cached_property
    def engine(self) -> Engine:
        """For arcbeam's own code. It is not public."""
        return _opened(self._content) if isinstance(self._content, _Pickled) else self._content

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
        return ParseRun(self.engine, options, self._warned, bad)

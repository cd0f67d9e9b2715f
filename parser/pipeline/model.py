"""A trained model as its users see it: input of any kind in, annotated sentences out."""

import functools
import io
import os
from collections.abc import Iterable, Iterator
from typing import Any, Unpack

from parser.corpus import batching, limits
from parser.corpus.arguments import checked
from parser.corpus.batching import WINDOW_WORDS
from parser.corpus.errors import ArcbeamError, BadSentences
from parser.corpus.objects import read_objects
from parser.corpus.sentence import Sentence
from parser.corpus.source import PathLike, StringSource, open_sources
from parser.corpus.tagset import lengths_of
from parser.corpus.trees import check_tree, tree_heads
from parser.pipeline import storage
from parser.pipeline.components import Components
from parser.pipeline.decoding import ranking_parser
from parser.pipeline.folders import DEFAULT_MODEL
from parser.pipeline.job import Job, Options, ParseOptions
from parser.pipeline.parsers import Tree
from parser.pipeline.ranking import score_trees


class Model:
    """Get one from `parser.load` or `parser.train`. `info` has its provenance and dev scores."""

    def __init__(self, components: Components | storage.Files, info: dict[str, Any]) -> None:
        self._content = components
        self.info = info
        self._warned: set[str] = set()

    def __reduce__(self) -> tuple:
        """Unpickling leaves JAX alone: a pool whose worker fails at that would wait for ever."""
        return Model, (self._files, self.info)

    @functools.cached_property
    def _files(self) -> storage.Files:
        content = self._content
        return content if isinstance(content, storage.Files) else storage.encode(content, {})

    @functools.cached_property
    def _components(self) -> Components:
        content = self._content
        return _decoded(content) if isinstance(content, storage.Files) else content

    def parse(self, data: Any, **options: Unpack[ParseOptions]) -> list[Sentence]:
        """Parses a string, or sentences: each a list of words, a `Sentence` or a `TokenList`.

        The options are the flags of `arcbeam parse`. The input is left unchanged.
        """
        job = self.job(**options)
        if isinstance(data, str):
            return list(job.run(job.read([StringSource(data)]), WINDOW_WORDS))
        if isinstance(data, os.PathLike | bytes | io.IOBase):
            raise ArcbeamError("parse takes a string or sentences; to read a file, use parse_files")
        return list(job.run(read_objects(data, job.bad), WINDOW_WORDS))

    @checked
    def score(self, trees: Any, *, decoder: str | None = None) -> list[float]:
        """The score of each tree, a `Sentence` or a `TokenList`, as `kbest` would give it.

        It is -inf for a tree with a label that the model never learned in that direction.
        """
        parser = ranking_parser(self._components, "score")
        search, scores = parser.choose_search(decoder), list[float]()
        if isinstance(trees, str | bytes | os.PathLike):
            raise ArcbeamError("score takes sentences; to read a file, use parser.read")
        for window in batching.windows(read_objects(trees, BadSentences()), WINDOW_WORDS):
            for sentence in window:
                check_tree(sentence, one_root=not parser.has_extra_roots)
                if len(sentence) > parser.max_words:
                    raise sentence.error(limits.sentence_too_long(parser.max_words))
            given = [Tree(tree_heads(sentence), sentence.deprels) for sentence in window]
            tokens = self._components.tokens(window)
            scores += score_trees(parser, tokens, lengths_of(window), search, given)
        return scores

    @checked
    def parse_files(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        encoding: str = "utf-8",
        **options: Unpack[ParseOptions],
    ) -> Iterator[Sentence]:
        """Streams the parsed sentences of files, in order and in bounded memory. `-` is stdin."""
        job, sources = self.job(**options), open_sources(paths, encoding)
        window = 1 if any(source.interactive for source in sources) else WINDOW_WORDS
        return job.run(job.read(sources), window)

    def job(self, bad: BadSentences | None = None, /, **options: Unpack[ParseOptions]) -> Job:
        """For arcbeam's own commands, which read and parse in steps. It is not public."""
        return Job(self._components, Options.of(options), self._warned, bad)


@checked
def load(name_or_dir: PathLike = DEFAULT_MODEL) -> Model:
    """Opens a model folder, or a bundled model by its name."""
    return Model(*storage.load(name_or_dir))


@functools.lru_cache(2)
def _decoded(files: storage.Files) -> Components:
    """A pool sends the model again with each task, and its worker should compile only once."""
    return storage.decode(files)[0]

"""A trained model as its users see it: input of any kind in, annotated sentences out."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, Unpack

from parser.corpus import batching, limits, readers
from parser.corpus.batching import WINDOW_WORDS
from parser.corpus.errors import ArcbeamError, quote
from parser.corpus.sentence import Sentence
from parser.corpus.source import PathLike, Source, StringSource, as_paths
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

    def __init__(self, components: Components, info: dict[str, Any]) -> None:
        self._components = components
        self.info = info
        self._warned: set[str] = set()

    def parse(self, data: Any, **options: Unpack[ParseOptions]) -> list[Sentence]:
        """Parses a string, or sentences: each a list of words, a `Sentence` or a `TokenList`.

        The options are the flags of `arcbeam parse`. The input is left unchanged.
        """
        job = Job(self._components, Options(**options), self._warned)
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
        job = Job(self._components, Options(**options), self._warned)
        sources = [Source(path, encoding) for path in as_paths(paths)]
        window = 1 if any(source.interactive for source in sources) else WINDOW_WORDS
        return job.run((sentence for source in sources for sentence in job.read(source)), window)


def load(name_or_dir: PathLike = DEFAULT_MODEL) -> Model:
    """Opens a model folder, or a bundled model by its name."""
    return Model(*storage.load(name_or_dir))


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

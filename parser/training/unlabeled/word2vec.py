"""`embed`: word2vec's CBOW vectors (section 4.2), by gensim, over words as the parser sees them."""

import contextlib
import logging
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from parser.base.arguments import check_choice, checked
from parser.base.errors import ArcbeamError, BadSentences, plural
from parser.base.extras import import_extra
from parser.base.memo import Memo
from parser.base.paths import PathLike
from parser.base.threads import available_cores
from parser.corpus.sentence import Sentence
from parser.corpus.word_forms import is_address, vector_key
from parser.features.batching import WINDOW_WORDS
from parser.formats.output import open_output
from parser.formats.readers import (
    INPUT_FORMATS,
    open_input,
    open_sources,
    read_tokenized,
)
from parser.formats.source import Source, paths_of
from parser.formats.word_vectors import write_vectors
from parser.loading import load
from parser.pipeline import model_names
from parser.text.folding import Folding

logger = logging.getLogger(__name__)

NEGATIVE_SAMPLES, LEARNING_RATE = 10, 0.05


@checked
def embed(
    paths: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    model: PathLike | None = None,
    input_format: str = "auto",
    text_column: str | None = None,
    size: int = 64,
    window: int = 1,
    min_count: int = 2,
    epochs: int = 10,
    seed: int = 1,
    threads: int | None = None,
    encoding: str = "utf-8",
    skip_invalid: bool = False,
) -> None:
    """Trains vectors on text files and writes them to `output`, for `train(vectors=...)`.

    The arguments are the flags of `arcbeam embed`.
    """
    threads = available_cores() if threads is None else threads
    numbers = {"size": size, "window": window, "min_count": min_count, "epochs": epochs}
    for name, number in (numbers | {"threads": threads}).items():
        if number < 1:
            raise ArcbeamError(f"{name} must be at least 1, not {number}")
    if not 0 <= seed < 2**32:
        raise ArcbeamError(f"seed must be between 0 and {2**32 - 1}, not {seed}")
    check_choice("input_format", input_format, INPUT_FORMATS)
    sources = open_sources(paths, encoding, input_format)
    folding = Folding()
    if model is None:
        sentences = _read_tokens(sources, input_format, BadSentences(skip_invalid))
    else:
        run = load(model).start_run(
            input_format=input_format,
            text_column=text_column,
            until="tokenize",
            skip_invalid=skip_invalid,
        )
        folding = run.components.folding
        sentences = run.parse(run.read.files(sources), WINDOW_WORDS)
    gensim = import_extra("gensim.models", "embed")
    with (
        open_output(output, [*paths_of(sources), *model_names.files_of(model)]) as file,
        _spooled(sentences, folding) as corpus,
    ):
        word2vec = gensim.Word2Vec(
            vector_size=size,
            window=window,
            min_count=min_count,
            seed=seed,
            workers=threads,
            negative=NEGATIVE_SAMPLES,
            alpha=LEARNING_RATE,
            sg=0,
        )
        word2vec.build_vocab(corpus)
        words, num_words = word2vec.wv.index_to_key, word2vec.corpus_total_words
        if len(words) < 2:
            advice = "give more text, or a lower --min_count"
            raise ArcbeamError(f"fewer than two words occur {plural(min_count, 'time')}; {advice}")
        logger.info("training %s on %s", plural(len(words), "vector"), plural(num_words, "word"))
        word2vec.train(corpus, total_words=num_words, epochs=epochs)
        write_vectors(file, words, word2vec.wv.vectors, ".bin" in Path(output).suffixes[-2:])
    logger.info("saved %s", output)


def _read_tokens(sources: list[Source], input_format: str, bad: BadSentences) -> Iterator[Sentence]:
    for source in sources:
        opened = open_input(source, input_format, prose="tokens")
        if opened.is_guess and opened.format == "tokens":
            logger.info("%s: splitting at spaces; raw text needs a --model", source.name)
        yield from read_tokenized(opened, bad)
    bad.report()


class _Corpus:
    """Normalised sentences in a file, which gensim reads once for each epoch."""

    def __init__(self, file: IO[str]) -> None:
        self.file = file

    def __iter__(self) -> Iterator[list[str]]:
        self.file.seek(0)
        return (line[:-1].split("\t") for line in self.file if line != "\n")


@contextlib.contextmanager
def _spooled(sentences: Iterator[Sentence], folding: Folding) -> Iterator[_Corpus]:
    """Writes the normalised words to a temporary file. Addresses are left out, for privacy."""
    normal = Memo[str, str](lambda form: "" if is_address(form) else vector_key(folding.word(form)))
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as file:
        file.writelines(
            "\t".join(filter(None, map(normal.__getitem__, s.forms))) + "\n" for s in sentences
        )
        yield _Corpus(file)

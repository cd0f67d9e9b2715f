"""usage: arcbeam show [FILE...] [--gold=FILE] [--output=FILE.html|FILE.svg]

Draws the trees of CoNLL-U input. Raw text, or any input with --model, is parsed first.
Reads standard input if no file is named.
"""

import functools
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from absl import flags

import parser
from parser.base.errors import BadSentences
from parser.base.paths import STDIN, plain_suffix
from parser.cli import common
from parser.corpus import side_by_side, trees
from parser.corpus.sentence import Sentence
from parser.drawing import layout, svg, terminal
from parser.features.batching import WINDOW_WORDS
from parser.formats.output import open_output
from parser.formats.readers import (
    READERS,
    open_input,
    open_sources,
    read_tokenized,
)
from parser.formats.source import Source, paths_of
from parser.formats.treebank_files import read_sentences
from parser.pipeline import model_names

BY_SUFFIX = {".svg": "svg", ".html": "html", ".htm": "html"}
DOCUMENTS = {"svg": svg.image_pieces, "html": svg.page_pieces}
WORDS_PER_SENTENCE = 50
READING_OPTIONS = ("input_format", "text_column")


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model", None, "Parse with this model. Default for raw text: en.", values)
    flags.DEFINE_string("gold", None, "Gold trees of the same words, to mark the errors.", values)
    flags.DEFINE_bool("errors_only", False, "With --gold, skip the correct sentences.", values)
    flags.DEFINE_integer("max_sentences", None, "Draw at most this many.", 1, flag_values=values)
    flags.DEFINE_string("output", None, "Write to this file, not to standard output.", values)
    formats = "Default: as the extension of --output says, or text."
    flags.DEFINE_enum("output_format", None, ["text", "svg", "html"], formats, values)
    common.define_engine_flag(values)
    common.define_options(values, *READING_OPTIONS)
    common.define_input_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    if values.errors_only and not values.gold:
        raise common.UsageError("--errors_only needs --gold")
    output, gold, model = (
        path and common.expand_home(path) for path in (values.output, values.gold, values.model)
    )
    paths, bad = operands or [STDIN], BadSentences(values.skip_invalid)
    sources = open_sources(paths, values.encoding, values.input_format)
    sentences = _sentences(sources, model, bad, values)
    pairs: Iterator[svg.Pair] = zip(sentences, itertools.repeat(None))
    if gold:
        source = Source(gold, values.encoding)
        wanted = _drawable(read_sentences(source, bad), bad)
        groups = side_by_side.aligned([gold, "the input"], [wanted, sentences], bad)
        pairs = ((sentence, tree) for tree, sentence in groups)
    if values.errors_only:
        pairs = (pair for pair in pairs if layout.wrong_words(*pair))
    pairs = itertools.islice(pairs, values.max_sentences)
    kind = values.output_format or BY_SUFFIX.get(plain_suffix(Path(output or "")), "text")
    inputs = [*paths_of(sources), *filter(None, [gold]), *model_names.files_of(model)]
    with open_output(output, inputs) as file:
        if kind == "text":
            colour = file.isatty() and not os.environ.get("NO_COLOR")
            pieces: Iterator[str] = (f"{terminal.draw(*p, colour=colour)}\n" for p in pairs)
        else:
            pieces = DOCUMENTS[kind](pairs)
        file.writelines(map(str.encode, pieces))
    bad.report()


def _sentences(
    sources: list[Source], model: str | None, bad: BadSentences, values: flags.FlagValues
) -> Iterator[Sentence]:
    limit, options = values.max_sentences, common.options(values, READING_OPTIONS)
    window_words = WINDOW_WORDS if limit is None else min(WINDOW_WORDS, WORDS_PER_SENTENCE * limit)
    started = functools.cache(
        lambda: parser.load(model or model_names.DEFAULT_MODEL, values.engine).start_run(
            bad, **options
        )
    )
    if model:
        yield from started().parse(started().read.files(sources), window_words)
        return
    for opened in (open_input(source, values.input_format) for source in sources):
        if READERS[opened.format].is_raw_text:
            yield from started().parse(started().read.opened(opened), window_words)
        else:
            yield from _drawable(read_tokenized(opened, bad), bad)


def _drawable(sentences: Iterator[Sentence], bad: BadSentences) -> Iterator[Sentence]:
    return bad.passing(sentences, lambda s: trees.check_heads(s, s.heads, one_root=False))

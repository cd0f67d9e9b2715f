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
from parser.cli import common
from parser.corpus import drawing, drawing_svg, drawing_text, parallel, trees
from parser.corpus.batching import WINDOW_WORDS
from parser.corpus.conll import read_conll
from parser.corpus.errors import BadSentences
from parser.corpus.files import open_output
from parser.corpus.sentence import Sentence
from parser.corpus.sniffing import sniff_conll
from parser.corpus.source import STDIN, Block, Source, open_sources, plain_suffix
from parser.pipeline import folders

BY_SUFFIX = {".svg": "svg", ".html": "html", ".htm": "html"}
DOCUMENTS = {"svg": drawing_svg.image_pieces, "html": drawing_svg.page_pieces}
WORDS_PER_SENTENCE = 50


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model", None, "Parse with this model. Default for raw text: en.", values)
    flags.DEFINE_string("gold", None, "Gold trees of the same words, to mark the errors.", values)
    flags.DEFINE_bool("errors_only", False, "With --gold, skip the correct sentences.", values)
    flags.DEFINE_integer("max_sentences", None, "Draw at most this many.", 1, flag_values=values)
    flags.DEFINE_string("output", None, "Write to this file, not to standard output.", values)
    formats = "Default: as the extension of --output says, or text."
    flags.DEFINE_enum("output_format", None, ["text", "svg", "html"], formats, values)
    common.define_input_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    if values.errors_only and not values.gold:
        raise common.UsageError("--errors_only needs --gold")
    output, gold, model = (
        path and common.expand_home(path) for path in (values.output, values.gold, values.model)
    )
    paths, bad = operands or [STDIN], BadSentences(values.skip_invalid)
    sentences = _sentences(open_sources(paths, values.encoding), model, bad, values.max_sentences)
    pairs: Iterator[drawing_svg.Pair] = zip(sentences, itertools.repeat(None))
    if gold:
        source = Source(gold, values.encoding)
        wanted = _drawable(source, source.blocks(), bad)
        groups = parallel.aligned([gold, "the input"], [wanted, sentences], bad)
        pairs = ((sentence, tree) for tree, sentence in groups)
    if values.errors_only:
        pairs = (pair for pair in pairs if drawing.wrong_words(*pair))
    pairs = itertools.islice(pairs, values.max_sentences)
    kind = values.output_format or BY_SUFFIX.get(plain_suffix(Path(output or "")), "text")
    with open_output(output, [*paths, *filter(None, [gold]), *folders.files_of(model)]) as file:
        if kind == "text":
            colour = file.isatty() and not os.environ.get("NO_COLOR")
            pieces: Iterator[str] = (f"{drawing_text.draw(*p, colour=colour)}\n" for p in pairs)
        else:
            pieces = DOCUMENTS[kind](pairs)
        file.writelines(map(str.encode, pieces))
    bad.report()


def _sentences(
    sources: list[Source], model: str | None, bad: BadSentences, limit: int | None
) -> Iterator[Sentence]:
    window_words = WINDOW_WORDS if limit is None else min(WINDOW_WORDS, WORDS_PER_SENTENCE * limit)
    if model:
        job = parser.load(model).job(bad)
        yield from job.run(job.read(sources), window_words)
        return
    default = functools.cache(lambda: parser.load(folders.DEFAULT_MODEL).job(bad))
    for source in sources:
        is_conll, blocks = sniff_conll(source, source.blocks())
        if is_conll:
            yield from _drawable(source, blocks, bad)
        else:
            yield from default().run(default().read_as(source, "text", blocks), window_words)


def _drawable(source: Source, blocks: Iterator[Block], bad: BadSentences) -> Iterator[Sentence]:
    sentences = read_conll(blocks, source.name, bad)
    return bad.passing(sentences, lambda s: trees.check_heads(s, s.heads, one_root=False))

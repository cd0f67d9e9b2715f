"""usage: arcbeam show [FILE...] [--gold=FILE] [--output=FILE.html|FILE.svg]

Draws the trees of CoNLL-U input. Raw text, or any input with --model, is parsed first.
Reads standard input if no file is named.
"""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from absl import flags

import parser
from parser.cli import common
from parser.corpus import drawing, drawing_svg, drawing_text, readers, trees
from parser.corpus.conll import read_conll
from parser.corpus.errors import BadSentences, InputError
from parser.corpus.files import open_output
from parser.corpus.sentence import Sentence
from parser.corpus.source import STDIN, Source

BY_SUFFIX = {".svg": "svg", ".html": "html", ".htm": "html"}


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
    sentences = _sentences(values, operands or [STDIN])
    pairs: Iterator[drawing_svg.Pair] = zip(sentences, itertools.repeat(None))
    if values.gold:
        name = common.expand_home(values.gold)
        gold = parser.read(name, encoding=values.encoding, skip_invalid=values.skip_invalid)
        groups = readers.aligned([name, "the input"], [gold, sentences])
        pairs = ((sentence, wanted) for wanted, sentence in groups)
    if values.errors_only:
        pairs = (pair for pair in pairs if drawing.wrong_words(*pair))
    pairs = itertools.islice(pairs, values.max_sentences)
    kind = values.output_format or BY_SUFFIX.get(Path(values.output or "").suffix.lower(), "text")
    with open_output(values.output and common.expand_home(values.output)) as file:
        if kind != "text":
            file.write((drawing_svg.page if kind == "html" else drawing_svg.image)(pairs).encode())
            return
        colour = file.isatty() and not os.environ.get("NO_COLOR")
        for pair in pairs:
            file.write(f"{drawing_text.draw(*pair, colour=colour)}\n".encode())


def _sentences(values: flags.FlagValues, paths: list[str]) -> Iterator[Sentence]:
    if values.model:
        model = parser.load(common.expand_home(values.model))
        yield from model.parse_files(
            paths, encoding=values.encoding, skip_invalid=values.skip_invalid
        )
        return
    bad = BadSentences(values.skip_invalid)
    for source in [Source(path, values.encoding) for path in paths]:
        is_conll, blocks = readers.sniff_conll(source, source.blocks())
        if not is_conll:
            text = "".join(block.text for block in blocks)
            yield from parser.load("en").parse(text, input_format="text")
            continue
        for sentence in read_conll(blocks, source.name, bad):
            try:
                trees.check_heads(sentence, sentence.heads, one_root=False)
            except InputError as error:
                bad.handle(error)
            else:
                yield sentence
    bad.report()

"""The table of input formats, and how an input gets one."""

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from parser.base.errors import ArcbeamError, BadSentences, InputError
from parser.base.limits import MAX_DOCUMENT_CHARS
from parser.base.paths import PathLike, as_paths, plain_suffix
from parser.base.pauses import PAUSE, Pause, between_pauses, without_pauses
from parser.corpus.document import Document
from parser.corpus.sentence import Sentence
from parser.formats import sniff
from parser.formats.blocks import Blocks
from parser.formats.conllu import read_conll
from parser.formats.documents import folders
from parser.formats.documents.delimited import DelimitedTable
from parser.formats.documents.json_lines import JsonLinesTable
from parser.formats.documents.markup import html_text, markdown_text
from parser.formats.documents.parquet import ParquetTable, import_pyarrow
from parser.formats.documents.places import placed
from parser.formats.documents.raw_document import RawDocument, whole_text
from parser.formats.documents.rows import Table, Wanted
from parser.formats.raw_sentences import RawSentence, cut_conll, cut_tokens
from parser.formats.source import Source, StringSource
from parser.formats.tokenized import read_tokens, read_vertical

AUTO = "auto"
# A longer text file in a folder is streamed.
WHOLE_FILE_CHARS = 1_000_000

# What a reader yields.
Item = Sentence | RawSentence | RawDocument | Pause


class Input(NamedTuple):
    """A source whose format is settled."""

    source: Source
    format: str
    verbatim: Blocks
    is_guess: bool  # neither the user nor the extension named the format

    def cleaned(self) -> Blocks:
        return (block if block is PAUSE else self.source.clean(block) for block in self.verbatim)


class Reading(NamedTuple):
    """What a reader needs besides its input."""

    bad: BadSentences
    wanted: Wanted = Wanted()
    renumber: bool = False  # whether to drop a `sent_id` that only counts through its file
    leaves_rows: bool = False  # whether a `RawSentence` will do for a `Sentence`
    holds_text: bool = False  # whether a text file becomes a whole document, however long it is


class Reader(NamedTuple):
    read: Callable[[Input, Reading], Iterator[Any]]
    suffixes: str = ""
    is_raw_text: bool = True  # it yields documents, which need a tokenizer
    is_kept_whole: bool = False  # a parse holds all that the input does, so it may replace it
    table: Callable[[Source, Blocks, Wanted], Table] | None = None
    strip_markup: Callable[[str], str] | None = None
    requires: Callable[[], object] = object  # raises an error if an extra is missing


def _read_conllu(opened: Input, reading: Reading) -> Iterator[Item]:
    name, skipped, blocks = opened.source.name, reading.bad.count, without_pauses(opened.cleaned())
    sentences: Iterator[Sentence | RawSentence] = (
        cut_conll(blocks, name, reading.renumber)
        if reading.leaves_rows
        else read_conll(blocks, name, reading.bad, renumber=reading.renumber)
    )
    sentence, is_typed = None, opened.source.interactive
    for sentence in sentences:
        yield from (sentence, PAUSE) if is_typed else (sentence,)
    if sentence is None and opened.is_guess and reading.bad.count > skipped:
        # Skipping must not make a whole text vanish because its format was guessed wrongly.
        cause = "looks like CoNLL-U, but no sentence of it is valid"
        raise ArcbeamError(f"{name}: {cause}; for prose, pass --input_format=text")


def _read_tokens(opened: Input, reading: Reading) -> Iterator[Item]:
    name = opened.source.name
    if reading.leaves_rows:
        return between_pauses(lambda blocks: cut_tokens(blocks, name), opened.cleaned())
    return between_pauses(lambda blocks: read_tokens(blocks, name, reading.bad), opened.cleaned())


def _read_vertical(opened: Input, reading: Reading) -> Iterator[Item]:
    return read_vertical(opened.cleaned(), opened.source.name, reading.bad)


def _read_text(opened: Input, reading: Reading) -> Iterator[RawDocument]:
    source, text = opened.source, None
    is_numbered = source.is_in_folder or reading.holds_text
    if is_numbered:
        limit = math.inf if reading.holds_text else WHOLE_FILE_CHARS
        text, blocks = whole_text(opened.verbatim, limit)
        opened = opened._replace(verbatim=blocks)
    yield RawDocument(
        Document(text or "", source.document_id),
        source.name,
        is_numbered=is_numbered,
        stream=opened.cleaned() if text is None else None,
        has_file_lines=True,
        is_typed=source.interactive,
    )


def _read_page(opened: Input, reading: Reading) -> Iterator[RawDocument]:
    source, (text, _) = opened.source, whole_text(opened.verbatim, MAX_DOCUMENT_CHARS)
    if text is None:
        cause = f"the page is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters"
        return reading.bad.handle(InputError(source.name, 1, cause), "file")
    strip_markup = READERS[opened.format].strip_markup
    yield RawDocument(Document(text, source.document_id), source.name, strip_markup=strip_markup)


def _read_table(opened: Input, reading: Reading) -> Iterator[Item]:
    return open_table(opened, reading.wanted).documents(reading.bad)


READERS = {
    "conllu": Reader(
        _read_conllu,
        ".conllu .conll .conllx .conll-u .conll-x .conllup .cupt",
        is_raw_text=False,
        is_kept_whole=True,
    ),
    "tokens": Reader(_read_tokens, is_raw_text=False, is_kept_whole=True),
    "vertical": Reader(_read_vertical, is_raw_text=False),
    "text": Reader(_read_text, ".txt .text", is_kept_whole=True),
    "markdown": Reader(_read_page, ".md .markdown", strip_markup=markdown_text),
    "html": Reader(_read_page, ".html .htm .xhtml", strip_markup=html_text),
    "csv": Reader(_read_table, ".csv", table=DelimitedTable),
    "tsv": Reader(_read_table, ".tsv .tab", table=DelimitedTable),
    "jsonl": Reader(_read_table, ".jsonl .ndjson", table=JsonLinesTable),
    "parquet": Reader(_read_table, ".parquet", table=ParquetTable, requires=import_pyarrow),
}
INPUT_FORMATS = (AUTO, *READERS)
BY_SUFFIX = {suffix: name for name, reader in READERS.items() for suffix in reader.suffixes.split()}


def open_sources(
    paths: PathLike | Iterable[PathLike],
    encoding: str,
    input_format: str = AUTO,
    leave_out: PathLike | None = None,
) -> list[Source]:
    """Returns the files, and those in the folders. It names any extra that they need."""

    def choose(files: list[Path]) -> list[Path]:
        formats = [BY_SUFFIX.get(plain_suffix(path)) for path in files]
        if input_format == AUTO:
            return [path for path, name in zip(files, formats) if name]
        return [path for path, name in zip(files, formats) if name == input_format] or files

    sources = folders.expand(as_paths(paths), encoding, choose, leave_out)
    for name in {_named_format(source, input_format) for source in sources}:
        if name in READERS:
            READERS[name].requires()
    return sources


def open_input(
    source: Source, input_format: str = AUTO, *, prose: str = "text", answers_lines: bool = False
) -> Input:
    """Settles the format. With `auto`, input of no other format gets the format `prose`."""
    name = _named_format(source, input_format)
    if name and not (input_format == AUTO and name in ("text", "tsv")):
        return Input(source, name, source.verbatim_blocks(), is_guess=False)
    text, blocks = sniff.first_text(source, answers_lines)
    # Offsets index a string itself, so its markup is removed only on request.
    is_unnamed = name is None and not isinstance(source, StringSource)
    if is_unnamed and (source.suffix == ".json" or sniff.looks_like_json_lines(text)):
        name = "jsonl"
    elif is_unnamed and sniff.looks_like_html(text):
        name = "html"
    elif (name != "tsv" or sniff.has_no_header(text)) and sniff.looks_like_conll(text):
        name = "conllu"
    return Input(source, name if name and name != "text" else prose, blocks, is_guess=True)


def _named_format(source: Source, input_format: str) -> str | None:
    """Returns the format that the user or the extension names."""
    return BY_SUFFIX.get(source.suffix) if input_format == AUTO else input_format


def open_table(opened: Input, wanted: Wanted) -> Table:
    table = READERS[opened.format].table
    assert table
    return table(opened.source, opened.verbatim, wanted)


def read_input(opened: Input, reading: Reading) -> Iterator[Item]:
    reader = READERS[opened.format]
    items = reader.read(opened, reading)
    return items if reader.is_raw_text else placed(items, opened.source.document_id)


def read_tokenized(opened: Input, bad: BadSentences) -> Iterator[Sentence]:
    """Reads an input without a model."""
    if READERS[opened.format].is_raw_text:
        cause = f"the format {opened.format} needs a --model to tokenise with"
        raise ArcbeamError(f"{opened.source.name}: {cause}, or pass --input_format=tokens")
    return (item for item in read_input(opened, Reading(bad)) if isinstance(item, Sentence))

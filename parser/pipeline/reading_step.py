"""Opens the inputs of a parse run, and finds the metadata columns that a table of it will have."""

import copy
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from parser.base.errors import ArcbeamError, BadSentences, InputError, quote
from parser.base.pauses import without_pauses
from parser.formats.documents.raw_document import RawDocument
from parser.formats.documents.rows import ColumnTypes, Wanted, common_type
from parser.formats.documents.texts import read_texts
from parser.formats.readers import (
    AUTO,
    READERS,
    Input,
    Item,
    Reader,
    Reading,
    open_input,
    open_table,
    read_input,
)
from parser.formats.source import Source
from parser.pipeline.options import ParseOptions

NO_TOKENIZER = "this model cannot tokenise raw text: its treebank had no `# text` comments"


class ReadingStep:
    """The constructor rejects a format that the model cannot read."""

    def __init__(
        self,
        options: ParseOptions,
        bad: BadSentences,
        warn: Callable[[str], None],
        *,
        can_tokenize: bool,
    ) -> None:
        self._options, self._bad, self._warn, self._can_tokenize = options, bad, warn, can_tokenize
        self._wanted = Wanted(options["text_column"], options["id_column"])
        self._document_numbers = itertools.count(1)
        if reader := READERS.get(options["input_format"]):
            self._check(reader)

    def files(
        self, sources: Sequence[Source], *, leaves_rows: bool = False, holds_text: bool = False
    ) -> Iterator[Item]:
        """The options are those of `Reading`. Skipping covers a folder's unreadable file."""
        reading = Reading(self._bad, self._wanted, len(sources) > 1, leaves_rows, holds_text)
        for source in sources:
            item = None
            try:
                opened = self._open(source)
                if len(sources) == 1 and self._wanted != Wanted():
                    _require_table(opened)
                for item in self._numbered(read_input(opened, reading)):
                    yield item
            except InputError as error:
                if item is not None or not source.is_in_folder:
                    raise
                self._bad.handle(error, "file")

    def opened(self, opened: Input) -> Iterator[Item]:
        return self._numbered(read_input(opened, Reading(self._bad, self._wanted)))

    def texts(self, texts: Any) -> Iterator[Item]:
        name = self._options["input_format"]
        reader = READERS["text" if name == AUTO else name]
        if reader.table or not reader.is_raw_text:
            raise ArcbeamError(f"parse_texts reads text, markdown or html, not {name}")
        self._check(reader)
        return self._numbered(read_texts(texts, self._bad, reader.strip_markup))

    def with_metadata_columns(
        self, sources: Sequence[Source], items: Iterator[Item]
    ) -> tuple[ColumnTypes, Iterator[Item]]:
        """Returns the columns, which a table needs before its first row, and the items again.

        A stream can be read only once. Its first row names its columns, and they are all text.
        """
        types: ColumnTypes = {}
        for source in (source for source in sources if not source.is_stream):
            for name, kind in self._columns(source).items():
                types[name] = common_type(types.get(name), kind)
        if not any(source.is_stream for source in sources):
            return types, items
        first = list(itertools.islice(without_pauses(items), 1))
        names = (name for i in first if isinstance(i, RawDocument) for name in i.document.metadata)
        types = dict.fromkeys([*types, *names], str)
        return types, _within(types, itertools.chain(first, items))

    def _columns(self, source: Source) -> ColumnTypes:
        try:
            opened = self._open(copy.copy(source))  # whose progress is not the parse's
            return (
                open_table(opened, self._wanted).columns() if READERS[opened.format].table else {}
            )
        except InputError:
            if source.is_in_folder and self._bad.skip:
                return {}
            raise

    def _open(self, source: Source) -> Input:
        options, prose = self._options, "text" if self._can_tokenize else "tokens"
        answers_lines = options["sentence_per_line"] or not self._can_tokenize
        opened = open_input(
            source, options["input_format"], prose=prose, answers_lines=answers_lines
        )
        reader = READERS[opened.format]
        self._check(reader)
        if opened.is_guess and opened.format == "tokens":
            self._warn(f"{NO_TOKENIZER}; reading one sentence a line, split at spaces")
        if options["offsets"] and not reader.is_raw_text:
            self._warn("offsets are added to raw text only")
        return opened

    def _check(self, reader: Reader) -> None:
        if reader.is_raw_text and not self._can_tokenize:
            raise ArcbeamError(f"{NO_TOKENIZER}; pass --input_format=tokens or conllu")

    def _numbered(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if isinstance(item, RawDocument) and item.is_numbered:
                item.number = next(self._document_numbers)
            yield item


def _require_table(opened: Input) -> None:
    """A table that is taken for prose would be parsed without any error."""
    if not READERS[opened.format].table:
        cause = f"is read as {opened.format}, which has no columns to name"
        raise ArcbeamError(f"{opened.source.name}: {cause}; for a table, pass --input_format=csv")


def _within(columns: ColumnTypes, items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        if isinstance(item, RawDocument) and (
            new := item.document.metadata.keys() - columns.keys()
        ):
            cause = f"{quote(min(new))} is a new column, and the table's header is written already"
            raise InputError(item.source, item.line, f"{cause}; save the input as a file first")
        yield item

"""The table of output formats, and the comments that every written sentence gets."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, NamedTuple

from parser.corpus.sentence import Sentence, comment_key
from parser.formats.conllu import format_conllu
from parser.formats.documents.parquet import import_pyarrow
from parser.formats.jsonl import format_jsonl
from parser.formats.raw_sentences import RawSentence
from parser.formats.word_table.as_csv import encode_csv, write_csv
from parser.formats.word_table.as_parquet import encode_arrow, write_parquet
from parser.formats.word_table.columns import Layout


def _write_in_turn(parts: Iterable[bytes], file: IO[bytes]) -> None:
    for part in parts:
        file.write(part)


def _encode_each(
    formatter: Callable[[Sentence], str], sentences: Sequence[Sentence], _: Layout
) -> bytes:
    return "".join(map(formatter, sentences)).encode()


def _conllu(sentence: Sentence) -> str:
    """CoNLL-U cannot hold a document without words."""
    return format_conllu(sentence) if sentence.forms else ""


class Writer(NamedTuple):
    """Any process can `encode` a part of the output. One process makes a file of the parts."""

    encode: Callable[[Sequence[Sentence], Layout], bytes]
    write: Callable[[Iterable[bytes], IO[bytes]], None] = _write_in_turn
    is_table: bool = False
    is_binary: bool = False
    requires: Callable[[], object] = object  # raises an error if an extra is missing

    def parts(self, windows: Iterable[Sequence[Sentence]], layout: Layout) -> Iterator[bytes]:
        """Without any window, a table still gets its columns."""
        window = None
        for window in windows:
            yield self.encode(window, layout)
        if window is None:
            yield self.encode([], layout)


WRITERS = {
    "conllu": Writer(functools.partial(_encode_each, _conllu)),
    "jsonl": Writer(functools.partial(_encode_each, format_jsonl)),
    "csv": Writer(encode_csv, write_csv, is_table=True),
    "parquet": Writer(
        encode_arrow, write_parquet, is_table=True, is_binary=True, requires=import_pyarrow
    ),
}


def takes_running_number(sentence: Sentence | RawSentence) -> bool:
    return not (sentence.place and sentence.place.document_number)


def identify(sentence: Sentence, running_numbers: Iterator[int]) -> None:
    """Gives a sentence `# sent_id` and `# text` if it lacks them.

    A numbered document counts its own sentences, as `7-1`, so a worker needs no other document's.
    """
    if takes_running_number(sentence):
        name = str(next(running_numbers))
    else:
        assert sentence.place
        name = f"{sentence.place.document_number}-{sentence.place.sentence}"
    if (own := sentence.comment("sent_id")) is None:
        sentence.comments.append(f"# sent_id = {name}")
    elif not own:
        keys = list(map(comment_key, sentence.comments))
        sentence.comments[keys.index("sent_id")] = f"# sent_id = {name}"
    if sentence.comment("text") is None:
        sentence.comments.append(f"# text = {sentence.spell()}")

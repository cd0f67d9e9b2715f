"""Writes parses where the flags say, and shows the progress on a terminal."""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from absl import flags

from parser.base.errors import without_controls
from parser.base.files import is_same_file
from parser.base.paths import STDIN, PathLike, plain_suffix
from parser.cli.common import UsageError, expand_home
from parser.formats.output import open_output
from parser.formats.readers import READERS, open_input
from parser.formats.source import Source, paths_of
from parser.formats.writers import WRITERS

PROGRESS_DELAY_SECONDS = 2


def define_flags(values: flags.FlagValues) -> None:
    where = "Write to this file, once it is complete, and not to standard output."
    flags.DEFINE_string("output", None, where, values)
    meaning = "`csv` and `parquet` have a row a word. The extension of --output can choose it too."
    flags.DEFINE_enum("output_format", "conllu", list(WRITERS), meaning, values)


def chosen_format(values: flags.FlagValues) -> str:
    """Returns the output format, or names the extra that it needs."""
    name = plain_suffix(Path(values.output or ""))[1:]
    if values["output_format"].present or name not in WRITERS:
        name = values.output_format
    WRITERS[name].requires()
    return name


@contextlib.contextmanager
def open_parses(
    output: str | None,
    output_format: str,
    sources: Sequence[Source],
    input_format: str = "conllu",
    others: Iterable[PathLike] = (),
) -> Iterator[IO[bytes]]:
    """`--output` may replace a file that was named, if it gets all that the file holds."""
    output, writer = output and expand_home(output), WRITERS[output_format]

    def may_replace(source: Source) -> bool:
        if not output or writer.is_table or source.is_in_folder:
            return False
        old = open_input(Source(output, source.encoding), input_format)
        return READERS[old.format].is_kept_whole

    same = (source for source in sources if is_same_file(output or "-", source.path or STDIN))
    inputs = [*paths_of(source for source in same if not may_replace(source)), *others]
    with open_output(output, inputs, own_suffix=f".{output_format}") as file:
        if writer.is_binary and file.isatty():
            raise UsageError(f"a terminal cannot show {output_format}; name an --output")
        yield file


def write(
    parts: Iterable[bytes],
    file: IO[bytes],
    output_format: str,
    sources: Sequence[Source] = (),
    *,
    quiet: bool,
) -> None:
    """Writes and flushes each encoded part as it comes. A terminal gets no control characters."""
    if file.isatty():
        parts = (without_controls(part.decode()).encode() for part in parts)
    elif sys.stderr.isatty() and not quiet and not any(source.interactive for source in sources):
        parts = _with_progress(parts, sources)

    def flushed() -> Iterator[bytes]:
        for part in parts:
            yield part
            file.flush()

    WRITERS[output_format].write(flushed(), file)


def _with_progress(parts: Iterable[bytes], sources: Sequence[Source]) -> Iterator[bytes]:
    """Shows how much of the input is read or, if its size is unknown, how much has been written."""
    from tqdm import tqdm

    total = 0 if any(source.is_stream for source in sources) else sum(s.size for s in sources)
    with tqdm(
        total=total or None, unit="B", unit_scale=True, delay=PROGRESS_DELAY_SECONDS, leave=False
    ) as bar:
        for part in parts:
            yield part
            bar.update(sum(source.bytes_read for source in sources) - bar.n if total else len(part))

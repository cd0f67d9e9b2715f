"""Reads `--text`: counts its words, and keeps a sample of its paragraphs."""

import dataclasses
import hashlib
import heapq
import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from parser.base.errors import ArcbeamError, BadSentences, plural
from parser.base.pauses import without_pauses
from parser.corpus.nfc import nfc
from parser.corpus.sentence import Sentence
from parser.formats.documents.raw_document import RawDocument
from parser.formats.readers import Reading, open_input, read_input
from parser.formats.source import Source
from parser.text.word_list import WordCounts
from parser.training.data.prose import ENDS_IN_STOP

logger = logging.getLogger(__name__)

SAMPLE_CHARS = 12_000_000
MAX_PARAGRAPH_CHARS = 20_000
LINES_TO_JUDGE = 500


@dataclasses.dataclass
class PlainText:
    counts: WordCounts
    sample: list[str]  # in a random order that depends only on the text
    provenance: dict[str, Any]


def read_plain_text(
    sources: Sequence[Source], bad: BadSentences, sample_chars: int = SAMPLE_CHARS
) -> PlainText:
    counts, digest, total = WordCounts(), hashlib.sha256(), 0
    sample: list[tuple[bytes, str]] = []
    size = 0
    for paragraph in paragraphs_in(sources, bad):
        data = paragraph.encode(errors="replace")
        digest.update(data + b"\n")
        counts.add(paragraph)
        heapq.heappush(sample, (hashlib.blake2b(data, digest_size=8).digest(), paragraph))
        size, total = size + len(paragraph), total + len(paragraph)
        while size > sample_chars and len(sample) > 1:
            size -= len(heapq.heappop(sample)[1])
    bad.report()
    if not counts.all:
        raise ArcbeamError(f"{', '.join(source.name for source in sources)}: holds no words")
    logger.info("read %s of text", plural(counts.all.total(), "word"))
    provenance = {
        "files": [Path(source.name).name for source in sources],
        "characters": total,
        "sha256": digest.hexdigest(),
    }
    return PlainText(counts, [paragraph for _, paragraph in sorted(set(sample))[::-1]], provenance)


def paragraphs_in(sources: Sequence[Source], bad: BadSentences) -> Iterator[str]:
    """Yields each paragraph as one line. Of parsed input, a sentence is a paragraph."""
    for source in sources:
        for item in read_input(open_input(source), Reading(bad)):
            if isinstance(item, RawDocument):
                blocks = without_pauses(item.open())
                lines = (line.strip() for b in blocks for line in nfc(b.text)[:-1].split("\n"))
                yield from itertools.chain.from_iterable(map(_in_parts, _paragraphs(lines)))
            elif isinstance(item, Sentence):
                yield nfc(item.text)


def _paragraphs(lines: Iterator[str]) -> Iterable[str]:
    """A line is a paragraph, unless blank lines divide the text and most lines run on."""
    first = list(itertools.islice(lines, LINES_TO_JUDGE))
    inner = [line for line, following in itertools.pairwise(first) if line and following]
    num_running_on = sum(not ENDS_IN_STOP.search(line[-4:]) for line in inner)
    lines = itertools.chain(first, lines)
    if "" in first and 2 * num_running_on > len(inner):
        return (" ".join(group) for is_text, group in itertools.groupby(lines, bool) if is_text)
    return filter(None, lines)


def _in_parts(paragraph: str) -> Iterator[str]:
    """Cuts a whole book on one line, after a full stop where there is one."""
    start = 0
    while len(paragraph) - start > MAX_PARAGRAPH_CHARS:
        limit = start + MAX_PARAGRAPH_CHARS
        end = paragraph.rfind(". ", start + 1, limit) + 1 or limit
        yield paragraph[start:end].strip()
        start = end
    yield paragraph[start:].strip()

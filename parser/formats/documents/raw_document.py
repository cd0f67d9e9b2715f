"""A text that a reader has found, and that is yet to be tokenised."""

import dataclasses
import itertools
from collections.abc import Callable

from parser.base.pauses import PAUSE
from parser.corpus.document import Document
from parser.corpus.sentence import EMPTY_DOCUMENT_WORDS
from parser.formats.blocks import Block, Blocks

TYPICAL_WORD_CHARS = 5


@dataclasses.dataclass(slots=True)
class RawDocument:
    document: Document
    source: str
    line: int = 1
    is_numbered: bool = True  # false for a text file that was named itself; see `identify`
    number: int = 0  # the run sets it
    stream: Blocks | None = None  # in place of `document.text`, for a text of any length
    strip_markup: Callable[[str], str] | None = None
    has_file_lines: bool = False  # if not, a fault anywhere in the text is reported at `line`
    is_typed: bool = False

    def bulk(self) -> int:
        """Estimates its words."""
        return max(len(self.document.text) // TYPICAL_WORD_CHARS, EMPTY_DOCUMENT_WORDS // 2)

    @property
    def stands_alone(self) -> bool:
        """Whether another process can tokenise it."""
        return self.is_numbered and self.stream is None

    def open(self) -> Blocks:
        """Returns the text in cleaned blocks. From now on `document.text` has no markup."""
        if self.strip_markup:
            self.document.text, self.strip_markup = self.strip_markup(self.document.text), None
        return self.stream or iter([Block(self.line, self.document.text).cleaned()])


def whole_text(blocks: Blocks, limit: float) -> tuple[str | None, Blocks]:
    """Returns the text as `open` reads it, or None past the limit, and the blocks again."""
    head, size = list[Block](), 0
    for block in blocks:
        if block is not PAUSE:
            head.append(block)
            if (size := size + len(block.text)) > limit:
                return None, itertools.chain(head, blocks)
    return "".join(block.with_line_feeds().text for block in head), iter(head)

"""A document while it is being segmented: the text in hand, and how far it has come."""

from parser.corpus.document import Place, opening_comments
from parser.corpus.sentence import Sentence
from parser.formats.documents.raw_document import RawDocument
from parser.text.normalizer import Normalizer


class OpenDocument:
    def __init__(self, raw: RawDocument) -> None:
        self.raw, self.normalizer = raw, Normalizer()
        self.text = ""  # normalised, and not yet given out as sentences
        self.origin = 0  # where `text` begins in the normalised document
        self.context = 0  # atoms at the front of `text` that were given out already
        self.starts_paragraph = True
        self.num_paragraphs = self.num_sentences = self.num_cuts = 0
        self._line, self._counted = raw.line, 0  # the line of this offset in `text`

    def line_at(self, offset: int) -> int:
        if self.raw.has_file_lines:
            count, start = self.text.count, self._counted
            self._line += count("\n", start, offset) - count("\n", offset, start)
            self._counted = offset
        return self._line

    def advance(self, characters: int, context: int) -> None:
        self.line_at(characters)
        self.origin += characters
        self.text, self.context, self._counted = self.text[characters:], context, 0
        self.normalizer.forget_before(self.origin)

    def admit(self, sentence: Sentence, *, is_last: bool) -> None:
        """Gives the next sentence its place, and any `# newdoc` and `# newpar`."""
        raw = self.raw
        if not self.num_sentences:
            sentence.comments += opening_comments(raw.document)
        if not self.num_sentences or self.starts_paragraph:
            sentence.comments.append("# newpar")
            self.num_paragraphs += 1
        self.num_sentences += 1
        sentence.place = Place(
            raw.document, self.num_paragraphs, self.num_sentences, raw.number, is_last
        )

    def wordless_end(self) -> Sentence:
        """Returns what stands for the last sentence of a document that has none."""
        sentence, raw = Sentence.unannotated([]), self.raw
        sentence.source, sentence.line = raw.source, raw.line
        sentence.place = Place(
            raw.document, self.num_paragraphs, self.num_sentences, raw.number, True
        )
        return sentence

"""UDPipe's comments, its record of white space, and its output formats."""

from collections.abc import Callable, Container, Iterator, Sequence

from parser.corpus.escapes import escape, unescape
from parser.corpus.offsets import describe_span
from parser.corpus.sentence import EMPTY, NO_SPACE_AFTER, Sentence, opens
from parser.corpus.spacing import describe_gap, paragraphs

NO_BREAK_SPACE = "\xa0"
# How many blank lines open a paragraph, in each format that has no comments.
BLANK_LINES = {"tokens": 1, "vertical": 2}


def as_udpipe_reads(
    sentences: Sequence[Sentence], data: str, input_format: str, options: Container[str]
) -> None:
    """Changes the sentences in place. CoNLL-U stays as it came."""
    if input_format == "conllu":
        return
    if input_format == "text":
        _record_spaces(sentences, data, options)
    blank = BLANK_LINES.get(input_format, 0)
    lines = data.replace("\r\n", "\n").replace("\r", "\n").split("\n") if blank else []
    for number, sentence in enumerate(sentences, 1):
        starts_paragraph = number == 1 or opens(sentence, "newpar")
        if blank:
            before = lines[sentence.line - 1 - blank : sentence.line - 1]
            starts_paragraph |= not "".join(before).strip()
            sentence.forms = [form.replace(NO_BREAK_SPACE, " ") for form in sentence.forms]
        sentence.comments = comments(sentence, number, starts_paragraph)


def comments(sentence: Sentence, number: int, starts_paragraph: bool) -> list[str]:
    """They count the request's own sentences, whatever else was in its batch."""
    opening = ["# newdoc"] * (number == 1) + ["# newpar"] * starts_paragraph
    return [*opening, f"# sent_id = {number}", f"# text = {sentence.spell()}"]


def _record_spaces(sentences: Sequence[Sentence], data: str, options: Container[str]) -> None:
    """Writes MISC from the text itself, whose line ends our own reader would translate."""
    is_exact, has_ranges = "normalized_spaces" not in options, "ranges" in options
    following = [*(sentence.starts[0] for sentence in sentences[1:]), len(data)]
    for sentence, limit in zip(sentences, following):
        starts, tokens = [*sentence.starts, limit], []
        for token in sentence.tokens():
            start, end = starts[token.first - 1], sentence.ends[token.last - 1]
            gap = data[end : starts[token.last]]
            parts = [describe_gap(gap if is_exact else gap and " ")]
            if is_exact and token.first == 1 and start and sentence is sentences[0]:
                parts.append(f"SpacesBefore={escape(data[:start])}")
            if is_exact and data[start:end] != token.form:
                parts.append(f"SpacesInToken={escape(data[start:end])}")
            if has_ranges:
                parts.append(describe_span(start, end))
            misc = "|".join(filter(None, parts)) or EMPTY
            if token.first == token.last:
                sentence.misc[token.first - 1] = misc
            else:
                tokens.append(token._replace(misc=misc))
        sentence.multiword_tokens = tokens


def _conllu(sentences: Sequence[Sentence], options: Container[str]) -> Iterator[str]:
    return map(Sentence.to_conllu, sentences)


def _horizontal(sentences: Sequence[Sentence], options: Container[str]) -> Iterator[str]:
    def line(sentence: Sentence) -> str:
        return " ".join(form.replace(" ", NO_BREAK_SPACE) for form in sentence.forms) + "\n"

    return _in_paragraphs(sentences, line, "paragraphs" in options)


def _vertical(sentences: Sequence[Sentence], options: Container[str]) -> Iterator[str]:
    return _in_paragraphs(sentences, lambda s: "\n".join([*s.forms, "\n"]), "paragraphs" in options)


def _plaintext(sentences: Sequence[Sentence], options: Container[str]) -> Iterator[str]:
    if "normalized_spaces" in options:
        return _in_paragraphs(sentences, lambda sentence: f"{sentence.spell()}\n", True)
    return (_as_written(token.form, token.misc) for s in sentences for token in s.tokens())


def _as_written(form: str, misc: str) -> str:
    attributes = misc.split("|")
    values = {name: unescape(value) for name, _, value in (a.partition("=") for a in attributes)}
    after = values.get("SpacesAfter", "" if NO_SPACE_AFTER in attributes else " ")
    return values.get("SpacesBefore", "") + values.get("SpacesInToken", form) + after


def _in_paragraphs(
    sentences: Sequence[Sentence], write: Callable[[Sentence], str], is_divided: bool
) -> Iterator[str]:
    for number, paragraph in enumerate(paragraphs(sentences)):
        yield "\n" * bool(number and is_divided) + "".join(map(write, paragraph))


OUTPUTS: dict[str, Callable[..., Iterator[str]]] = {
    "conllu": _conllu,
    "horizontal": _horizontal,
    "vertical": _vertical,
    "plaintext": _plaintext,
}

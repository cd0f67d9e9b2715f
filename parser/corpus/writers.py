"""Writes sentences as CoNLL-U or JSON Lines."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from parser.corpus.columns import from_usual
from parser.corpus.conll import NUMBERS
from parser.corpus.sentence import COLUMNS, EMPTY, Sentence, Token, comment_key

HEAD_TEXT: dict[int | None, str] = {None: EMPTY, **dict(enumerate(NUMBERS))}


def format_conllu(sentence: Sentence) -> str:
    rows = zip(
        NUMBERS[1 : len(sentence) + 1],
        *(sentence.forms, sentence.lemmas, sentence.upos, sentence.xpos, sentence.feats),
        *(map(HEAD_TEXT.__getitem__, sentence.heads), sentence.deprels),
        *(sentence.deps, sentence.misc),
    )
    lines = list(map("\t".join, rows))
    if sentence.multiword_tokens or sentence.empty_nodes:
        # The sort is stable, so an empty node precedes the multiword token at the same place.
        extras = [(node.after, node.line) for node in sentence.empty_nodes]
        extras += [(token.first - 1, _range_line(token)) for token in sentence.multiword_tokens]
        extras.sort(key=lambda extra: extra[0])
        for place, line in reversed(extras):
            lines.insert(place, line)
    if sentence.columns != COLUMNS:
        lines = [from_usual(line, sentence.columns, sentence.other_cells) for line in lines]
    return "\n".join([*sentence.comments, *lines, "\n"])


def _range_line(token: Token) -> str:
    return (
        f"{token.first}-{token.last}\t{token.form}\t_\t_\t_\t{token.feats}\t_\t_\t_\t{token.misc}"
    )


def format_jsonl(sentence: Sentence) -> str:
    """One line of JSON. A column without a value is null; a FORM or LEMMA `_` may be a word."""

    def record(row: Any) -> dict[str, Any]:
        is_underscore = row.form == EMPTY
        return {
            key: None
            if value == EMPTY and not (is_underscore and key in ("form", "lemma"))
            else value
            for key, value in row._asdict().items()
        }

    document: dict[str, Any] = {
        "sent_id": sentence.comment("sent_id"),
        "text": sentence.text,
        "comments": sentence.comments,
        "words": [record(word) for word in sentence],
        "multiword_tokens": [record(token) for token in sentence.multiword_tokens],
        "empty_nodes": [node.line for node in sentence.empty_nodes],
    }
    if any(sentence.other_cells.values()):
        document["other_cells"] = sentence.other_cells
    # Some readers of JSON Lines take these three for line breaks.
    line_breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return json.dumps(document, ensure_ascii=False).translate(line_breaks) + "\n"


FORMATTERS: dict[str, Callable[[Sentence], str]] = {"conllu": format_conllu, "jsonl": format_jsonl}


def identify(sentences: Iterable[Sentence], first_id: int = 1) -> Iterator[Sentence]:
    """Gives `# sent_id` and `# text` to the sentences that lack them."""
    for number, sentence in enumerate(sentences, first_id):
        if (own := sentence.comment("sent_id")) is None:
            sentence.comments.append(f"# sent_id = {number}")
        elif not own:
            keys = list(map(comment_key, sentence.comments))
            sentence.comments[keys.index("sent_id")] = f"# sent_id = {number}"
        if sentence.comment("text") is None:
            sentence.comments.append(f"# text = {sentence.spell()}")
        yield sentence

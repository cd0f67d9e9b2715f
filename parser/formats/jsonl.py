"""Writes sentences as JSON Lines."""

import json
from typing import Any

from parser.corpus.document import as_json
from parser.corpus.sentence import EMPTY, Sentence


def format_jsonl(sentence: Sentence) -> str:
    """Returns one line of JSON.

    A column without a value is null; a FORM or LEMMA `_` may be a word.
    """

    def record(row: Any) -> dict[str, Any]:
        is_underscore = row.form == EMPTY
        return {
            key: None
            if value == EMPTY and not (is_underscore and key in ("form", "lemma"))
            else value
            for key, value in row._asdict().items()
        }

    fields: dict[str, Any] = {
        "sent_id": sentence.comment("sent_id"),
        "text": sentence.text,
        "comments": sentence.comments,
        "words": [record(word) for word in sentence],
        "multiword_tokens": [record(token) for token in sentence.multiword_tokens],
        "empty_nodes": [node.line for node in sentence.empty_nodes],
    }
    if (place := sentence.place) and (place.document.id is not None or place.document_number):
        fields["doc_id"] = as_json(place.document.id)
        if place.document_number:
            fields |= {"metadata": as_json(place.document.metadata), "ends_doc": place.is_last}
    if any(sentence.other_cells.values()):
        fields["other_cells"] = sentence.other_cells
    # Some readers of JSON Lines take these three for line breaks.
    line_breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return json.dumps(fields, ensure_ascii=False).translate(line_breaks) + "\n"

"""Reads documents without a model."""

from parser.base.errors import BadSentences
from parser.base.pauses import without_pauses
from parser.formats.documents.rows import Wanted
from parser.formats.readers import Reading, open_input, open_sources, read_input


def documents_in(path, input_format="auto", *, text=None, id=None, bad=None):
    reading, found = Reading(bad or BadSentences(), Wanted(text, id)), []
    for source in open_sources(path, "utf-8", input_format):
        for raw in without_pauses(read_input(open_input(source, input_format), reading)):
            raw.open()
            found.append((raw.document.id, raw.document.text, raw.document.metadata))
    return found

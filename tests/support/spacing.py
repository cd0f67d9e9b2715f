"""Reads back the spacing that MISC records, as docs/formats.md describes it."""

import re

UNESCAPES = {r"\s": " ", r"\t": "\t", r"\r": "\r", r"\n": "\n", r"\p": "|", "\\\\": "\\"}
ESCAPED = re.compile(r"\\u[0-9A-Fa-f]{4}|\\[strnp\\]")


def unescape(text):
    return ESCAPED.sub(lambda m: UNESCAPES.get(m[0]) or chr(int(m[0][2:], 16)), text)


def rebuild_text(sentences):
    pieces = []
    for sentence in sentences:
        for token in sentence.tokens():
            misc = dict(item.partition("=")[::2] for item in token.misc.split("|"))
            gap = misc.get("SpacesAfter", "" if misc.get("SpaceAfter") == "No" else " ")
            form = unescape(misc["SpacesInToken"]) if "SpacesInToken" in misc else token.form
            pieces += [unescape(misc.get("SpacesBefore", "")), form, unescape(gap)]
    return "".join(pieces)

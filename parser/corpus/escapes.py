"""The backslash escapes of MISC values and of a document's comments."""

import re

SHORT_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": "\\\\"}
UNESCAPED = {escaped: character for character, escaped in SHORT_ESCAPES.items()}
ESCAPED = re.compile(r"\\[strnp\\]|\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4}")
UNSAFE_IN_MISC = re.compile(r"[\s|\\]")
# What would end a comment's line, be stripped from its value, or pass for a fault of encoding.
UNSAFE_IN_COMMENT = re.compile(r"[\\\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffd]|\A\s|\s\Z")


def escape(text: str, unsafe: re.Pattern[str] = UNSAFE_IN_MISC) -> str:
    return unsafe.sub(lambda m: SHORT_ESCAPES.get(m[0]) or f"\\u{ord(m[0]):04X}", text)


def unescape(text: str) -> str:
    return ESCAPED.sub(lambda m: UNESCAPED.get(m[0]) or chr(int(m[0][2:], 16)), text)

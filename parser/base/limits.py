"""Bounds on the input. They keep memory finite and lie far above real use."""

MAX_LINE_CHARS = 10_000_000
MAX_DOCUMENT_CHARS = 10_000_000  # of one that is read whole: a table's row, or a page
MAX_WORD_CHARS = 1_000_000
MAX_BLANK_CHARS = 1_000_000  # of blank lines in a row
MAX_SENTENCE_WORDS = 10_000
# Comments, multiword tokens and empty nodes take lines too.
MAX_SENTENCE_LINES = 5 * MAX_SENTENCE_WORDS
# Features read no more of a word than this, and a longer word is not cached.
MAX_FEATURE_CHARS = 64

WORD_TOO_LONG = f"a word is longer than the limit of {MAX_WORD_CHARS:,} characters"


def sentence_too_long(limit: int = MAX_SENTENCE_WORDS) -> str:
    return f"the sentence is longer than the limit of {limit:,} words"

"""Reads the sentences that a Python caller passes: lists of words, `Sentence`s or `TokenList`s."""

from collections.abc import Iterator, Mapping, Set
from typing import Any

from parser.base.arguments import describe, is_list_like
from parser.base.errors import ArcbeamError, BadSentences, InputError, quote
from parser.corpus.sentence import Sentence
from parser.formats import tokenized

NAME = "<sentences>"
ADVICE = "pass [[word, ...], ...] for words, one string for raw text, or many to parse_texts"


def read_objects(data: Any, bad: BadSentences) -> Iterator[Sentence]:
    """Yields new sentences. A missing item can be skipped, but data of the wrong type cannot."""
    if isinstance(data, Sentence) or is_tokenlist(data):
        data = [data]
    if not is_list_like(data) or getattr(data, "ndim", 1) != 1:
        raise ArcbeamError(f"{describe(data)} is no list of sentences; {ADVICE}")
    for number, item in enumerate(data, 1):
        try:
            yield _sentence(item, number)
        except InputError as error:
            bad.handle(error)


def as_sentence(item: Any) -> Sentence:
    """Accepts only a `Sentence` or a `TokenList`, for input that must be annotated."""
    if is_tokenlist(item):
        return Sentence.from_tokenlist(item)
    if not isinstance(item, Sentence):
        advice = "pass a path, or a list of Sentences or TokenLists"
        raise ArcbeamError(f"{describe(item)} is no sentence; {advice}")
    return item


def is_tokenlist(item: Any) -> bool:
    return isinstance(item, list) and hasattr(item, "metadata")


def _sentence(item: Any, number: int) -> Sentence:
    def fault(cause: str) -> InputError:
        return InputError(NAME, number, f"sentence {number} {cause}")

    if item is None or isinstance(item, float):  # a table's missing value
        raise fault(f"is {item}; {ADVICE}")
    if not is_list_like(item) or isinstance(item, Set):
        kind = f"the string {quote(item)}" if isinstance(item, str) else describe(item)
        raise ArcbeamError(f"sentence {number} is {kind}; {ADVICE}")
    words = item.forms if isinstance(item, Sentence) else list(item)
    if not words:
        raise fault("has no word")
    if isinstance(item, Sentence):
        if not item.is_rectangular():
            raise fault("has columns of different lengths; give each a value for every word")
        return item.copy()
    if is_tokenlist(item):
        return Sentence.from_tokenlist(item)
    if isinstance(words[0], Mapping) or is_list_like(words[0]):
        raise ArcbeamError(f"a word of sentence {number} is {describe(words[0])}; {ADVICE}")
    forms = tokenized.split_tokens(" ".join(words)) if set(map(type, words)) == {str} else []
    if forms != words:
        if not all(isinstance(word, str) and word.strip() for word in words):
            raise fault("has a word that is blank or not a string")
        forms = [" ".join(tokenized.split_tokens(word)) for word in words]
    if len(forms) == 1 and _is_text(forms[0]):
        cause = f"sentence {number} has the text {quote(forms[0])} as its only word"
        raise ArcbeamError(f"{cause}; {ADVICE}, or Sentence.from_words if that is meant")
    return tokenized.sentence_of_words(forms, NAME, number)


def _is_text(word: str) -> bool:
    """Tells a whole text from a word with a space in it, such as `New York`."""
    return word.count(" ") > 2 or (" " in word and word.endswith((".", "!", "?")))

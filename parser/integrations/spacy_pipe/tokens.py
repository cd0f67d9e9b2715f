"""Divides a `Doc` into arcbeam's sentences and words, and notes the token of each word."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from spacy.attrs import DEP, ENT_IOB, LEMMA, ORTH, POS, SENT_START, SPACY, TAG
from spacy.tokens import Doc, Token

from parser.corpus.nfc import nfc
from parser.corpus.sentence import Sentence, column
from parser.pipeline.model import Model

WORDS = "words"  # the extension that holds the words of a multiword token
ANNOTATIONS = [DEP, ENT_IOB, LEMMA, POS, TAG]


class Divided(NamedTuple):
    """White space has tokens but no words, and a multiword token has several."""

    doc: Doc
    sentences: list[Sentence]
    owners: list[int]  # for each word, the index of its token


class _Given(NamedTuple):
    """A `Doc` as it came. Reading it token by token would take several times as long."""

    doc: Doc
    pieces: list[str]
    text: str
    is_annotated: bool

    @classmethod
    def of(cls, doc: Doc) -> "_Given":
        table = doc.to_array([ORTH, SPACY, SENT_START, *ANNOTATIONS])
        table[:1, 2] = 0  # the first token always starts a sentence
        forms, spaces = table[:, :2].T.tolist()
        pieces = list(map(doc.vocab.strings.__getitem__, forms))
        return cls(doc, pieces, _joined(pieces, spaces), bool(np.count_nonzero(table[:, 2:])))

    def depends_on_tokens(self) -> bool:
        """Says whether the caller chose the tokens, or an earlier component has annotated them."""
        doc = self.doc
        has_extensions = any(isinstance(k, tuple) and k[-2:-1] != (None,) for k in doc.user_data)
        has_others = doc.has_unknown_spaces or doc.spans or doc.tensor.size or has_extensions
        return bool(has_others or self.is_annotated)


def divide(model: Model, docs: Sequence[Doc], tokenize: bool | None) -> list[Divided]:
    """Kept tokens need the model's tokenizer too, which finds sentences and multiword tokens."""
    if model.engine.components.tokenizer is None and not tokenize:
        return [_with_given_tokens(doc, []) for doc in docs]
    given = list(map(_Given.of, docs))
    found: list[list[Sentence]] = [[] for _ in docs]
    for number, sentence in model.start_run(until="tokenize").segment([own.text for own in given]):
        found[number].append(sentence)
    return [
        _with_own_tokens(own, sentences)
        if tokenize or (tokenize is None and not own.depends_on_tokens())
        else _with_given_tokens(own.doc, sentences)
        for own, sentences in zip(given, found)
    ]


def as_parsed(doc: Doc) -> Divided:
    def words(token: Token) -> list[str]:
        return [word["form"] for word in token._.get(WORDS) or ()] or _one_word(token)

    return _grouped(doc, {sentence.start for sentence in doc.sents}, map(words, doc))


def _joined(pieces: list[str], spaces: Sequence[int]) -> str:
    parts = [""] * (2 * len(pieces))
    parts[::2], parts[1::2] = pieces, map(("", " ").__getitem__, spaces)
    return "".join(parts)


def _with_own_tokens(given: _Given, sentences: list[Sentence]) -> Divided:
    old, pieces = given.doc, column(sentences, "forms")
    owners = list(range(len(pieces)))
    if pieces == given.pieces:
        return Divided(old, sentences, owners)
    starts, ends = column(sentences, "starts"), column(sentences, "ends")
    spaces = list(map(operator.ne, ends, [*starts[1:], len(given.text)]))
    if _joined(pieces, spaces) != given.text:
        pieces, spaces, owners = _cut(given.text, starts, ends)
    doc = Doc(old.vocab, pieces, spaces, user_data=old.user_data)
    for name in ("cats", "user_hooks", "user_token_hooks", "user_span_hooks", "_context"):
        setattr(doc, name, getattr(old, name))
    return Divided(doc, sentences, owners)


def _cut(text: str, starts: list[int], ends: list[int]) -> tuple[list[str], list[bool], list[int]]:
    """As in spaCy, one space belongs to the token before it, and any more are a token."""
    pieces, spaces, owners, done = list[str](), list[bool](), [], 0
    for start, end in zip([*starts, len(text)], [*ends, len(text)]):
        if pieces and done < start and text[done] == " ":
            spaces[-1], done = True, done + 1
        # The words of a multiword token may all have its span, and only the first makes a token.
        for stop in (stop for stop in (start, end) if stop > done):
            pieces.append(text[done:stop])
            spaces.append(False)
            done = stop
        owners.append(len(pieces) - 1)
    return pieces, spaces, owners[:-1]


def _with_given_tokens(doc: Doc, own: list[Sentence]) -> Divided:
    """The document's sentences stand, if it has any."""
    expansions = {
        (s.starts[first - 1], s.ends[last - 1]): s.forms[first - 1 : last]
        for s in own
        for first, last, *_ in s.multiword_tokens
    }
    if doc.has_annotation("SENT_START"):
        firsts = {token.i for token in doc if token.is_sent_start}
    else:
        starts = {sentence.starts[0] for sentence in own}
        firsts = {token.i for token in doc if token.idx in starts}
    words = (expansions.get((t.idx, t.idx + len(t))) or _one_word(t) for t in doc)
    return _grouped(doc, firsts, words)


def _one_word(token: Token) -> list[str]:
    return [form] if (form := " ".join(nfc(token.text).split())) else []


def _grouped(doc: Doc, firsts: set[int], words: Iterable[list[str]]) -> Divided:
    """`firsts` are the tokens that open a sentence, and `words` has a list for each token."""
    groups, owners = [list[str]()], list[int]()
    for number, own in enumerate(words):
        if number in firsts:
            groups.append([])
        groups[-1] += own
        owners += itertools.repeat(number, len(own))
    return Divided(doc, [Sentence.unannotated(forms) for forms in groups if forms], owners)

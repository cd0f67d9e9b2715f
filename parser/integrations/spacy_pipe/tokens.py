"""Divides a `Doc` into arcbeam's sentences and words, and notes the token of each word."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spacy.attrs import DEP, ENT_IOB, LEMMA, ORTH, POS, SENT_START, SPACY, TAG
from spacy.tokens import Doc, Token

from parser.corpus.nfc import nfc
from parser.corpus.sentence import Sentence, column
from parser.pipeline.model import Model

WORDS = "words"  # the extension that holds the words of a multiword token
ANNOTATIONS = [DEP, ENT_IOB, LEMMA, POS, SENT_START, TAG]


class Divided(NamedTuple):
    """White space has tokens but no words, and a multiword token has several."""

    doc: Doc
    sentences: list[Sentence]
    owners: list[int]  # for each word, the index of its token


def divide(model: Model, docs: Sequence[Doc], tokenize: bool | None) -> list[Divided]:
    """Kept tokens need the model's tokenizer too, which finds sentences and multiword tokens."""
    texts = list(map(_text, docs))
    if model.engine.components.tokenizer is None and not tokenize:
        return [_with_given_tokens(doc, []) for doc in docs]
    found: list[list[Sentence]] = [[] for _ in docs]
    for number, sentence in model.start_run(until="tokenize").segment(texts):
        found[number].append(sentence)
    return [
        _with_own_tokens(doc, text, sentences)
        if tokenize or (tokenize is None and not _depends_on_tokens(doc))
        else _with_given_tokens(doc, sentences)
        for doc, text, sentences in zip(docs, texts, found)
    ]


def as_parsed(doc: Doc) -> Divided:
    def words(token: Token) -> list[str]:
        return [word["form"] for word in token._.get(WORDS) or ()] or _one_word(token)

    return _grouped(doc, {sentence.start for sentence in doc.sents}, map(words, doc))


def _text(doc: Doc) -> str:
    """`doc.text` makes an object for each token, which takes several times as long."""
    forms, spaces = doc.to_array([ORTH, SPACY]).T.tolist()
    return _joined(list(map(doc.vocab.strings.__getitem__, forms)), spaces)


def _joined(pieces: list[str], spaces: list[bool]) -> str:
    return "".join(map(operator.add, pieces, map(("", " ").__getitem__, spaces)))


def _depends_on_tokens(doc: Doc) -> bool:
    """Says whether the caller chose the tokens, or an earlier component has annotated them."""
    annotations = doc.to_array(ANNOTATIONS)
    annotations[:1, ANNOTATIONS.index(SENT_START)] = 0
    has_extensions = any(isinstance(key, tuple) and key[-2:-1] != (None,) for key in doc.user_data)
    has_others = doc.has_unknown_spaces or doc.spans or doc.tensor.size or has_extensions
    return bool(has_others or annotations.any())


def _with_own_tokens(old: Doc, text: str, sentences: list[Sentence]) -> Divided:
    pieces, starts, ends = (column(sentences, name) for name in ("forms", "starts", "ends"))
    spaces = list(map(operator.ne, ends, [*starts[1:], len(text)]))
    owners = list(range(len(pieces)))
    if _joined(pieces, spaces) != text:
        pieces, spaces, owners = _cut(text, starts, ends)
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

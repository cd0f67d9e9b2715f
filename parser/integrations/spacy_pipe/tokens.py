"""Divides a `Doc` into arcbeam's sentences and words, and notes the token of each word."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spacy.attrs import DEP, ENT_IOB, LEMMA, POS, SENT_START, TAG
from spacy.tokens import Doc, Token

from parser.corpus.nfc import nfc
from parser.corpus.sentence import Sentence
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
    texts = [doc.text for doc in docs]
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


def _depends_on_tokens(doc: Doc) -> bool:
    """Says whether the caller chose the tokens, or an earlier component has annotated them."""
    annotations = doc.to_array(ANNOTATIONS)
    annotations[:1, ANNOTATIONS.index(SENT_START)] = 0
    has_extensions = any(isinstance(key, tuple) and key[-2:-1] != (None,) for key in doc.user_data)
    has_others = doc.has_unknown_spaces or doc.spans or doc.tensor.size or has_extensions
    return bool(has_others or annotations.any())


def _with_own_tokens(old: Doc, text: str, sentences: list[Sentence]) -> Divided:
    """As in spaCy, one space belongs to the token before it, and any more are a token."""
    pieces, spaces, owners, done, last_start = list[str](), list[bool](), [], 0, -1

    def add_gap(gap: str) -> None:
        if pieces and gap[0] == " ":
            spaces[-1], gap = True, gap[1:]
        if gap:
            pieces.append(gap)
            spaces.append(False)

    for sentence in sentences:
        for start, end in zip(sentence.starts, sentence.ends):
            if start != last_start:
                if start > done:
                    add_gap(text[done:start])
                pieces.append(text[start:end])
                spaces.append(False)
                done, last_start = end, start
            owners.append(len(pieces) - 1)
    if done < len(text):
        add_gap(text[done:])
    doc = Doc(old.vocab, pieces, spaces, user_data=old.user_data)
    for name in ("cats", "user_hooks", "user_token_hooks", "user_span_hooks", "_context"):
        setattr(doc, name, getattr(old, name))
    return Divided(doc, sentences, owners)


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

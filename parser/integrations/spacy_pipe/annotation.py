"""Writes a parse into a `Doc`, in spaCy's conventions, and reads noun chunks from it."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import Any

import numpy as np
from spacy.attrs import DEP, HEAD, LEMMA, MORPH, POS, TAG
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc, Span

from parser.corpus import phrases
from parser.corpus.sentence import CONFIDENCE, EMPTY, Sentence, column
from parser.corpus.trees import ROOT, tree_heads
from parser.features.batching import offsets_of, slices_of
from parser.integrations.spacy_pipe.tokens import WORDS, Divided

CONFIDENCES = ("confidence", "head_confidence")
ROOT_LABEL, SPACE_LABEL, SPACE_UPOS, SPACE_XPOS = "ROOT", "dep", "SPACE", "_SP"

ATTRIBUTES = [LEMMA, POS, TAG, MORPH, DEP, HEAD]

Columns = list[list[Any]]  # of the ATTRIBUTES, as strings; a head is the index of its token


def key_of(extension: str, offset: int) -> tuple:
    """Returns where `Doc.user_data` keeps an extension of the token that starts at `offset`."""
    return "._.", extension, offset, None


def annotate(documents: Sequence[Divided]) -> list[Doc]:
    """The documents share a vocabulary, in which each distinct value is looked up once."""
    vocab, found = documents[0].doc.vocab, list(map(_by_token, documents))
    *columns, heads = (list(chain.from_iterable(own)) for own in zip(*(own for own, _ in found)))
    add = vocab.strings.add
    numberings = add, lambda tag: UNIVERSAL_TAGS.get(tag, 0), add, vocab.morphology.add, add
    table = np.empty((len(ATTRIBUTES), len(heads)), np.uint64)
    for row, values, number_of in zip(table, columns, numberings):
        numbers = {value: number_of(value) for value in set(values)}
        row[:] = np.fromiter(map(numbers.__getitem__, values), np.uint64, len(values))
    lengths = np.array([len(own.doc) for own in documents])
    places = np.arange(len(heads)) - offsets_of(lengths).repeat(lengths)
    table[-1] = (np.array(heads, np.int64) - places).view(np.uint64)
    for divided, (_, chosen), part in zip(documents, found, slices_of(lengths.tolist())):
        _fill(divided, table[:, part].T, has_other_tokens=chosen is not None)
    return [own.doc for own in documents]


def _fill(divided: Divided, values: np.ndarray, *, has_other_tokens: bool) -> None:
    doc, sentences, _ = divided
    doc.from_array(ATTRIBUTES, values)
    doc.noun_chunks_iterator = noun_chunks
    for token in doc if doc.user_data else ():
        for name in (*CONFIDENCES, WORDS):  # of an earlier parse
            doc.user_data.pop(key_of(name, token.idx), None)
    if has_other_tokens:
        _note_words(divided)
    if sentences and sentences[0].misc[0].startswith(CONFIDENCE):
        note_confidences(divided)


def note_confidences(divided: Divided) -> None:
    """White space gets None, as does a token whose arc is not that of the sentences."""
    doc, ((*_, labels, heads), chosen) = divided.doc, _by_token(divided)
    words = list(chain.from_iterable(divided.sentences))
    for token, label, head, number in zip(doc, labels, heads, chosen or range(len(doc))):
        is_same = number is not None and (token.head.i, token.dep_) == (head, label)
        for name in CONFIDENCES:
            value = getattr(words[number], name) if number is not None and is_same else None
            doc.user_data[key_of(name, token.idx)] = value


def _by_token(divided: Divided) -> tuple[Columns, list[int | None] | None]:
    """Also returns the word that speaks for each token, unless words and tokens are the same."""
    doc, sentences, owners = divided
    lemmas, upos, xpos, feats, labels = (
        column(sentences, name) for name in ("lemmas", "upos", "xpos", "feats", "deprels")
    )
    heads = list[int]()  # counted through the document; a root is its own head
    for sentence in sentences:
        start = len(heads) - 1
        heads += [start + (head or word) for word, head in enumerate(tree_heads(sentence), 1)]
        word = 0
        for _ in range(sentence.heads.count(ROOT)):
            word = sentence.heads.index(ROOT, word) + 1
            labels[start + word] = ROOT_LABEL
    if EMPTY in xpos:
        xpos = ["" if tag == EMPTY else tag for tag in xpos]
    if owners == list(range(len(doc))):
        return [lemmas, upos, xpos, feats, labels, heads], None
    rows: list[Any] = [None] * len(doc)
    chosen: list[int | None] = [None] * len(doc)
    for token, group in groupby(range(len(owners)), owners.__getitem__):
        words = list(group)
        top = chosen[token] = (
            min(words, key=lambda word: _depth(heads, word)) if words[1:] else words[0]
        )
        lemma = " ".join(lemmas[word] for word in words)
        features = _merged([feats[word] for word in (*words, top)]) if words[1:] else feats[top]
        rows[token] = lemma, upos[top], xpos[top], features, labels[top], owners[heads[top]]
    before = owners[0] if owners else 0
    for place, row in enumerate(rows):
        if row:
            before = place
        else:
            label = ROOT_LABEL if before == place else SPACE_LABEL
            rows[place] = doc[place].text, SPACE_UPOS, SPACE_XPOS, EMPTY, label, before
    return list(map(list, zip(*rows))), chosen


def _depth(heads: list[int], word: int) -> int:
    """A token takes the arc of its highest word, so the tokens make a tree too."""
    depth = 0
    while heads[word] != word:
        word, depth = heads[word], depth + 1
    return depth


def _merged(feats: list[str]) -> str:
    """Where two words differ in a feature, the later one counts."""
    pairs = (pair for own in feats if own != EMPTY for pair in own.split("|"))
    return "|".join({pair.partition("=")[0]: pair for pair in pairs}.values()) or EMPTY


def _note_words(divided: Divided) -> None:
    doc, sentences, owners = divided
    for sentence, part in zip(sentences, slices_of(map(len, sentences))):
        own = owners[part]
        for token in {a for a, b in pairwise(own) if a == b}:
            words = [_described(sentence, n) for n, owner in enumerate(own) if owner == token]
            doc.user_data[key_of(WORDS, doc[token].idx)] = words


def _described(sentence: Sentence, index: int) -> dict[str, Any]:
    fields = sentence[index]._asdict()
    return {name: value for name, value in fields.items() if name not in ("deps", "misc")}


def noun_chunks(doclike: Doc | Span) -> Iterator[tuple[int, int, int]]:
    """Yields the phrases of `Sentence.noun_phrases`, as spaCy's `get_noun_chunks` does."""
    doc = doclike.doc
    heads = [ROOT if token.head.i == token.i else token.head.i + 1 for token in doc]
    labels, upos = [token.dep_ for token in doc], [token.pos_ for token in doc]
    own, label = doclike[:], doc.vocab.strings.add("NP")
    for words in phrases.noun_phrases(heads, labels, upos):
        if own.start < words.start and words.stop - 1 <= own.end:
            yield words.start - 1, words.stop - 1, label

"""`parse_texts` and `parse_documents`."""

import itertools
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import parser
from parser.pipeline import model
from parser.text import segmenter
from parser.text.multiword import Expander
from tests.pipeline.test_model import TEXTS, is_visible
from tests.support.helpers import SAMPLE, write

SENTENCES = [sentence.text for sentence in parser.read(SAMPLE)]


def without_ids(sentences):
    return [(list(s), s.multiword_tokens, s.comment("newpar"), s.word_offsets()) for s in sentences]


@settings(max_examples=200)
@given(st.lists(TEXTS | st.text() | st.none(), max_size=6), st.booleans())
@example(["\ufeffCafe\u0301\r\nisn't", "\u0301", "a\u200d", "\r", "\ufeff", "Zoe\u0308's"], False)
def test_any_strings_give_one_document_each_and_every_span_is_its_token(en, texts, per_line):
    options = {"until": "tokenize", "sentence_per_line": per_line}
    documents = list(en.parse_texts(texts, **options))
    assert [(d.id, d.text) for d in documents] == [(n, text or "") for n, text in enumerate(texts)]
    for document in documents:
        text, gaps, position = document.text, [], 0
        for sentence in document.sentences:
            for token in sentence.tokens():
                words = sentence[token.first - 1 : token.last]
                start, end = sentence.span(words)
                assert position <= start and nfc(text[start:end]) == token.form
                own = [nfc(text[slice(*sentence.span(word))]) for word in words]
                assert own in ([word.form for word in words], [token.form] * len(words))
                gaps, position = [*gaps, text[position:start]], end
        assert not is_visible("".join([*gaps, text[position:]]))
        alone = en.parse(text, input_format="text", **options)
        assert without_ids(document.sentences) == without_ids(alone)


def nfc(text):
    return unicodedata.normalize("NFC", text)


def test_a_word_of_a_multiword_token_gets_its_own_characters_if_it_has_any(en, monkeypatch):
    def slices(text):
        ((sentence,),) = (document.sentences for document in en.parse_texts([text]))
        return [(word.form, text[slice(*sentence.span(word))]) for word in sentence][1:3]

    assert slices("I DON’T know.") == [("DO", "DO"), ("N’T", "N’T")]
    tokenizer = en.engine.components.tokenizer
    expander = Expander(tokenizer.folding, {"don't": ["do", "not"]}, {}, {})
    monkeypatch.setattr(tokenizer, "expander", expander)
    assert slices("I don't know.") == [("do", "don't"), ("not", "don't")]


def test_documents_do_not_depend_on_where_windows_fall(en, monkeypatch):
    texts = ["", *SENTENCES[:3], " \n", "\n\n".join(SENTENCES).replace("e", "e\u0301"), "", "Bye"]

    def parsed():
        documents = en.parse_texts(texts, until="tokenize", offsets=True)
        return [(d, [(s.word_offsets(), s.place) for s in d.sentences]) for d in documents]

    whole = parsed()
    for size in (7, 100, 333):
        monkeypatch.setattr(segmenter, "WINDOW_CHARS", size)
        monkeypatch.setattr(model, "WINDOW_WORDS", size)
        assert parsed() == whole


def test_short_documents_share_each_call_of_the_engine(en, monkeypatch):
    calls = []

    def counted(name):
        method = getattr(en.engine, name)
        return lambda *arguments: calls.append(name) or method(*arguments)

    for name in (names := ["boundary_logits", "tag", "best_arcs"]):
        monkeypatch.setattr(en.engine, name, counted(name))
    assert len(list(en.parse_texts(SENTENCES))) == len(SENTENCES) and calls == names


@pytest.mark.parametrize("text", ["Dogs bark.", "", None])
def test_an_endless_iterable_is_streamed(en, text):
    documents = en.parse_texts(itertools.repeat(text), until="tokenize")
    assert [document.id for document in itertools.islice(documents, 3)] == [0, 1, 2]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_series_gives_its_labels_as_ids_and_may_have_gaps(en, dtype):
    texts = pd.Series(["Dogs bark. Cats sleep.", None, np.nan, "Go"], ["a", "b", "c", "a"], dtype)
    documents = list(en.parse_texts(texts))
    assert [(d.id, len(d.sentences)) for d in documents] == [("a", 2), ("b", 0), ("c", 0), ("a", 1)]
    assert parser.to_dataframe(documents).doc_id.tolist() == ["a"] * 7


def test_a_document_brings_its_id_and_metadata_and_is_left_unchanged(en):
    given = parser.Document("Dogs bark.", id="007", metadata={"rating": 5})
    (document,) = en.parse_texts([given], kbest=2)
    assert (document.id, document.metadata, given.sentences) == ("007", {"rating": 5}, [])
    assert [tree.rank for tree in document.sentences] == [1, 2]
    document.metadata["shop"] = "North"
    assert parser.to_dataframe(document).iloc[0, -2:].tolist() == [5, "North"]


def test_a_skipped_text_still_gets_its_document(en, monkeypatch):
    monkeypatch.setattr("parser.base.limits.MAX_WORD_CHARS", 9)
    texts = ["Hi", 5, "Fine.\n\nUnpronounceable", "Bye"]
    for wrong in (1, 2):
        with pytest.raises(parser.ArcbeamError, match="<texts>:2: "):
            list(en.parse_texts([texts[0], texts[wrong]]))
    assert [len(d.sentences) for d in en.parse_texts(texts, skip_invalid=True)] == [1, 0, 1, 1]


@pytest.mark.parametrize("texts", ["Hi.", None, {"a": "Hi."}, pd.DataFrame({"text": ["Hi."]})])
def test_what_is_no_list_of_texts_is_refused_at_once(en, texts):
    with pytest.raises(parser.ArcbeamError, match="no list of texts"):
        en.parse_texts(texts)


def test_files_become_whole_documents(en, tmp_path):
    paths = [
        write(tmp_path / "a.txt", "\ufeffIt rains.\r\nWe wait."),
        write(tmp_path / "empty.txt", ""),
        write(tmp_path / "b.conllu", "# newdoc id = x\n1\tGo" + "\t_" * 8),
    ]
    first, empty, tokenized = en.parse_documents(paths)
    assert (first.id, first.text) == ("a.txt", paths[0].read_text("utf-8-sig"))
    assert first.text[slice(*first.sentences[1].span(first.sentences[1].root))] == "wait"
    assert (empty.id, empty.sentences, tokenized.id) == ("empty.txt", [], "x")
    with pytest.raises(parser.ArcbeamError, match="no offsets"):
        tokenized.sentences[0].span(tokenized.sentences[0][0])

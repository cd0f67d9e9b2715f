import gc
import pickle
import shutil
import subprocess
import sys

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy import displacy
from spacy.matcher import DependencyMatcher
from spacy.tokens import Doc, DocBin, Token
from spacy.training import Example

import parser
from parser.integrations.spacy_pipe import annotation, tokens
from parser.pipeline.model_names import BUNDLED
from tests.support.helpers import SAMPLE, row, sentences_in

TEXT = "  The old keeper didn't trust the radio.  He wrote  to his sister.\r\n\nIt rained. "


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("arcbeam", config=config)
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


def words_of(doc):
    return [token for token in doc if not token.is_space]


def rows(doc):
    fields = "text", "lemma_", "pos_", "tag_", "dep_", "is_sent_start"
    return [(*(getattr(t, name) for name in fields), str(t.morph), t.head.i) for t in doc]


def test_spacy_finds_the_component_and_imports_it_only_when_it_is_added():
    program = (
        "import sys, spacy; nlp = spacy.blank('en'); assert 'parser.loading' not in sys.modules\n"
        "nlp.add_pipe('arcbeam'); print(nlp('She reads books.')[1].dep_, 'jax' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "ROOT False\n"


def test_a_doc_holds_arcbeams_own_parse(nlp, en):
    doc, sentences = nlp(TEXT), en.parse(TEXT, confidence=True)
    assert doc.text == TEXT
    assert [" ".join(span.text.split()) for span in doc.sents] == [s.text for s in sentences]
    for span, sentence in zip(doc.sents, sentences, strict=True):
        own = words_of(span)
        for token, word in zip(own, sentence, strict=True):
            found = token.text, token.lemma_, token.pos_, token.tag_, str(token.morph) or "_"
            assert found == word[1:6] and token.dep_.lower() == word.deprel
            assert token.head == (own[word.head - 1] if word.head else token)
            assert token._.confidence == word.confidence
            assert token._.head_confidence == word.head_confidence
    assert {(t.pos_, t._.confidence) for t in doc if t.is_space} == {("SPACE", None)}


@settings(max_examples=150)
@given(st.text("ab.'t \n\r\t\xa0\u200b\ufeffe\u0301ﬁ😀\x00", max_size=25), st.booleans())
def test_the_text_never_changes_and_the_tokens_make_trees(nlp, text, tokenize):
    component = nlp.get_pipe("arcbeam")
    component.tokenize = tokenize
    try:
        doc = nlp(text)
    finally:
        component.tokenize = None
    assert doc.text == text
    for sentence in doc.sents:
        assert list(sentence.root.subtree) == list(sentence) and sentence.root.dep_ == "ROOT"


def test_pipe_batches_keeps_contexts_and_works_in_two_processes(nlp, monkeypatch):
    texts = ["", " \n", *(sentence.text for sentence in parser.read(SAMPLE)), TEXT]
    wanted = [rows(nlp(text)) for text in texts]
    pairs = list(nlp.pipe(zip(texts, range(99)), as_tuples=True, n_process=2, batch_size=7))
    assert [(rows(doc), number) for doc, number in pairs] == list(zip(wanted, range(99)))
    assert [chunk.text for chunk in pairs[-1][0].noun_chunks][:2] == ["The old keeper", "the radio"]
    assert 0 < pairs[-1][0][1]._.confidence <= 1

    engine, calls = nlp.get_pipe("arcbeam")._model.engine, []
    search = engine.best_arcs
    monkeypatch.setattr(engine, "best_arcs", lambda *given: calls.append(1) or search(*given))
    assert list(map(rows, nlp.pipe(texts))) == wanted and len(calls) == 1


def test_noun_chunks_displacy_and_the_matcher_work(nlp, en):
    text = "The old keeper gave his sister a box of letters from the island."
    doc, (sentence,) = nlp(text), en.parse(text)
    phrases = [text[slice(*sentence.span(words))] for words in sentence.noun_phrases()]
    assert [chunk.text for chunk in doc.noun_chunks] == phrases and len(phrases) == 5
    assert [chunk.text for chunk in doc[4:9].noun_chunks] == ["his sister", "a box"]
    assert "nsubj" in displacy.render(nlp(TEXT), options={"collapse_phrases": True})
    matcher = DependencyMatcher(nlp.vocab)
    verb = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"LEMMA": "give", "DEP": "ROOT"}}
    child = {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "who", "RIGHT_ATTRS": {"DEP": "nsubj"}}
    matcher.add("giver", [[verb, child]])
    assert [doc[ids[1]].text for _, ids in matcher(doc)] == ["keeper"]


def test_an_entity_recogniser_learns_and_runs_after_it():
    nlp, text = pipeline(), "He wrote to his sister in New York."
    recogniser = nlp.add_pipe("ner")
    example = Example.from_dict(nlp.make_doc(text), {"entities": [(26, 34, "GPE")]})
    spacy.util.fix_random_seed(1)
    optimizer = nlp.initialize(lambda: [example])
    for _ in range(15):
        recogniser.update([example], sgd=optimizer)
    (entity,) = nlp(text).ents
    assert (entity.text, entity.label_, entity.root.pos_) == ("New York", "GPE", "PROPN")


def test_given_tokens_and_what_rests_on_them_are_kept(nlp):
    words = ["I", "can't", "visit", "New York", ".", "It", "snows", "."]
    doc = nlp(Doc(nlp.vocab, words=words))
    assert [token.text for token in doc] == words and len(list(doc.sents)) == 2
    assert [word["form"] for word in doc[1]._.words] == ["ca", "n't"] and doc[3].dep_ == "obj"
    one = nlp(Doc(nlp.vocab, words=words, sent_starts=[True] + [False] * 7))
    assert len(list(one.sents)) == 1

    text, earlier = "We e-mailed Ann's co-op #help.", pipeline()
    theirs = [token.text for token in earlier.make_doc(text)]
    assert [t.text for t in pipeline(tokenize=False)(text)] == theirs != [t.text for t in nlp(text)]
    earlier.add_pipe("entity_ruler", first=True).add_patterns([{"label": "X", "pattern": "Ann"}])
    assert [(entity.text, entity[0].pos_) for entity in earlier(text).ents] == [("Ann", "PROPN")]


def test_a_documents_own_data_survives_tokenising(nlp):
    given = nlp.make_doc("We e-mailed the co-op #help.")
    given.cats, given.user_data["source"] = {"weather": 1.0}, "diary"
    doc = nlp(given)
    assert doc is not given and (doc.cats, doc.user_data) == (given.cats, {"source": "diary"})


def test_a_multiword_token_keeps_all_its_words(nlp):
    conllu = [
        row(1, "Fin", 0, "root", upos="NOUN"),
        "2-3\tdu" + "\t_" * 8 + "\n",
        "2\tde\tde\tADP\t_\t_\t4\tcase\t_\t_\n",
        "3\tle\tle\tDET\t_\tDefinite=Def\t4\tdet\t_\t_\n",
        row(4, "jour", 1, "nmod", upos="NOUN"),
    ]
    (sentence,) = sentences_in("".join(conllu) + "\n")
    sentence.starts, sentence.ends = [0, 4, 4, 7], [3, 6, 6, 11]
    divided = tokens._with_own_tokens(tokens._Given.of(nlp.make_doc("Fin du jour")), [sentence])
    (doc,) = annotation.annotate([divided])
    assert rows(doc)[1] == ("du", "de le", "ADP", "", "case", False, "Definite=Def", 2)
    assert [(w["form"], w["deprel"], w["head"]) for w in doc[1]._.words] == [
        ("de", "case", 4),
        ("le", "det", 4),
    ]
    assert doc[0]._.words is None and Token.has_extension("words")


def test_a_saved_pipeline_holds_its_model(tmp_path):
    shutil.copytree(BUNDLED / "en_fast", tmp_path / "mine")
    nlp = pipeline(model=str(tmp_path / "mine"))
    wanted = rows(nlp(TEXT))
    nlp.to_disk(tmp_path / "saved")
    data, pickled = nlp.to_bytes(), pickle.dumps(nlp)
    shutil.rmtree(tmp_path / "mine")
    loaded = spacy.load(tmp_path / "saved")
    assert not hasattr(loaded.get_pipe("arcbeam"), "model")  # for which `spacy.load` may look
    for copy in (loaded, pipeline().from_bytes(data), pickle.loads(pickled)):
        assert rows(copy(TEXT)) == wanted and next(copy(TEXT).noun_chunks).text == "The old keeper"
        assert copy(TEXT)[1]._.confidence > 0.5
    with pytest.raises(parser.ArcbeamError, match="no such model folder"):
        pipeline(model=str(tmp_path / "mine"))(TEXT)


def test_confidences_are_saved_if_asked_for_and_never_describe_another_arc(nlp):
    eager = pipeline(confidence=True)
    saved = DocBin(store_user_data=True, docs=[eager(TEXT)]).to_bytes()
    (doc,) = DocBin().from_bytes(saved).get_docs(spacy.blank("en").vocab)
    assert [token._.confidence for token in doc] == [token._.confidence for token in nlp(TEXT)]

    edited = nlp("She reads books.")
    edited[2].dep_ = "xcomp"
    assert edited[2]._.confidence is None and edited[0]._.confidence > 0.9
    orphan = pipeline()("She reads books.")
    gc.collect()
    with pytest.raises(parser.ArcbeamError, match="keep the pipeline"):
        assert orphan[0]._.confidence

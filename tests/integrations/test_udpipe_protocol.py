import json
import subprocess

import pytest
import requests
from udapi.core.document import Document
from udapi.core.root import Root
from udapi.tool.udpipeonline import UDPipeOnline

from tests.support.helpers import SAMPLE, assert_valid, row, sentences_in, write

TEXT = "She doesn't read books.  He does.\r\n\r\nIt rained at the café."
ALL = {"tokenizer": "", "tagger": "", "parser": ""}


def annotation(sentences):
    return [[word[:8] for word in sentence] for sentence in sentences]


def test_udapis_client_works_unchanged(url, en):
    client = UDPipeOnline("english-ewt", server=url)
    assert client.list_models() == ["en", "en_fast"]
    assert client.segment_text("It rained. We left.") == ["It rained.", "We left."]
    root = Root()
    root.text = text = "She doesn't read books. He does."
    trees = client.tokenize_tag_parse_tree(root, resegment=True)
    found = [[(n.form, n.lemma, n.parent.ord, n.deprel) for n in t.descendants] for t in trees]
    assert found == [[(w.form, w.lemma, w.head, w.deprel) for w in s] for s in en.parse(text)]

    words = Root()
    for form in ("She", "reads", "books"):
        words.create_child(form=form)
    client.tag_parse_tree(words)
    assert [node.deprel for node in words.descendants] == ["nsubj", "root", "obj"]
    document = Document()
    document.create_bundle().create_tree().text = "It rained. We left."
    client.process_document(document, ranges=True)
    assert [node.misc["TokenRange"] for node in document.nodes][:2] == ["0:2", "3:9"]
    multipart = client.perform_request({"data": "café au lait", "input": "conllu", **ALL})
    assert sentences_in(multipart)[0].forms == ["café", "au", "lait"]


def test_curl_sends_a_file_or_bare_keys(url, en, tmp_path):
    def curl(*arguments):
        return json.loads(subprocess.check_output(["curl", "-sSf", *arguments]))

    (tmp_path / "text.txt").write_bytes(TEXT.encode("utf-8-sig"))
    fields = f"data=@{tmp_path / 'text.txt'}", "tokenizer=", "tagger=", "parser="
    reply = curl(*(part for field in fields for part in ("-F", field)), f"{url}/process")
    assert_valid(reply["result"])
    assert reply["model"] == "en" and reply["acknowledgements"] == []
    assert annotation(sentences_in(reply["result"])) == annotation(en.parse(TEXT))
    reply = curl(f"{url}/process?tokenizer&tagger&parser&model=en_fast&data=It%20rained.")
    assert reply["model"] == "en_fast" and "\train\tVERB\t" in reply["result"]


def test_models_have_udpipes_aliases(url):
    steps = ["tokenizer", "tagger", "parser"]
    wanted = {"models": {"en": steps, "en_fast": steps}, "default_model": "en"}
    assert requests.get(f"{url}/models").json() == requests.post(f"{url}/models").json() == wanted
    for alias in "", "eng", "english", "en_ewt", "english-ewt-ud-2.17-251125", "en_ewt-ud-2.5":
        reply = requests.post(f"{url}/process?model=en_fast", {"data": "", "model": alias})
        assert reply.json() == {"model": "en", "acknowledgements": [], "result": ""}


def test_the_tokenizers_options(process):
    def misc(options):
        sentences = sentences_in(process(data=f" {TEXT}", tokenizer=options))
        return [token.misc for sentence in sentences for token in sentence.tokens()]

    assert misc("")[:5] == [r"SpacesBefore=\s", "_", "_", "SpaceAfter=No", r"SpacesAfter=\s\s"]
    assert set(misc("normalized_spaces;unknown=file:/etc/passwd")) == {"_", "SpaceAfter=No"}
    assert misc("ranges;normalized_spaces")[:2] == ["TokenRange=1:4", "TokenRange=5:12"]
    assert len(sentences_in(process(data=TEXT, tokenizer="presegmented"))) == 2
    assert [s.comments[:-1] for s in sentences_in(process(data=TEXT, tokenizer=""))] == [
        ["# newdoc", "# newpar", "# sent_id = 1"],
        ["# sent_id = 2"],
        ["# newpar", "# sent_id = 3"],
    ]
    decomposed = process(data="cafe\u0301 ok", tokenizer="ranges")
    assert "\tcafé\t" in decomposed and "TokenRange=5:7" in decomposed


def test_the_output_formats(process):
    def output(name, data=TEXT):
        return process(data=data, tokenizer="", output=name)

    for text in (TEXT, "\n\t a|b\\s \xa0 c \n", "No end"):
        assert output("plaintext", text) == text
        assert process(data=output("conllu", text), output="plaintext") == text
    plain = "She doesn't read books.\nHe does.\n\nIt rained at the café.\n"
    assert output("plaintext=normalized_spaces") == plain
    lines = "She does n't read books .\n", "He does .\n", "It rained at the café .\n"
    assert output("horizontal") == "".join(lines)
    assert output("horizontal=paragraphs") == "".join(lines[:2]) + "\n" + lines[2]
    assert output("vertical") == "".join(line.replace(" ", "\n") + "\n" for line in lines)


def test_the_input_formats(process):
    inputs = {
        "horizontal": "I like\tNew\xa0York\nSo do\n\nYes\n",
        "vertical": "I\tx\nlike\nNew York\n\nSo\ndo\n\n\nYes\n",
    }
    for name, data in inputs.items():
        sentences = sentences_in(process(data=data, input=name, tagger=""))
        assert [s.forms for s in sentences] == [["I", "like", "New York"], ["So", "do"], ["Yes"]]
        assert ["# newpar" in s.comments for s in sentences] == [True, False, True]
        assert sentences[0].upos[0] == "PRON" and sentences[0].heads[0] is None
    gold = SAMPLE.read_text("utf-8")
    assert process(data=gold) == process(data=gold, tagger="none", parser="none") == gold


def test_a_parser_without_a_tagger_leaves_the_tags(process):
    data = row(1, "She", "_", "_", upos="X") + row(2, "reads", "_", "_") + "\n"
    (before,), (after,) = map(sentences_in, (data, process(data=data, parser="beam_search=5")))
    assert [word[:6] for word in after] == [word[:6] for word in before] and 0 in after.heads


@pytest.mark.parametrize(
    ("given", "status", "message"),
    [
        ({"data": None}, 400, "`data` is missing"),
        ({"model": "czech"}, 400, "no model 'czech' here; the models are: en, en_fast"),
        ({"output": "matxin"}, 400, "lacks the output format 'matxin'"),
        ({"output": "conllu=v1"}, 400, "lacks the output format 'conllu=v1'"),
        ({"input": "generic_tokenizer"}, 400, "lacks the input format 'generic_tokenizer'"),
        ({"tokenizer": "ranges;joint_with_parsing"}, 400, "joint_with_parsing"),
        ({"parser": "beam_search=17"}, 400, "up to 16"),
        ({"data": "# c\n1\tword\n\n"}, 400, "line 2: 2 columns"),
        ({"data": "# global.columns = ID FORM\n1\tx\n\n"}, 400, "CoNLL-U Plus"),
        ({"data": "a " * 1001, "input": "horizontal"}, 400, "limit of 1,000 words"),
        ({"data": "café".encode("latin-1")}, 415, "not UTF-8"),
        (dict.fromkeys(map(str, range(60)), ""), 400, "fields"),
    ],
)
def test_what_it_lacks_is_refused_by_name(url, given, status, message):
    given = {name: value for name, value in ({"data": ""} | given).items() if value is not None}
    parts = {name: (None, value) for name, value in given.items()}
    for reply in (
        requests.post(f"{url}/process", **how) for how in ({"data": given}, {"files": parts})
    ):
        assert reply.status_code == status and message in reply.text
        assert reply.headers["content-type"].startswith("text/plain")


def test_other_bodies_and_paths_are_refused(url, tmp_path):
    assert "JSON goes to /parse" in requests.post(f"{url}/process", json={"data": ""}).text
    assert "WebLicht" in requests.post(f"{url}/weblicht/parse", "text").text
    for kind, body in [
        ("multipart/form-data", "x"),
        ("multipart/form-data; boundary=b", "--b\r\n"),
    ]:
        reply = requests.post(f"{url}/process", body, headers={"Content-Type": kind})
        assert reply.status_code == 400 and "form" in reply.text
    name = write(tmp_path / "model.json", "{}").parent
    assert requests.post(f"{url}/process", {"data": "", "model": name}).status_code == 400

import asyncio
import contextlib
import http.client
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
import requests

import parser
from parser.integrations.server import limits, work
from parser.integrations.server.batcher import Batcher
from parser.integrations.server.json_route import ParseReply
from parser.integrations.server.refusal import Refusal
from parser.integrations.server.work import Job, Steps
from tests.support.helpers import SAMPLE
from tests.support.server import serving

TEXTS = ["She didn't see the 🐈 with a telescope. It rained.", "", "Yes"]


def connection_to(url):
    return contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60))


def begin_request(connection, length):
    """Returns once the server has admitted the request, or refused it."""
    connection.putrequest("POST", "/parse")
    headers = {"Content-Length": length, "Content-Type": "application/json"}
    for name, value in (headers | {"Expect": "100-continue"}).items():
        connection.putheader(name, value)
    connection.endheaders()
    connection.sock.recv(1, socket.MSG_PEEK)


def test_the_json_route_gives_what_python_does_as_its_description_says(url, en):
    reply = requests.post(f"{url}/parse", json={"texts": TEXTS, "confidence": True}).json()
    assert ParseReply.model_validate(reply).model_dump(exclude_unset=True) == reply
    documents = en.parse_texts(TEXTS, confidence=True)
    for found, document in zip(reply["documents"], documents, strict=True):
        for own, sentence in zip(found["sentences"], document.sentences, strict=True):
            assert own["text"] == sentence.text
            for word, wanted in zip(own["words"], sentence, strict=True):
                assert document.text[word["start"] : word["end"]] == word["form"]
                for name in ("lemma", "upos", "head", "deprel", "confidence", "head_confidence"):
                    assert word[name] == getattr(wanted, name)
    description = requests.get(f"{url}/openapi.json").json()
    assert set(description["paths"]) == {"/parse", "/models", "/health"}
    assert "kbest" in description["components"]["schemas"]["ParseRequest"]["properties"]
    assert requests.get(f"{url}/health").json() == {"status": "ok"}


def test_the_json_route_gives_the_k_best_trees(url, en):
    reply = requests.post(f"{url}/parse", json={"texts": TEXTS, "kbest": 3}).json()
    first, _ = ParseReply.model_validate(reply).documents[0].sentences
    wanted = [(s.score, s.heads, s.deprels) for s in en.parse(TEXTS[0], kbest=4)[:3]]
    assert [(tree.score, tree.heads, tree.deprels) for tree in first.trees] == wanted
    assert [word.head for word in first.words] == first.trees[0].heads


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"texts": "one"}, 422, "texts: Input should be a valid list"),
        ({"texts": ["a", None]}, 422, "texts.1"),
        ({"texts": [], "kbest": 9}, 422, "kbest"),
        ({"texts": [], "beam_margin": 1.5}, 422, "beam_margin"),
        ({"texts": [""] * 10_001}, 422, "at most 10000"),
        ({"texts": [], "model": "../en"}, 400, "there is no model"),
        ({"texts": ["a b c .\n\n" * 16_000], "kbest": 8}, 413, "limit of 500,000 words"),
        ({"texts": ["a" * limits.MAX_BODY_BYTES]}, 413, "limit of 2,097,152 bytes"),
        ("{", 422, "JSON"),
    ],
)
def test_a_bad_request_is_told_why(url, body, status, message):
    data = body if isinstance(body, str) else json.dumps(body)
    reply = requests.post(f"{url}/parse", data, headers={"Content-Type": "application/json"})
    assert reply.status_code == status and message in reply.json()["detail"]


def test_a_chunked_body_is_read_and_has_the_same_limit(url):
    def post(count):
        chunks = (chunk for chunk in [b"input=vertical&data=", *[b"a%0A%0A" * 1000] * count])
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        return requests.post(f"{url}/process", chunks, headers=headers)

    assert post(30).json()["result"].count("sent_id") == 30_000
    assert post(400).status_code == 413


def test_an_endless_query_is_refused(url):
    with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=60) as client:
        client.sendall(b"GET /process?data=" + b"a" * 66_000)
        assert client.recv(12) == b"HTTP/1.1 400"
    assert requests.get(f"{url}/process?input=vertical&data={'a' * 50_000}").ok


def test_concurrent_requests_each_get_their_own_answer(url):
    def ask(text):
        return requests.post(f"{url}/process", {"data": text, "tokenizer": "", "parser": ""}).text

    texts = [sentence.text for sentence in parser.read(SAMPLE)] + ["a " * 1500]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, texts * 2)) == list(map(ask, texts)) * 2


def test_small_jobs_share_a_batch_and_wait_neither_for_a_large_nor_a_bad_one(en, monkeypatch):
    sizes, parse, may_end = [], work._parse, threading.Event()
    monkeypatch.setattr(work, "_parse", lambda jobs: sizes.append(len(jobs)) or parse(jobs))

    def job(text):
        return Job(Steps(en, input_format="tokens"), [text], lambda p: p[0][0][0].text.encode())

    async def run():
        batcher = Batcher()
        large = job("a\n" * limits.SMALL_BYTES)._replace(render=lambda _: may_end.wait(60))
        held = asyncio.ensure_future(batcher.answer(large))
        assert await asyncio.gather(*map(batcher.answer, map(job, "abc"))) == [b"a", b"b", b"c"]
        mixed = map(batcher.answer, map(job, ["d", "e " * 1001]))
        good, bad = await asyncio.gather(*mixed, return_exceptions=True)
        assert good == b"d" and isinstance(bad, Refusal) and not held.done()
        may_end.set()
        assert await held

    asyncio.run(run())
    assert 3 in sizes


def test_a_failure_is_logged_without_the_text(en, caplog):
    texts = ["Swordfish"]
    job = Job(Steps(en), texts, lambda parses: {}[parses[0][0][0].text])
    with pytest.raises(Refusal) as refusal:
        asyncio.run(Batcher().answer(job))
    assert refusal.value.status == 500 and "KeyError" in caplog.text and "Sword" not in caplog.text


def test_other_hosts_and_origins_are_turned_away(url):
    def status(path="/models", **headers):
        reply = requests.get(
            url + path, headers={k.replace("_", "-"): v for k, v in headers.items()}
        )
        assert "access-control-allow-origin" not in reply.headers
        return reply.status_code

    assert status(Host="localhost:1") == status(Host="[::1]") == status(Origin=url) == 200
    assert status(Host="example.org") == status("/", Host="example.org") == status(Host="[") == 400
    assert status(Origin="http://example.org") == status(Origin="null") == 403
    assert status(Origin="http://127.0.0.1:1") == status(Sec_Fetch_Site="cross-site") == 403
    assert status("/", Sec_Fetch_Site="cross-site") == 200


def test_a_full_queue_an_allowed_origin_the_log_and_sigterm():
    body = json.dumps({"texts": ["Swordfish is the password. " * 1000]}).encode()
    with serving("--allow_origin=https://Example.org/") as server, contextlib.ExitStack() as stack:
        headers = {"Origin": "https://example.org", "Host": "example.org"}
        reply = requests.get(f"{server.url}/process?tokenizer&data=Swordfish", headers=headers)
        assert reply.ok and reply.headers["access-control-allow-origin"] == "https://example.org"
        assert requests.get(f"{server.url}/process?data=1%09Swordfish").status_code == 400

        count = limits.MAX_LARGE_REQUESTS + 1
        *admitted, last = (stack.enter_context(connection_to(server.url)) for _ in range(count))
        for connection in (*admitted, last):
            begin_request(connection, len(body))
        assert last.getresponse().status == 503
        assert requests.post(f"{server.url}/parse", json={"texts": ["Hi"]}).ok

        server.process.terminate()
        for connection in admitted:
            connection.send(body)
            assert len(json.load(connection.getresponse())["documents"][0]["sentences"]) == 1000
        assert server.process.wait(60) == 143 and server.log() == ""


def test_a_start_that_cannot_work_says_why(arcbeam):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = arcbeam("serve", f"--port={taken.getsockname()[1]}")
    assert result.code == 1 and "cannot listen on port" in result.err and "in use" in result.err
    for flag, message in {
        "--model=missing": "no such model folder",
        "--model=en,en": "two models are named en",
        "--allow_origin=*": "https://example.org",
    }.items():
        result = arcbeam("serve", "--port=0", flag)
        assert result.code == 1 and message in result.err

"""Times the spaCy component beside spaCy's own parser, and the server under load. Linux only.

python -m experiments.integrations --text=FOLDER --peers=FOLDER

--text is a treebank that neither parser has learned, such as en_gum.
"""

import asyncio
import contextlib
import gc
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import aiohttp
import psutil
import spacy
from absl import app, flags

import parser
from experiments import common
from experiments.raw_text import running_text

TEXT = flags.DEFINE_string("text", None, "A treebank's folder.", required=True)
PEERS = flags.DEFINE_string("peers", None, "Holds en_ewt_spacy/.", required=True)
REQUESTS = flags.DEFINE_integer("requests", 20_000, "For each route.", lower_bound=4)

ROUNDS, CLIENTS, LARGE_BYTES = 3, 32, 1_000_000
ALL_STEPS = {"tokenizer": "", "tagger": "", "parser": ""}
PIPELINES = {
    "en": {},
    "en, with confidences": {"confidence": True},
    "en_fast": {"model": "en_fast"},
}

Arcs = list[tuple[str, int, str]]


def pipe_speeds(paragraphs: list[str], num_words: int) -> dict[str, int]:
    """Words a second on one core. The pipelines take turns, and each round loads them anew."""

    def seconds(name: str) -> float:
        if name in PIPELINES:
            (nlp := spacy.blank("en")).add_pipe("arcbeam", config=PIPELINES[name])
        else:
            nlp = spacy.load(Path(PEERS.value, "en_ewt_spacy"))
        nlp("This warms it up.")
        gc.collect()
        gc.freeze()  # or each collection would go through the whole treebank
        start = time.perf_counter()
        assert sum(doc[0].dep != 0 for doc in nlp.pipe(paragraphs)) == len(paragraphs)
        return time.perf_counter() - start

    cores, names = os.sched_getaffinity(0), [*PIPELINES, "spaCy"]
    os.sched_setaffinity(0, {min(cores)})
    rounds = [list(map(seconds, names)) for _ in range(ROUNDS)]
    os.sched_setaffinity(0, cores)
    return {n: round(num_words / statistics.median(own)) for n, own in zip(names, zip(*rounds))}


@contextlib.contextmanager
def server() -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "parser", "serve", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            yield re.findall(r"http\S+", process.stderr.readline())[0], psutil.Process(process.pid)
        finally:
            process.terminate()


async def ask(session: aiohttp.ClientSession, route: str, text: str) -> bytes:
    body = (
        {"json": {"texts": [text]}} if route == "parse" else {"data": {"data": text, **ALL_STEPS}}
    )
    async with session.post(route, **body) as reply:
        reply.raise_for_status()
        return await reply.read()


def arcs_in(route: str, reply: bytes) -> Arcs:
    if route == "parse":
        words = (w for s in json.loads(reply)["documents"][0]["sentences"] for w in s["words"])
        return [(word["form"], word["head"], word["deprel"]) for word in words]
    rows = (line.split("\t") for line in json.loads(reply)["result"].split("\n"))
    return [(row[1], int(row[6]), row[7]) for row in rows if row[0].isdecimal()]


async def under_load(route: str, wanted: dict[str, Arcs]) -> dict[str, Any]:
    """The clients share the machine's cores with the server."""
    texts = list(itertools.islice(itertools.cycle(wanted), REQUESTS.value))
    waiting, replies, megabytes = iter(texts), [], []

    async def client() -> None:
        for text in waiting:
            replies.append((text, await ask(session, route, text)))
            if len(replies) % (len(texts) // 4) == 0:
                megabytes.append(process.memory_info().rss // 10**6)

    with server() as (url, process):
        async with aiohttp.ClientSession(url) as session:
            start = time.perf_counter()
            await asyncio.gather(*(client() for _ in range(CLIENTS)))
            seconds = time.perf_counter() - start
    return {
        "requests": len(texts),
        "right": sum(arcs_in(route, reply) == wanted[text] for text, reply in replies),
        "requests/s": round(len(texts) / seconds),
        "MB after each quarter": megabytes,
    }


async def beside_a_large_request(texts: list[str], large: str) -> dict[str, Any]:
    waiting, waits = itertools.cycle(texts), []

    async def client() -> None:
        while not task.done():
            start = time.perf_counter()
            await ask(session, "process", next(waiting))
            waits.append(time.perf_counter() - start)

    with server() as (url, _):
        async with aiohttp.ClientSession(url) as session:
            await ask(session, "process", texts[0])
            start, task = time.perf_counter(), asyncio.create_task(ask(session, "process", large))
            await asyncio.gather(task, *(client() for _ in range(CLIENTS)))
            seconds = time.perf_counter() - start
    return {
        "large request, bytes": len(large.encode()),
        "large request, s": round(seconds, 1),
        "small requests meanwhile": len(waits),
        "their median, s": round(statistics.median(waits), 3),
        "their longest, s": round(max(waits), 3),
    }


def main(_: list[str]) -> None:
    result = common.provenance()
    files = (common.split_file(TEXT.value, split) for split in ("train", "dev", "test"))
    sentences = [sentence for file in files for sentence in parser.read(file)]
    text, num_words = running_text(sentences), sum(map(len, sentences))
    result["nlp.pipe, words/s"] = pipe_speeds(text.strip().split("\n\n"), num_words)
    wanted = {
        document.text: [(w.form, w.head, w.deprel) for own in document.sentences for w in own]
        for document in parser.load().parse_texts(sentence.text for sentence in sentences)
    }
    result["words in a request"] = round(statistics.mean(map(len, wanted.values())), 1)
    result |= {
        f"/{route}": asyncio.run(under_load(route, wanted)) for route in ("process", "parse")
    }
    large = text[:LARGE_BYTES]
    result["beside a large request"] = asyncio.run(beside_a_large_request(list(wanted), large))
    common.save_result("integrations", result)


if __name__ == "__main__":
    app.run(main)

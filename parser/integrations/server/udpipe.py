"""The parameters of UDPipe's /process, as a job."""

import functools
import json
from collections.abc import Mapping
from typing import NoReturn

from parser.base.errors import quote
from parser.corpus.nfc import nfc
from parser.integrations.server import limits, udpipe_formats
from parser.integrations.server.catalog import Catalog, Served
from parser.integrations.server.refusal import Refusal
from parser.integrations.server.work import Job, Parses, Steps

# UDPipe's names of the input formats, and ours.
INPUTS = {"conllu": "conllu", "horizontal": "tokens", "vertical": "vertical"}


def job_for(catalog: Catalog, given: Mapping[str, str]) -> Job:
    if "data" not in given:
        raise Refusal("the parameter `data` is missing")
    served, data = catalog.find(given.get("model")), nfc(given["data"])
    tokenizer = _options(given["tokenizer"]) if "tokenizer" in given else None
    tags, parses = (given.get(step, "none") != "none" for step in ("tagger", "parser"))
    for step, is_wanted in {"tokenizer": tokenizer is not None, "tagger": tags}.items():
        if is_wanted and step not in served.steps():
            raise Refusal(f"the model {served.name} has no {step}")
    if tokenizer and "joint_with_parsing" in tokenizer:
        raise Refusal("this server lacks the tokenizer's option joint_with_parsing")
    steps = Steps(
        served.model,
        keeps_tags=parses and not tags,
        input_format="text" if tokenizer is not None else _input(given.get("input") or "conllu"),
        sentence_per_line="presegmented" in (tokenizer or ()),
        until="parse" if parses else "tag" if tags else "tokenize",
        beam_size=_beam_size(_options(given["parser"])) if parses else None,
    )
    name, _, options = (given.get("output") or "conllu").partition("=")
    if name not in udpipe_formats.OUTPUTS or "v1" in _options(options):
        _lacking("output", given["output"], udpipe_formats.OUTPUTS)
    write = functools.partial(udpipe_formats.OUTPUTS[name], options=_options(options))

    def render(parses: Parses) -> bytes:
        sentences = [best for best, *_ in parses[0]]
        udpipe_formats.as_udpipe_reads(sentences, data, steps.input_format, tokenizer or {})
        return _reply(served, "".join(write(sentences)))

    return Job(steps, [data], render)


def _options(text: str) -> dict[str, str]:
    """Reads `a;b=c`. UDPipe would open a value `file:PATH`; here a value is only ever text."""
    return {name: value for name, _, value in (part.partition("=") for part in text.split(";"))}


def _input(value: str) -> str:
    name, _, options = value.partition("=")
    if name not in INPUTS or "v1" in _options(options):
        _lacking("input", value, INPUTS)
    return INPUTS[name]


def _lacking(what: str, value: str, known: Mapping[str, object]) -> NoReturn:
    raise Refusal(f"this server lacks the {what} format {quote(value)}; it has {', '.join(known)}")


def _beam_size(options: Mapping[str, str]) -> int | None:
    if (width := options.get("beam_search")) is None:
        return None
    most = limits.BEAM_SIZES[-1]
    if width not in map(str, range(most + 1)):
        raise Refusal(f"beam_search must be a whole number up to {most}, not {quote(width)}")
    return limits.rounded_up(int(width))


def _reply(served: Served, result: str) -> bytes:
    reply = {"model": served.name, "acknowledgements": [], "result": result}
    return json.dumps(reply, ensure_ascii=False).encode()

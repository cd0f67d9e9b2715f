"""Checks an English model on short inputs of the kinds that parsers often get wrong."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import parser

CASES = Path(__file__).parents[1] / "tests" / "data" / "real_text.jsonl"


def read_cases() -> list[dict[str, Any]]:
    return list(map(json.loads, CASES.read_bytes().splitlines()))


def passes(model: parser.Model, case: dict[str, Any]) -> bool:
    """A case has a text, and its sentences, tokens or words, or some forms' lemmas or UPOS."""
    sentences = model.parse(case["text"])
    words = [word for sentence in sentences for word in sentence]
    found: dict[str, Any] = {
        "sentences": [" ".join(sentence.text.split()) for sentence in sentences],
        "tokens": [token.form for sentence in sentences for token in sentence.tokens()],
        "words": [word.form for word in words],
    }
    for key, column in (("lemmas", "lemma"), ("upos", "upos")):
        values = {word.form: getattr(word, column) for word in reversed(words)}
        found[key] = {form: values.get(form) for form in case.get(key, ())}
    return all(case[key] == found[key] for key in found if key in case)


def on_cases(model: parser.Model) -> dict[str, Any]:
    kinds = defaultdict(list)
    for case in read_cases():
        kinds[case["kind"]].append(passes(model, case))
    return {
        "cases": sum(map(len, kinds.values())),
        "passed": sum(map(sum, kinds.values())),
        "kinds with failures": {
            k: [sum(own), len(own)] for k, own in kinds.items() if not all(own)
        },
    }

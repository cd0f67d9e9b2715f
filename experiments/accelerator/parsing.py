"""Times a model's parsing stage by stage, and compares its trees with the CPU's."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import parser
from experiments import common
from experiments.raw_text import running_text
from parser.corpus.sentence import column, lengths_of
from parser.features.tagset import NO_TAG
from parser.pipeline.decoding import choose_search
from parser.pipeline.tagging_step import parser_inputs


def words_per_second(
    model: parser.Model, sentences: Sequence[parser.Sentence], path: Path
) -> dict[str, int]:
    """Each stage runs alone, and twice: the first time compiles. `path` is a file to write."""
    engine, components = model.engine, model.engine.components
    forms, lengths, text = (
        column(sentences, "forms"),
        lengths_of(sentences),
        running_text(sentences),
    )
    assert components.tagger is not None
    tagger, search, seconds = components.tagger, choose_search(engine), {}

    def timed(stage: str, action: Callable[[], Any]) -> Any:
        action()
        start = time.perf_counter()
        result = action()
        seconds[stage] = time.perf_counter() - start
        return result

    timed("writing", lambda: common.write_conllu(sentences, path))
    timed("reading", lambda: list(parser.read(path)))
    timed("tokenizer", lambda: model.parse(text, until="tokenize"))
    features = timed("features", lambda: components.word_features(forms))
    nothing_fixed = np.full(len(forms), NO_TAG, np.int32)
    tagged = timed("tagger or encoder", lambda: engine.tag(features, lengths, nothing_fixed))
    inputs = parser_inputs(engine, sentences, tagger.analysis(*tagged))
    timed("search", lambda: engine.best_arcs(inputs, lengths, search, None))
    seconds["both of those"] = seconds["tagger or encoder"] + seconds["search"]
    timed("file to file", lambda: common.write_conllu(model.parse_files(path), Path(os.devnull)))
    return {stage: round(len(forms) / spent) for stage, spent in seconds.items()}


def agreement_with_cpu(
    model: parser.Model, name: str | Path, path: Path, precisions: Sequence[str]
) -> dict[str, float]:
    """Returns, by precision, the percentage of words that get the CPU's head and label."""
    on_cpu = path.with_suffix(".cpu.conllu")
    with mock.patch.dict(os.environ, JAX_PLATFORMS="cpu"):
        options = f"--model={name}", f"--output={on_cpu}", "--precision=float32", "--quiet"
        common.arcbeam("parse", path, *options)
    wanted = list(parser.read(on_cpu))
    parses = {p: list(model.parse_files(path, precision=p)) for p in precisions}
    return {p: round(parser.evaluate(wanted, parses[p])["FullLAS"], 2) for p in precisions}

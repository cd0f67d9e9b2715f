"""Times each kernel of the native engine that this processor runs, without Python's share.

python -m experiments.speed.kernels --text=FOLDER [--model=en]
"""

import time
from typing import Any

import numpy as np
from absl import app, flags

import parser
from experiments import common
from experiments.speed import limit
from parser.corpus.sentence import column, lengths_of
from parser.features.tagset import NO_TAG
from parser.native import kernels
from parser.native.engine import NativeEngine
from parser.pipeline import model_folder
from parser.pipeline.decoding import choose_search

TEXT = flags.DEFINE_string("text", None, "A treebank, such as en_gum.", required=True)
MODEL = flags.DEFINE_string("model", "en", "A folder, or the name of a bundled model.")

SENTENCES, ROUNDS = 300, 9


def measure(engine: NativeEngine, sentences: list[parser.Sentence]) -> dict[str, Any]:
    """The encoder's operations are known exactly. Those of the search depend on its pruning."""
    features = engine.components.word_features(column(sentences, "forms"))
    lengths, free = lengths_of(sentences), np.full(len(features), NO_TAG, np.int32)
    rounds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        _, vectors = engine.tag(features, lengths, free)
        tagged = time.perf_counter()
        engine.best_arcs(vectors, lengths, choose_search(engine), None)
        rounds.append((tagged - start, time.perf_counter() - tagged))
    encoder, search = np.median(rounds, axis=0) / len(features)
    rate = 2 * limit.kernel_sizes(engine.weights["encoder"]) / encoder
    return {
        "encoder, us": round(1e6 * encoder, 1),
        "search, us": round(1e6 * search, 1),
        "encoder, GOP/s": round(rate / 1e9),
        "limit, GOP/s": round(limit.byte_operations_per_second(engine.kernel) / 1e9),
    }


def main(_: list[str]) -> None:
    result, saved = {"model": MODEL.value, **common.provenance()}, model_folder.read(MODEL.value)
    sentences = list(parser.read(common.split_file(TEXT.value, "dev")))[:SENTENCES]
    figures = {name: measure(NativeEngine(saved, name), sentences) for name in kernels.usable()}
    common.save_result("speed-kernels", result | figures)


if __name__ == "__main__":
    app.run(main)

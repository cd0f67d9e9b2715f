"""Everything but the arithmetic is on the near side of the `Engine`."""

import subprocess
import sys

from tests.support.helpers import sentences_in

CHAIN_ENGINE = """
import contextlib, sys
import numpy as np
from parser.pipeline import model_folder
from parser.pipeline.model import Model

class Chain:
    # Ends a token at every atom, and attaches each word to the one before it.

    def __init__(self, saved):
        self.components, self.weights = saved.components, saved.weights

    def window_scale(self): return 1
    def windows_at_once(self): return 1
    def precision(self, name): return contextlib.nullcontext()
    def boundary_logits(self, features, segments): return np.eye(5)[[1] * len(features)] * 9
    def tag(self, features, lengths, fixed): return np.zeros((len(features), 4), int), features

    def best_arcs(self, inputs, lengths, search, given):
        heads = np.concatenate([np.arange(length) for length in lengths])
        labels = self.components.parser.labels
        return np.stack([heads, np.where(heads, labels["dep"], labels["root"])])

saved = model_folder.read("en_fast")
assert type(saved.weights["network"]["bias"]) is np.ndarray
print(Model(Chain(saved), saved.info, None).parse("Two cats!")[0].to_conllu(), end="")
assert "jax" not in sys.modules
"""


def test_another_engine_parses_raw_text_without_jax():
    (sentence,) = sentences_in(
        subprocess.check_output([sys.executable, "-c", CHAIN_ENGINE], text=True)
    )
    assert (sentence.forms, sentence.heads) == (["Two", "cats", "!"], [0, 1, 2])
    assert (sentence.lemmas[1], sentence.deprels) == ("cat", ["root", "dep", "dep"])

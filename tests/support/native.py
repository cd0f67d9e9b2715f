"""The slow twin of the native engine's product, and random models of any architecture."""

from pathlib import Path

import jax
import numpy as np
import pytest

from parser.config.presets import configure
from parser.features.actions import ROOT_ARC, Action
from parser.features.parser_vocabulary import VectorNetworkVocabulary
from parser.features.tagger_vocabulary import EncoderVocabulary
from parser.features.tree_rules import TreeRules
from parser.features.vector_table import VectorTable
from parser.jax_engine.engine import JaxEngine
from parser.native import kernels
from parser.pipeline.components import Components
from parser.pipeline.model_folder import PREFIXES, SavedModel
from parser.text.folding import Folding
from parser.text.tokenizer import Tokenizer
from parser.transitions.arc_standard import ArcStandard
from tests.support import small, twins

MAX_BYTE = 191
F = np.float32
each_kernel = pytest.mark.parametrize("kernel", kernels.usable())

# No size is a multiple of a vector's.
ODD_SIZES = {
    **{"tokenizer.embedding_size": 7, "tokenizer.hidden_size": 19, "tokenizer.dilations": (1, 3)},
    **{"encoder.embedding_size": 10, "encoder.hidden_size": 21, "encoder.recurrent_layers": 2},
    **{"encoder.output_size": 13, "network.hidden_sizes": (18,), "network.label_size": 3},
}


def rounded_column(weights):
    """Returns whole numbers that add up to zero, their scale, and the weights' sum."""
    total = sum(weights.astype(float).tolist())
    centred = weights.astype(float) - total / len(weights)
    # AVX2 adds the products of each of these groups in 16 bits.
    groups = [[w for i, w in enumerate(centred) if (i // 8, i // 2 % 2) == (eight, half)]
              for eight in range(len(centred) // 8 + 1) for half in (0, 1)]  # fmt: skip
    pile = max(sum(max(sign * w, 0) for w in group) for group in groups for sign in (1, -1))
    scale = max(np.abs(centred).max() / 126, pile / (32767 // MAX_BYTE - 3))
    scale += 1e-9 * abs(total) + 1e-30
    whole = np.floor(centred / scale)
    whole[np.argsort(whole - centred / scale, kind="stable")[: -int(whole.sum())]] += 1
    assert whole.sum() == 0
    return whole.astype(np.int64), F(scale), F(total)


def product(inputs, kernel, bias, is_fine=False):
    """The sums are exact integers, and each step in float32 is the engine's."""
    rows = np.pad(inputs, ((0, 0), (0, -inputs.shape[1] % 16)))
    low = rows.min(axis=1, keepdims=True)
    ranges = rows.max(axis=1, keepdims=True) - low + F(1e-20)
    in_bytes = np.rint((inputs - low) * (F(MAX_BYTE) / ranges)).astype(np.int64)
    steps, sums = ranges * (F(1) / F(MAX_BYTE)), sum(np.hsplit(rows, rows.shape[1] // 16))
    while sums.shape[1] > 1:
        sums = sum(np.hsplit(sums, 2))
    means = sums * (F(1) / F(inputs.shape[1]))
    weights, scales, totals = map(np.array, zip(*map(rounded_column, kernel.T)))
    outputs = (in_bytes @ weights.T).astype(F) * (steps * scales) + means * totals + bias
    if not is_fine:
        return outputs
    return product(
        inputs, kernel - (totals / F(len(kernel)) + scales * weights.T.astype(F)), outputs
    )


def random_model(seed=0, *, tagset=small.TAGSET, vector_size=5, rules=None, **settings):
    rng, folding = np.random.default_rng(seed), Folding()
    config = configure("accurate", ODD_SIZES | settings)
    vectors = VectorTable(small.WORDS, vector_size)
    vectors.values = rng.normal(size=(len(vectors.words), vector_size)).astype(np.float16)
    arcs, multiword = {*twins.ARCS, Action(ROOT_ARC, "root")}, ("lexicon", "suffixes", "prefixes")
    tokenizer = Tokenizer(
        config.tokenizer, folding, None, [], False, small.WORDS, {}, {n: {} for n in multiword}
    )
    components = Components(
        config=config,
        tagset=tagset,
        folding=folding,
        word_list=None,
        tokenizer=tokenizer,
        tagger=EncoderVocabulary(tagset, vectors, small.WORDS, range(40)),
        lemmatizer=None,
        parser=VectorNetworkVocabulary.build((), arcs, ArcStandard.KINDS, None),
        vectors=vectors,
        tree_rules=rules or TreeRules(),
    )
    shapes = JaxEngine(components, {}).shapes(PREFIXES)
    weights = jax.tree.map(lambda a: rng.normal(0, 0.3, a.shape).astype(np.float16), shapes)
    return SavedModel(components, weights, {}, Path("model.json"), None, "", is_unedited=True)


def random_features(rng, lengths):
    return rng.integers(0, 3 + len(small.WORDS), (sum(lengths), 4), np.int32)


def free_tags(lengths):
    return np.full(sum(lengths), -1, np.int32)

"""Small untrained parsers and random batches for them."""

import jax
import numpy as np

from parser.config.presets import configure
from parser.features.actions import ROOT_ARC, Action
from parser.features.batching import Shape, sorted_batches
from parser.features.tagset import Tagset
from parser.features.tree_rules import TreeRules
from parser.features.vector_table import VectorTable
from parser.jax_engine.engine import PARSER_PARTS, JaxEngine, runner_for
from parser.models.search_batch import IdBatcher
from parser.pipeline.components import Components
from parser.pipeline.kinds import kind_of
from parser.text.folding import Folding
from tests.support import twins

TAGSET = Tagset({"upos": ["N", "V", "D"], "xpos": ["n", "v"], "feats": ["_", "A=1|B=1", "A=1"]})
WORDS = [f"w{number}" for number in range(20)]


def make_engine(preset, **settings):
    """An engine that has only a parser, with random weights."""
    sizes = {"network.hidden_sizes": (12, 10), "linear.hash_bits": 16}
    config = configure(preset, sizes | settings)
    vocabulary_type = kind_of(config).parser
    kinds = runner_for(vocabulary_type).action_kinds(config)
    vocabulary = vocabulary_type.build(WORDS, {*twins.ARCS, Action(ROOT_ARC, "root")}, kinds, None)
    absent = dict.fromkeys(["word_list", "tokenizer", "tagger", "lemmatizer"])
    parts = {"parser": vocabulary, "vectors": VectorTable(), "tree_rules": TreeRules()}
    engine = JaxEngine(Components(config, TAGSET, Folding(), **absent, **parts), {})
    rng, shapes = np.random.default_rng(0), engine.shapes(PARSER_PARTS)
    weights = jax.tree.map(lambda a: 0.2 * rng.standard_normal(a.shape, np.float32), shapes)
    engine.weights = jax.device_put(weights)
    return engine


def random_inputs(rng, count):
    return rng.integers(3, [23, 6, 5, 6], (count, 4), np.int32)


def make_batch(rng, lengths, spare_rows=1):
    """Each sentence's tokens, and the batch. `lengths` must be sorted."""
    tokens = random_inputs(rng, sum(lengths))
    (batch,) = sorted_batches(np.array(lengths), [Shape(len(lengths) + spare_rows, max(lengths))])
    return np.split(tokens, np.cumsum(lengths)[:-1]), IdBatcher().batch(tokens, batch)


def gold_actions(engine, rng, lengths):
    gold = np.zeros((len(lengths) + 1, 2 * max(lengths)), np.int32)
    for row, length in enumerate(lengths):
        heads = twins.random_projective_tree(rng, length)
        actions = engine.parser.system.oracle(heads, twins.random_labels(rng, heads))
        gold[row, : 2 * length] = list(map(engine.parser.inventory.actions.index, actions))
    return gold


def twin_activations(engine, tokens, state):
    """h1, h2 and P(y) by equations 1 to 3, in NumPy, for a twin's configuration."""
    params = jax.device_get(engine.weights["network"])
    tables = params["token_vectors"]

    def embed(position):
        word, upos, xpos, feats = tokens[position - 1] if position > 0 else [position + 1] * 4
        tag = tables["upos"][upos] + tables["xpos"][xpos]
        return [*tables["words"][word], *(tag + TAGSET.feats_parts[feats] @ tables["feats"])]

    positions, labels = state.features()
    label_vectors = params["labels"][
        [engine.components.parser.labels[label] if label else 0 for label in labels]
    ]
    first = np.tensordot(list(map(embed, positions)), params["token_kernel"])
    first += np.tensordot(label_vectors, params["label_kernel"]) + params["bias"]
    h1 = np.maximum(first, 0)
    h2 = np.maximum(h1 @ params["layers_0"]["kernel"] + params["layers_0"]["bias"], 0)
    odds = np.exp(h2 @ params["softmax"]["kernel"] + params["softmax"]["bias"])
    odds *= np.isin(engine.parser.inventory.kinds, list(state.legal()))
    return {"h1": h1, "h2": h2, "p": odds / odds.sum()}

"""Small untrained parsers and random batches for them."""

import jax
import numpy as np

from parser.corpus.batching import Shape, sorted_batches
from parser.corpus.tagset import Tagset
from parser.models.tokens import token_batch
from parser.pipeline.graph_parser import GraphParser
from parser.pipeline.transition_parser import TransitionParser, describe_actions, system_for
from parser.training.presets import configure
from tests import twins

TAGSET = Tagset({"upos": ["N", "V", "D"], "xpos": ["n", "v"], "feats": ["_", "A=1|B=1", "A=1"]})
WORDS = [f"w{number}" for number in range(20)]


def make_parser(preset, **settings):
    """A parser with random weights."""
    sizes = {"network.hidden_sizes": (12, 10), "linear.hash_bits": 16}
    config = configure(preset, sizes | settings)
    if config.parser == "graph":
        parser = GraphParser(config, TAGSET, WORDS, ["root"], ["a", "b"])
    else:
        actions = describe_actions(twins.inventory(system_for(config)))
        parser = TransitionParser(config, TAGSET, WORDS, actions)
    rng = np.random.default_rng(0)
    shapes = jax.eval_shape(parser.initial_weights, jax.random.key(0))
    weights = jax.tree.map(lambda a: 0.2 * rng.standard_normal(a.shape, np.float32), shapes)
    parser.weights = jax.device_put(weights)
    return parser


def random_tokens(rng, count):
    return rng.integers(3, [23, 6, 5, 6], (count, 4), np.int32)


def make_batch(rng, lengths, spare_rows=1):
    """Each sentence's tokens, and the batch. `lengths` must be sorted."""
    tokens = random_tokens(rng, sum(lengths))
    (batch,) = sorted_batches(np.array(lengths), [Shape(len(lengths) + spare_rows, max(lengths))])
    return np.split(tokens, np.cumsum(lengths)[:-1]), token_batch(tokens, batch)


def gold_actions(parser, rng, lengths):
    gold = np.zeros((len(lengths) + 1, 2 * max(lengths)), np.int32)
    for row, length in enumerate(lengths):
        heads = twins.random_projective_tree(rng, length)
        actions = parser.system.oracle(heads, twins.random_labels(rng, heads))
        gold[row, : 2 * length] = list(map(parser.inventory.actions.index, actions))
    return gold


def twin_activations(parser, tokens, state):
    """h1, h2 and P(y) by equations 1 to 3, in NumPy, for a twin's configuration."""
    params = jax.device_get(parser.weights["network"])
    tables = params["token_vectors"]

    def embed(position):
        word, upos, xpos, feats = tokens[position - 1] if position > 0 else [position + 1] * 4
        tag = tables["upos"][upos] + tables["xpos"][xpos]
        return [*tables["words"][word], *(tag + TAGSET.feats_parts[feats] @ tables["feats"])]

    positions, labels = state.features()
    label_vectors = params["labels"][[parser.labels[label] if label else 0 for label in labels]]
    first = np.tensordot(list(map(embed, positions)), params["token_kernel"])
    first += np.tensordot(label_vectors, params["label_kernel"]) + params["bias"]
    h1 = np.maximum(first, 0)
    h2 = np.maximum(h1 @ params["layers_0"]["kernel"] + params["layers_0"]["bias"], 0)
    odds = np.exp(h2 @ params["softmax"]["kernel"] + params["softmax"]["bias"])
    odds *= np.isin(parser.inventory.kinds, list(state.legal()))
    return {"h1": h1, "h2": h2, "p": odds / odds.sum()}

"""What the check learns from, made out of the clone alone."""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np
from flax.traverse_util import unflatten_dict

import parser
from parser.config.transformer_shape import TransformerShape
from parser.features.batching import windows
from parser.models.layers.transformer import Transformer
from parser.training.data.huggingface import WEIGHTS_PATH, PretrainedEncoder

MANUAL = Path(__file__).parents[2] / "docs"
# Sentences of these lengths share one shape of batch, and each shape takes long to compile.
# They are also short enough for a perceptron to get some wholly right in its second epoch.
LENGTHS = range(6, 17)
SPECIAL_PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]


def labelled_manual(model: parser.Model) -> list[parser.Sentence]:
    """The sentences of arcbeam's manual, model-labelled."""
    sentences = model.parse_files(sorted(MANUAL.glob("*.md")), until="tokenize")
    return model.parse([sentence for sentence in sentences if len(sentence) in LENGTHS])


def repeated(sentences: Sequence[parser.Sentence], num_words: int) -> list[parser.Sentence]:
    return next(windows(itertools.cycle(sentences), num_words))


def random_encoder(sentences: Sequence[parser.Sentence]) -> PretrainedEncoder:
    """A BERT of MiniLM's size, with random weights."""
    words = {form for sentence in sentences for form in sentence.forms}
    pieces = [*SPECIAL_PIECES, *sorted(words - set(SPECIAL_PIECES))]
    ids = {piece: number for number, piece in enumerate(pieces)}
    markers = {name: [piece, ids[piece]] for name, piece in (("cls", "[CLS]"), ("sep", "[SEP]"))}
    tokenizer = {
        "version": "1.0",
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {"type": "BertProcessing", **markers},
        "model": {
            "type": "WordPiece",
            "vocab": ids,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
    shape = TransformerShape(
        num_pieces=len(pieces),
        window=512,
        num_layers=6,
        num_heads=12,
        size=384,
        inner_size=1536,
        activation="gelu",
        epsilon=1e-12,
        start_id=ids["[CLS]"],
        end_id=ids["[SEP]"],
    )
    description = {**dataclasses.asdict(shape), "tokenizer": tokenizer}
    weights = unflatten_dict({WEIGHTS_PATH: _random_weights(shape)})
    return PretrainedEncoder(description, weights, {"name": "random"})


def _random_weights(shape: TransformerShape) -> dict:
    row, rng = np.zeros((1, 2), np.int32), np.random.default_rng(0)
    shapes = jax.eval_shape(Transformer(shape).init, jax.random.key(0), row, row)["params"]

    def draw(path: tuple, array: jax.ShapeDtypeStruct) -> np.ndarray:
        return rng.normal(path[-1].key == "scale", 0.02, array.shape).astype(np.float32)

    return jax.tree.map_with_path(draw, shapes)

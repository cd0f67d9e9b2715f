import json

import jax
import numpy as np
import pytest

from parser.base.errors import ArcbeamError
from parser.config.transformer_shape import TransformerShape
from parser.features import packing
from parser.features.batching import PADDING
from parser.features.word_pieces import MAX_PIECES, WordPieces, room_for
from parser.models.layers.piece_pooling import CONTEXT_SHARE, MODULE, PiecePooling
from parser.models.layers.transformer import Transformer
from parser.training.data.huggingface import load_encoder
from tests.support import encoders
from tests.support.encoders import FAMILIES, MINILM, SENTENCES, VOCABULARY, WINDOW, write_checkpoint
from tests.support.record_reference import KEPT, REFERENCE


def shape_of(checkpoint):
    return TransformerShape(**{k: v for k, v in checkpoint.description.items() if k != "tokenizer"})


def word_vectors(checkpoint, sentences):
    """In packed rows, as parsing runs it."""
    architecture, splitter = shape_of(checkpoint), WordPieces(checkpoint.description["tokenizer"])
    weights = {"params": checkpoint.weights["encoder"]["encoder"]["pretrained"]}
    pieces = np.array([splitter.ids(word) for sentence in sentences for word in sentence])
    lengths = np.array(list(map(len, sentences)))
    room = room_for(pieces, lengths, architecture.window)
    pool, vectors = jax.jit(PiecePooling(architecture, 0.0).apply), {}
    for words, segments in packing.parsing_batches(lengths, 1024, room):
        vectors |= zip(words.ravel(), np.concatenate(pool(weights, pieces[words], segments)))
    return np.array([vectors[number] for number in range(len(pieces))])


def assert_equals_reference(checkpoint, name):
    expected = json.loads(REFERENCE.read_text())[name]
    np.testing.assert_allclose(word_vectors(checkpoint, SENTENCES)[:, :KEPT], expected, atol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_gives_the_outputs_of_the_transformers_library(tmp_path, family):
    assert_equals_reference(load_encoder(write_checkpoint(tmp_path / "e", family)), family)


def test_a_model_from_the_hub_gives_the_outputs_of_the_transformers_library():
    try:
        checkpoint = load_encoder(MINILM)
    except ArcbeamError as error:
        if "cannot be fetched" not in str(error):
            raise
        pytest.skip(str(error))
    assert checkpoint.provenance["name"] == MINILM
    assert_equals_reference(checkpoint, MINILM)


def test_a_piece_of_a_long_sentence_is_read_in_a_window_with_context_on_both_sides(tmp_path):
    checkpoint = load_encoder(write_checkpoint(tmp_path / "e", "roberta"))
    weights = {"params": checkpoint.weights["encoder"]["encoder"]["pretrained"][MODULE]}
    encode = jax.jit(Transformer(shape_of(checkpoint)).apply)
    held, rng = WINDOW - 2, np.random.default_rng(0)
    context = int(CONTEXT_SHARE * held)
    sentences = [rng.choice(list("abcdefgh"), n).tolist() for n in (held, held + 1, 100, 254)]
    found = iter(word_vectors(checkpoint, sentences))
    for sentence in sentences:
        ids, last = list(map(VOCABULARY.index, sentence)), len(sentence) - held
        windows = np.array([[0, *ids[start : start + held], 2] for start in range(last + 1)])
        states = np.asarray(encode(weights, windows, np.zeros_like(windows)))
        for place, vector in zip(range(len(sentence)), found):
            lowest, highest = np.clip([place + context + 1 - held, place - context], 0, last)
            candidates = [states[s, 1 + place - s] for s in range(lowest, highest + 1)]
            assert np.abs(candidates - vector).max(axis=1).min() < 1e-4


def test_every_word_gets_pieces_and_none_gets_a_marker():
    words = ["[SEP]", "\u200b", "\ud800", "b" * 5000 + "z", "New York"]
    pieces = np.array(list(map(WordPieces(encoders.tokenizer()).ids, words)))
    assert pieces.shape == (len(words), MAX_PIECES) and (pieces[:, 0] != PADDING).all()
    assert VOCABULARY.index("[SEP]") not in pieces
    assert [VOCABULARY[n] for n in pieces[3, [0, -1]]] == ["b", "##z"]

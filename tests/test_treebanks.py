"""Tests on real treebanks, which run when ARCBEAM_TEST_DATA names their folder."""

import gzip

import numpy as np
import pytest

import parser
from experiments.raw_text import running_text
from parser.corpus.pseudo_projective import lift, lower
from parser.transitions import SYSTEMS
from tests.support import twins
from tests.support.helpers import assert_valid, conllu_of, official_scores


@pytest.fixture
def treebank(data_folder):
    return lambda name, split: data_folder / "treebanks" / name / f"{name}-ud-{split}.conllu.gz"


@pytest.mark.parametrize("name", ["en_ewt", "en_gum", "en_atis", "fr_sequoia", "vi_vtb"])
def test_a_treebank_is_written_back_unchanged(treebank, name):
    path = treebank(name, "dev")
    assert conllu_of(parser.read(path)).encode() == gzip.decompress(path.read_bytes())


def test_lifting_and_every_oracle_recover_most_crossing_arcs_of_hungarian(treebank):
    words = lost = lifts = 0
    for sentence in parser.read(treebank("hu_szeged", "train")):
        tree = lift(sentence.heads, sentence.deprels)
        for name, system in SYSTEMS.items():
            state = twins.TWINS[name].start(len(sentence))
            for action in system().oracle(*tree):
                state = state.apply(action)
            assert state.tree() == tree
        words += len(sentence)
        lifts += sum(a != b for a, b in zip(tree[0], sentence.heads))
        lost += sum(a != b for a, b in zip(lower(*tree)[0], sentence.heads))
    assert lifts > 0.01 * words and lost < 0.25 * lifts


def test_any_part_of_a_hungarian_tree_survives_even_an_english_model(en, treebank):
    rng, sentences = np.random.default_rng(0), list(parser.read(treebank("hu_szeged", "dev")))
    parts = [twins.random_part(rng, sentence.heads, sentence.deprels) for sentence in sentences]
    for sentence, part in zip(sentences, parts):
        sentence.heads, sentence.deprels = part
    for parsed, part in zip(en.parse(sentences, keep_arcs=True), parts, strict=True):
        assert twins.is_tree(parsed.heads) and twins.has_part(parsed.heads, parsed.deprels, part)


@pytest.mark.parametrize(
    ("raw", "floors"),
    [
        (False, {"UPOS": 96.8, "LAS": 89.8}),
        (True, {"Words": 98.9, "Sentences": 83.0, "Lemmas": 96.4, "LAS": 87.4}),
    ],
    ids=["gold words", "raw text"],
)
def test_the_bundled_model_keeps_its_scores_and_evaluate_equals_udeval(en, treebank, raw, floors):
    gold = list(parser.read(treebank("en_ewt", "test")))
    parsed = en.parse(running_text(gold) if raw else [sentence.forms for sentence in gold])
    assert_valid(conllu_of(parsed))
    if not raw:
        for sentence, original in zip(parsed, gold):
            sentence.multiword_tokens = original.multiword_tokens
    ours, official = parser.evaluate(gold, parsed), official_scores(gold, parsed)
    assert ours.pop("FullLAS") < ours["LAS"]
    assert ours == pytest.approx({name: official[name] for name in ours})
    assert {name: min(official[name], floor) for name, floor in floors.items()} == floors

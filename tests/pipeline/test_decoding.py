"""k-best trees, scores, confidences and kept arcs, as users meet them."""

import numpy as np
import pytest

import parser
from parser.pipeline.calibration import UNDISPUTED, Calibration, Evidence
from tests.support import twins
from tests.support.helpers import SAMPLE, assert_valid, conllu_of, row, sentences_in, write

WORDS = ["I", "saw", "the", "man", "with", "a", "telescope"]


@pytest.fixture(scope="module", params=["native", "jax"])
def model(request):
    return parser.load("en", request.param)


def test_kbest_trees_are_distinct_ordered_valid_and_scored_as_by_score(model, arcbeam, tmp_path):
    text = write(tmp_path / "text", "I saw the man with a telescope.\n\nShe left early.")
    output = arcbeam("parse", text, "--kbest=4", f"--engine={model.engine.name}").out
    assert_valid(output)
    trees = sentences_in(output)
    assert [tree.rank for tree in trees] == [1, 2, 3, 4] * 2
    assert output.count("# newdoc") == 1 and output.count("# newpar") == 2
    assert [tree.heads for tree in trees[::4]] == [s.heads for s in model.parse_files(text)]
    for ranked in (trees[:4], trees[4:]):
        assert len({(*tree.heads, *tree.deprels) for tree in ranked}) == 4
        assert [t.score for t in ranked] == sorted((t.score for t in ranked), reverse=True)
    assert model.score(trees) == pytest.approx([tree.score for tree in trees], abs=2e-3)


def test_derivations_that_lower_to_one_tree_count_once(model):
    trees = model.parse([["It", "works"]], kbest=200, beam_size=200)
    assert 20 < len(trees) == len({(*tree.heads, *tree.deprels) for tree in trees})
    assert (
        len(trees)
        < sum(bool(a.label) for a in model.engine.components.parser.inventory.actions) - 1
    )


def test_score_takes_any_tree_and_nothing_else(model):
    (best,) = model.parse([WORDS])
    crossing, unknown = best.copy(), best.copy()
    crossing.heads[6], crossing.deprels[6], unknown.deprels[0] = 1, "nmod", "no_such_label"
    scores = model.score([best, crossing.to_tokenlist(), unknown])
    assert scores[0] > scores[1] > scores[2] == -np.inf
    unlearned = best.copy()
    unlearned.heads[0] = 4  # a subject under the object, which lifting moves back to the verb
    assert model.score([unlearned, crossing, unknown]) == pytest.approx(scores)
    with pytest.raises(parser.ArcbeamError, match="HEAD is missing"):
        model.score([WORDS])


def test_confidences_join_misc_once_and_change_no_tree(model):
    plain = model.parse(parser.read(SAMPLE))
    confident = model.parse(plain, confidence=True)
    assert_valid(conllu_of(confident))
    assert model.parse(confident, confidence=True) == confident
    for old, new in zip(*([w for s in parse for w in s] for parse in (plain, confident))):
        assert old.confidence is None and 0 <= new.confidence <= new.head_confidence <= 1
        assert new._replace(misc="|".join(new.misc.split("|")[2:]) or "_") == old
    clear, salad = model.parse(
        [["She", "reads", "books"], ["of", "up", "the", "if"]], confidence=True
    )
    assert min(w.confidence for w in clear) > 0.9 > 0.6 > min(w.confidence for w in salad)


def test_a_margin_of_0_is_greedy_and_confidences_follow_the_pruned_tree(model):
    def heads(**options):
        return [sentence.heads for sentence in model.parse(salads, **options)]

    rng, words = np.random.default_rng(0), [w for s in parser.read(SAMPLE) for w in s.forms]
    salads = rng.choice(words, (40, 9)).tolist()
    for decoder in ("softmax", "structured"):
        greedy = heads(beam_size=1, decoder=decoder)
        assert heads(beam_margin=0, decoder=decoder) == greedy != heads(kbest=1, decoder=decoder)
    assert heads(beam_margin=0) == heads(beam_margin=0, confidence=True)
    assert heads(beam_margin=np.inf) == heads(kbest=1)


def test_calibration_recovers_known_probabilities():
    rng = np.random.default_rng(0)
    clue, labels = rng.exponential(300, 40_000), rng.choice(["a", "b"], 40_000)
    clue[::5] = UNDISPUTED
    truth = np.stack([1 - 0.7 * np.exp(-clue / 200), np.where(labels == "a", 0.9, 0.6)])
    evidence = Evidence(clue[:, None], labels.tolist())
    fitted = Calibration.fit(evidence, *(rng.random(truth.shape) < truth))
    assert np.abs(Calibration(**fitted.describe()).probabilities(evidence) - truth).mean() < 0.01


@pytest.mark.parametrize(("head", "label"), [(2, "obl"), (4, "nmod")])
def test_a_kept_head_shapes_the_rest_of_the_tree(model, head, label):
    sentence = parser.Sentence.from_words(WORDS)
    sentence.heads[6] = head
    (parsed,) = model.parse(sentence, keep_arcs=True)
    assert (parsed.heads, parsed.deprels[6]) == ([2, 0, 4, 2, 7, 7, head], label)


def test_crossing_arcs_and_new_labels_are_kept_in_every_ranked_tree(model):
    sentence = parser.Sentence.from_words(WORDS)
    sentence.heads[0], sentence.deprels[0], sentence.deprels[1] = 4, "mine", "root"
    trees = model.parse(sentence, keep_arcs=True, kbest=3, confidence=True)
    assert len(trees) == 3 and next(iter(trees[0])).confidence == 1
    for tree in trees:
        assert twins.is_tree(tree.heads) and (tree.heads[:2], tree.deprels[0]) == ([4, 0], "mine")


@pytest.mark.parametrize(
    ("arcs", "message"),
    [
        ([(2, "_"), (1, "_"), ("_", "_")], "in.conllu:1: the heads form a cycle: 1 -> 2 -> 1"),
        ([("_", "_"), (2, "_"), ("_", "_")], "in.conllu:2: the heads form a cycle: 2 -> 2"),
        ([(0, "_"), ("_", "_"), ("_", "root")], "in.conllu:3: a second root"),
        ([("_", "_"), (9, "_"), ("_", "_")], "in.conllu:2: HEAD is 9, out of range"),
    ],
)
def test_arcs_that_no_tree_can_hold_are_named(arcbeam, tmp_path, arcs, message):
    write(tmp_path / "in.conllu", "".join(row(n, "a", *arc) for n, arc in enumerate(arcs, 1)))
    code, out, err = arcbeam("parse", "in.conllu", "--keep_arcs")
    assert (code, out) == (1, "") and message in err
    skipped = arcbeam("parse", "in.conllu", "--keep_arcs", "--skip_invalid")
    assert skipped.code == 0 and "skipped 1 invalid sentence" in skipped.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kbest": 0}, "kbest must be between 1 and"),
        ({"beam_margin": -1}, "beam_margin must be 0 or more"),
        ({"beam_margin": np.nan}, "beam_margin must be 0 or more"),
        ({"kbest": 5, "beam_size": 2}, "the beam's 2, not 5"),
        ({"confidence": True, "beam_size": 3}, "calibrated for the default search"),
        ({"kbest": 2, "until": "tag"}, "need trees"),
    ],
)
def test_misuse_is_explained(model, options, message):
    with pytest.raises(parser.ArcbeamError, match=message):
        model.parse("a", **options)

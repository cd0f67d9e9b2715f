import itertools
import json
import re
import shlex

import jax
import numpy as np
import pytest

import parser
from parser.corpus import guesses
from parser.jax_engine.engine import JaxEngine
from parser.models.layers.losses import cross_entropy, decision_loss
from parser.pipeline import model_folder
from parser.training.adapting import completion
from parser.training.adapting.blending import least_as_good
from parser.training.data.configurations import gold_configurations
from parser.training.data.examples import EncoderExamples
from parser.training.data.target_trees import gold_trees
from tests.support.helpers import REPOSITORY, SAMPLE, SMALL, conllu_of, write

GOLD = list(parser.read(SAMPLE))
PARTS = ["We", "They", "My sister"], ["flew", "drove", "moved"], ["Oslo", "Lima", "the coast"]
TRIPS = [
    f"{a} {b} to {c}{d}." for a, b, c, d in itertools.product(*PARTS, ["", " again", " today"])
]


def thinned(sentence, every):
    """Keeps the annotation of every so many words."""
    sentence = sentence.copy()
    for place in (place for place in range(len(sentence)) if place % every):
        sentence.heads[place], sentence.deprels[place], sentence.upos[place] = None, "_", "_"
    return sentence


def with_goal(sentence):
    sentence.deprels[sentence.heads[sentence.forms.index("to")] - 1] = "obl:goal"
    return sentence


def test_the_manuals_loop_teaches_a_new_label_and_forgets_little(arcbeam, tmp_path):
    page = (REPOSITORY / "docs" / "adapting.md").read_text("utf-8").replace("=en ", "=en_fast ")
    pick, train, pick_again, _ = map(shlex.split, re.findall(r"(?m)^ +arcbeam (.*)", page))
    (tmp_path / "texts").mkdir()
    write(tmp_path / "texts" / "trips.txt", "\n\n".join(TRIPS))
    assert arcbeam(*pick).code == 0
    assert "nothing is checked yet" in arcbeam(*train).err

    *done, last = parser.read(tmp_path / "round1.conllu")
    write(tmp_path / "round1.conllu", conllu_of([*map(with_goal, done), last]))
    result = arcbeam(*train, "--max_epochs=3")
    assert result.code == 0 and "leaving out 1 sentence" in result.err and "keeps" in result.err
    old, new = parser.load("en_fast"), parser.load(tmp_path / "adapted1")
    assert new.parse("Her uncle sailed to Cuba.")[0].deprels[4] == "obl:goal"
    before, after = (parser.evaluate(GOLD, model.parse(GOLD))["LAS"] for model in (old, new))
    assert after > before - 3

    assert arcbeam(*pick_again).code == 0
    assert len(list(parser.read(tmp_path / "round2.conllu"))) == len(TRIPS) - 50


def test_without_a_gain_the_old_weights_stay_and_it_says_so(arcbeam, tmp_path):
    old = parser.load("en_fast")
    write(tmp_path / "new", conllu_of(old.parse("\n\n".join(TRIPS[:12]))))
    write(tmp_path / "dev", conllu_of(old.parse(GOLD)))
    write(tmp_path / "text.txt", "\n".join([*TRIPS[12:], "Heavy rain closed several schools."]))
    flags = "--train=new", "--dev=dev", "--text=text.txt", "--model=m", "--max_epochs=1"
    result = arcbeam("train", "--init_from=en_fast", *flags)
    assert result.code == 0 and "warning: continuing gained nothing" in result.err
    assert re.search(r"before -> after: .* LAS (\S+) -> \1,", result.err)
    new = parser.load(tmp_path / "m")
    assert new.info["continued"]["change_share"] == 0
    assert [s.heads for s in new.parse(GOLD)] == [s.heads for s in old.parse(GOLD)]
    rehearsed = json.loads((tmp_path / "m" / "metrics.jsonl").read_text().splitlines()[-1])
    assert rehearsed["updates"] == 2 * 16  # each pass has a batch of gold, and one of the text


def test_a_new_model_learns_from_trees_that_are_all_partial(tmp_path):
    path = write(tmp_path / "partial", conllu_of(thinned(sentence, 2) for sentence in GOLD))
    settings = SMALL | {"structured.max_epochs": 0, "tokenizer.max_epochs": 1}
    model = parser.train(path, tmp_path / "m", settings=settings)
    given = [pair for s, gold in zip(model.parse(GOLD), GOLD) for pair in zip(s[::2], gold[::2])]
    assert np.mean([a.head == b.head for a, b in given]) > 0.4
    assert "_" not in model.engine.components.parser.labels.entries


@pytest.mark.parametrize(
    ("columns", "message"),
    [({}, "bare:1: has no annotation to learn from"), ({"upos": "X"}, "no word of the training")],
)
def test_nothing_to_learn_from_is_refused(tmp_path, columns, message):
    sentence = parser.Sentence.from_words(["a", "b"])
    sentence.upos[0] = columns.get("upos", "_")
    with pytest.raises(parser.ArcbeamError, match=message):
        parser.train(write(tmp_path / "bare", sentence.to_conllu()), tmp_path / "m")
    assert not (tmp_path / "m" / "checkpoints").exists()


def test_completion_keeps_what_is_given_and_only_that_counts_fully(en):
    partial = [thinned(sentence, 3) for sentence in GOLD]
    for whole in (completion.completed_blindly(partial), completion.completed(partial, en)):
        assert parser.evaluate(whole, whole)["LAS"] == 100
        assert [[w[6:8] for w in s[::3]] for s in whole] == [[w[6:8] for w in s[::3]] for s in GOLD]
        is_open = [head is None for sentence in partial for head in sentence.heads]
        assert guesses.are_unchecked(whole, "heads").tolist() == is_open

    engine = JaxEngine.open(model_folder.read("en_fast"))
    (sentence,) = en.parse("She reads old books")

    def decisions(sentence):
        trees = gold_trees(engine.components.config, [sentence])
        tags = engine.components.tagset.encode([sentence])
        found = gold_configurations(
            engine.parser, EncoderExamples.of(engine, [sentence], trees, tags)
        )
        labels = (engine.parser.inventory.actions[number].label for number in found.actions)
        return list(zip(labels, found.weights.astype(float).round(2), found.has_open_label))

    assert {rest[1:] for rest in decisions(sentence)} == {(1, False)}
    sentence.heads[:3], sentence.deprels[:3] = [None] * 3, ["_"] * 3
    found = decisions(completion.completed([sentence], en)[0])
    assert {("nsubj", 0.1, True), ("", 0.1, False), ("amod", 1, True), ("obj", 1, False)} <= set(
        found
    )


def test_an_open_label_leaves_only_the_kind_of_action_to_learn():
    logits, kinds = np.array([[0.0, 1.0, 2.0, -np.inf]] * 2), np.array([0, 1, 1, 2])
    gold, weights = np.array([1, -1]), np.array([0.5, 0.0])
    closed, is_open = np.zeros(2, bool), np.ones(2, bool)
    assert decision_loss(logits, kinds, gold, weights, closed) == pytest.approx(
        0.5 * cross_entropy(logits, gold)
    )
    loss, gradient = jax.value_and_grad(decision_loss)(logits, kinds, gold, weights, is_open)
    assert loss == pytest.approx(-0.5 * np.log(1 - 1 / np.exp(logits[0]).sum()), abs=1e-6)
    assert gradient[0, 0] > 0 > gradient[0, 2] and not gradient[1].any()


def test_the_least_change_wins_unless_a_larger_one_is_clearly_better():
    def results(*gains):
        return [np.arange(100.0) < gain for gain in gains]

    assert least_as_good([own.astype(float) for own in results(50, 52, 54)]) == 0
    assert least_as_good([own.astype(float) for own in results(50, 60, 79, 79, 80, 70)]) == 3
    mixed = (np.arange(100) < 50).astype(float), (np.arange(100) >= 35).astype(float)
    assert least_as_good(mixed) == 0  # it mends 50 words, but breaks 35

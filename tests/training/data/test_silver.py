import re
import shlex
import shutil
from collections import Counter

import numpy as np
import pytest

import parser
from parser.base.errors import BadSentences
from parser.config.presets import configure
from parser.features.spelling import best_features, word_features
from parser.formats.source import Source
from parser.pipeline import model_folder
from parser.training.data import silver as silver_module
from parser.training.data.mixture import Mixture
from parser.training.data.pretrained_vectors import standardize
from parser.training.data.silver import Silver
from parser.training.data.target_trees import gold_trees
from parser.training.data.treebanks import usable_trees
from tests.support.helpers import (
    QUICK,
    REPOSITORY,
    RUNS,
    SAMPLE,
    conllu_of,
    flags_of,
    metrics_in,
    row,
    weights_in,
    write,
)
from tests.support.stages import first_steps

GOLD = list(parser.read(SAMPLE))


def renamed(number):
    """The sample with other words."""
    sentences = [sentence.copy() for sentence in GOLD]
    for sentence in sentences:
        sentence.forms = [f"{form}{'abcdefgh'[number]}" for form in sentence.forms]
    return sentences


def read_silver(path, **settings):
    config = configure("weiss", settings)
    silver = Silver(config, gold_trees(config, GOLD), seed=1)
    silver.add(str(path), usable_trees(Source(path), BadSentences(), 100))
    return silver


def test_the_documented_commands_go_from_a_treebank_and_text_to_a_model(arcbeam, trained, tmp_path):
    page = (REPOSITORY / "docs" / "unlabeled.md").read_text(encoding="utf-8")
    install, *commands = re.search(r"(?s)```sh\n(.*?)```", page)[1].replace("\\\n", "").splitlines()
    assert install == "pip install '.[embed]'"
    for split in ("train", "dev"):
        shutil.copy(SAMPLE, tmp_path / f"{split}.conllu")
    lines = [sentence.text for sentence in GOLD]
    lines += [line.replace("The", word) for word in ("A", "Every") for line in lines]
    write(tmp_path / "text.txt", "\n\n".join(lines))
    # Other tests share the two teachers, so their commands find them trained.
    for folder, run in {"first": "accurate", "second": "zhang_nivre"}.items():
        shutil.copytree(trained(run), tmp_path / folder)
    sizes = {"first": RUNS["accurate"], "second": RUNS["zhang_nivre"], "final": ("weiss", QUICK)}
    for _, *arguments in map(shlex.split, commands):
        if arguments[0] == "train":
            arguments += flags_of(*sizes[re.search(r"--model=(\w+)", " ".join(arguments))[1]])[1:]
        if "--model=final" in arguments:  # on a dev set that its teachers have not learned
            write(tmp_path / "dev.conllu", re.sub(r"\t[.?!]\t", "\t..\t", SAMPLE.read_text()))
        result = arcbeam(*arguments)
        assert result.code == 0, result.err

    components, _, info, *_ = model_folder.read(tmp_path / "final")
    assert info["dev_scores"]["LAS"] > 75 and info["silver"]["words"] > 50
    assert "every" in components.vectors.words.entries
    updates = {row["stage"]: row["updates"] for row in metrics_in(tmp_path / "final")}
    gold_only = {row["stage"]: row["updates"] for row in metrics_in(trained("weiss"))}
    assert updates["perceptron"] == gold_only["perceptron"]
    assert arcbeam("export", "--model=final", "--output=copy").code == 0
    assert weights_in(tmp_path / "copy") == weights_in(tmp_path / "final")
    for flag in ("--vectors", "--silver"):
        refused = arcbeam(*(argument for argument in arguments if not argument.startswith(flag)))
        assert refused.code == 1 and f"holds a run with other {flag}" in refused.err


def test_a_word_outside_the_treebank_is_parsed_by_its_vector(tmp_path):
    """Only the vector tells whether the first word is a subject or a vocative."""
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefgh"), 8)) for _ in range(120)]
    labels = ["nsubj", "vocative"] * 60
    rows = (row(1, w, 2, label) + row(2, "go", 0, "root") for w, label in zip(words[:100], labels))
    treebank = write(tmp_path / "train", "\n".join(rows))
    values = rng.normal(0, 0.2, (120, 7)) + np.resize([1, -1], 120)[:, None]
    lines = (f"{word} {' '.join(map(str, numbers))}\n" for word, numbers in zip(words, values))
    settings = QUICK | {"structured.max_epochs": 0, "structured.beam_size": 1}
    settings |= {"vectors.max_size": 5, "vectors.max_new_words": 18}
    vectors = write(tmp_path / "vectors", "".join(lines))
    parser.train(
        treebank, tmp_path / "m", dev=treebank, preset="weiss", vectors=vectors, settings=settings
    )
    parsed = parser.load(tmp_path / "m").parse([[word.title(), "go"] for word in words[100:]])
    assert [sentence.deprels[0] for sentence in parsed[:18]] == labels[:18]
    assert parsed[18].deprels == parsed[19].deprels, "past the cap, words are alike unknown"


@pytest.mark.parametrize(
    ("run", "grows", "stays"),
    [("accurate", ["pretraining"], ["global"]), ("eisner", ["tagger", "perceptron"], [])],
)
def test_silver_and_vectors_reach_the_stages_that_they_should(tmp_path, run, grows, stays):
    silver = write(tmp_path / "silver", conllu_of(renamed(0) + renamed(1)))
    vectors = write(tmp_path / "vectors", "the 1 0\ndog 0 1\ndoga 1 1\n")
    settings = {"tagger.min_updates": 0}

    def count(stage, state, batches):
        reads_vectors = "word_vectors" in str(state)
        return len(batches), reads_vectors

    plain = first_steps(run, count, settings)
    mixed = first_steps(run, count, settings, silver=silver, vectors=vectors)
    assert all(mixed[name][0] > 2 * plain[name][0] for name in grows)
    assert all(mixed[name][0] == plain[name][0] for name in stays)
    assert mixed[grows[0]][1] and not plain[grows[0]][1]


@pytest.mark.parametrize("chunk_words", [100, 10_000])
def test_epochs_hold_all_the_gold_and_go_round_the_silver(tmp_path, monkeypatch, chunk_words):
    monkeypatch.setattr(silver_module, "CHUNK_WORDS", chunk_words)
    sentences = [sentence for number in range(4) for sentence in renamed(number)]
    silver = read_silver(write(tmp_path / "s", conllu_of(sentences)), **{"silver.ratio": 2})
    sizes = []

    def one_pass(chunk, rng):
        sizes.append(sum(map(len, chunk)) * (chunk is not GOLD))
        return [(*s.forms, *s.upos, *s.feats, *s.heads, *s.deprels) for s in chunk]

    batches = Mixture(GOLD, silver, lambda chunk: chunk).batches(one_pass)
    epochs = [list(batches(np.random.default_rng(n), n)) for n in (1, 2)]
    assert max(sizes) < 1.5 * chunk_words
    assert [len(epoch) for epoch in epochs] == [3 * len(GOLD)] * 2
    assert Counter(epochs[0] + epochs[1]) == Counter(one_pass(2 * GOLD + sentences, None))


def test_an_epoch_can_hold_all_the_silver_whose_arrays_are_then_made_once(tmp_path):
    sentences = [sentence for number in range(5) for sentence in renamed(number)]
    settings = {"silver.ratio": 2, "silver.epoch": "silver"}
    silver, prepared = read_silver(write(tmp_path / "s", conllu_of(sentences)), **settings), []
    mixture = Mixture(GOLD, silver, lambda chunk: prepared.append(chunk) or chunk)
    batches = mixture.batches(lambda chunk, rng: [tuple(s.forms) for s in chunk])
    epochs = [list(batches(np.random.default_rng(n), n)) for n in (1, 2)]
    wanted = Counter(tuple(sentence.forms) for sentence in 3 * GOLD + sentences)
    assert Counter(epochs[0]) == Counter(epochs[1]) == wanted and epochs[0] != epochs[1]
    assert sum(map(len, prepared)) == len(sentences) and mixture.growth == pytest.approx(8)


def test_the_best_features_are_common_words_and_what_several_words_share():
    forms = {"the": 50, "walked": 3, "talked": 3, "Zoe": 1}
    features = best_features(word_features, forms, 100)
    assert {"wthe", "wzoe", "bed", "dlked"} <= set(features) and "2th" not in features
    assert features.index("wthe") < features.index("bed") < features.index("wwalked")
    assert best_features(word_features, forms, 2) == features[:2]


def test_trees_of_another_scheme_are_left_out_and_counted(tmp_path, caplog):
    foreign = row(1, "of", 0, "root") + row(2, "it", 1, "pobj") + "\n"
    silver = read_silver(write(tmp_path / "s", foreign + conllu_of(GOLD)))
    assert silver.describe()["sentences"] == len(GOLD) and silver.ratio == 1
    assert "left out 1 sentence with arcs that the treebank lacks (pobj)" in caplog.text
    with pytest.raises(parser.ArcbeamError, match=r"no usable sentence.*\(pobj\)"):
        read_silver(write(tmp_path / "s", foreign))
    with pytest.raises(parser.ArcbeamError, match="s:2: HEAD is missing"):
        read_silver(write(tmp_path / "s", row(1, "of", 0, "root") + row(2, "it")))


def test_wide_vectors_keep_their_main_directions():
    rng = np.random.default_rng(0)
    values = 50 * rng.standard_normal((40, 3)) @ rng.standard_normal((3, 20))
    whole, reduced = standardize(values, 20), standardize(values, 3)
    assert reduced.shape == (40, 3)
    np.testing.assert_allclose(reduced @ reduced.T, whole @ whole.T, atol=1e-6)

import dataclasses
from collections import Counter

import pytest

import parser
from parser.corpus.trees import Tree
from parser.features.tree_rules import TreeRules
from parser.loading import model_of
from parser.pipeline import model_folder
from tests.support.helpers import SAMPLE, row, sentences_in

CLAUSE = Tree([2, 3, 0, 3, 3], ["det", "nsubj", "root", "obj", "punct"])
TAGS = ["DET", "NOUN", "VERB", "PRON", "PUNCT"]


def test_rules_need_evidence():
    rules = TreeRules.learn([CLAUSE] * 300, [TAGS] * 300, 8)
    assert "PUNCT" in rules.leaf_tags and "NOUN" not in rules.leaf_tags
    assert ["nsubj", "nsubj"] in rules.exclusive and ["nsubj", "obj"] not in rules.exclusive
    assert "NOUN" in rules.childless["det"] and "DET" not in rules.childless["det"]
    assert not TreeRules.learn([CLAUSE] * 5, [TAGS] * 5, 8)


def test_a_rare_subtype_obeys_the_rules_of_its_type_unless_it_breaks_them():
    rare = CLAUSE._replace(labels=["det:poss", *CLAUSE.labels[1:]])
    rules = TreeRules.learn([CLAUSE] * 3000 + [rare], [TAGS] * 3000 + [["PRON", *TAGS[1:]]], 8)
    assert "PRON" in rules.childless["det"]
    assert "NOUN" in rules.childless["det:poss"] and "PRON" not in rules.childless["det:poss"]


def test_a_continued_model_keeps_the_rules_that_its_new_trees_obey():
    base = TreeRules.learn([CLAUSE] * 300, [TAGS] * 300, 8)
    twice = CLAUSE._replace(labels=["det", "nsubj", "root", "nsubj", "punct"])
    rules = TreeRules.learn([twice], [TAGS], 8, base)
    assert ["nsubj", "nsubj"] not in rules.exclusive and ["obj", "obj"] in rules.exclusive


def under(rules, name, engine="jax"):
    saved = model_folder.read(name)
    components = dataclasses.replace(saved.components, tree_rules=rules)
    return model_of(saved._replace(components=components, checksum=None), engine)


def breaches(sentences):
    """Of rules that the sample often breaks, so that a model which ignored them would too."""
    words = [(number, word) for number, sentence in enumerate(sentences) for word in sentence]
    families = Counter(
        (number, word.head) for number, word in words if word.deprel in ("nsubj", "obj")
    )
    return (
        sum(count > 1 for count in families.values()),
        sum(word.deprel == "case" and word.upos == "ADP" for _, word in words),
        sum(
            word.head > 0 and sentences[number].upos[word.head - 1] == "PROPN"
            for number, word in words
        ),
    )


@pytest.mark.parametrize("run", ["weiss", "zhang_nivre", "eisner"])
def test_every_kind_of_search_obeys(run, trained):
    pairs = [["nsubj", "nsubj"], ["nsubj", "obj"], ["obj", "obj"]]
    rules = TreeRules(["PROPN"], {"case": ["ADP"]}, {"case": ["ADP"]}, pairs)
    gold = list(parser.read(SAMPLE))
    assert all(breaches(gold))
    assert breaches(under(rules, trained(run)).parse(gold)) == (0, 0, 0)


@pytest.mark.parametrize("engine", ["jax", "native"])
def test_with_an_encoder_a_sure_tag_binds_the_label_and_given_arcs_overrule(engine):
    model = under(TreeRules(childless={"det": ["DET"], "nsubj": ["PRON"]}), "en", engine)
    (free,) = model.parse([["She", "fed", "the", "cat", "."]])
    assert (free.upos[0], free.upos[2]) == ("PRON", "DET")
    assert free.deprels[0] != "nsubj" and free.deprels[2] != "det"
    text = row(1, "She") + row(2, "fed") + row(3, "the", 4, "det") + row(4, "cat") + "\n"
    (kept,) = model.parse(sentences_in(text), keep_arcs=True)
    assert kept.deprels[0] != "nsubj" and (kept.heads[2], kept.deprels[2]) == (4, "det")


def test_a_doubtful_tag_yields_to_the_label(en, monkeypatch):
    monkeypatch.setattr("parser.models.encoder.TAG_MARGIN", 100.0)
    words = [["She", "fed", "the", "cat", "."]]
    (before,) = en.parse(words)
    (after,) = under(TreeRules(childless={"det": ["DET"]}), "en").parse(words)
    assert after.deprels == before.deprels
    assert [a != b for a, b in zip(before.upos, after.upos)] == [False, False, True, False, False]

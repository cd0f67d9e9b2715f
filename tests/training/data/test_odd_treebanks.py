"""Treebanks with several roots in a sentence, or without their words."""

import pytest

import parser
from parser.transitions.arc_hybrid import ArcHybrid
from tests.support.helpers import RUNS, SAMPLE, conllu_of, row, write


def with_punctuation_on_the_root():
    sentences = list(parser.read(SAMPLE))
    for sentence in sentences:
        sentence.heads = [0 if word.deprel == "punct" else word.head for word in sentence]
    return sentences


@pytest.mark.parametrize("run", ["accurate", "chu_liu_edmonds"])
def test_several_roots_are_learned_and_written(tmp_path, run):
    """This is also the one full run of arc-hybrid, which the graph parser ignores."""
    gold, (preset, settings) = with_punctuation_on_the_root(), RUNS[run]
    settings = settings | {"network.system": "arc_hybrid"}
    path = write(tmp_path / "train.conll", conllu_of(gold))
    parser.train(path, tmp_path / "m", dev=path, preset=preset, settings=settings)
    model = parser.load(tmp_path / "m")
    parsed = model.parse(gold)
    assert parser.evaluate(gold, parsed, by="label")["by_label"]["punct"]["LAS"] > 90
    assert {w.deprel for s in parsed for w in s} <= {w.deprel for s in gold for w in s}
    assert model.parse(gold, keep_arcs=True)[0].heads == gold[0].heads
    partial = gold[0].copy()
    partial.deprels = ["_"] * len(partial)
    for head in (0, 3):
        partial.heads[-1] = head
        assert model.parse(partial, keep_arcs=True)[0].heads == partial.heads
    if run == "accurate":
        assert (
            isinstance(model.engine.parser.system, ArcHybrid) and "global" in model.info["stages"]
        )
        assert len({(*tree.heads, *tree.deprels) for tree in model.parse(gold[0], kbest=3)}) == 3
        (best,) = model.parse(gold[0], kbest=1, confidence=True)
        assert best.heads.count(0) == 2 and model.score(best) == pytest.approx(
            [best.score], abs=0.01
        )
        report = parser.tritrain(path, tmp_path / "silver", parsers=tmp_path / "m")
        assert report["kept"]["sentences"] == len(gold)


def test_withheld_words_are_refused(arcbeam, tmp_path):
    sentences = list(parser.read(SAMPLE))
    for sentence in sentences:
        sentence.forms = ["_"] * len(sentence)
    write(tmp_path / "t", row(1, "_", 0, "root", upos="SYM") + "\n" + conllu_of(sentences))
    code, _, err = arcbeam("train", "--train=t", "--model=m", "--preset=mst", "--max_epochs=1")
    assert code == 1 and "t:3: the words are withheld" in err

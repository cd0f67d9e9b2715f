"""What described a tree goes when `parse` or `combine` replaces it."""

import pytest

from tests.formats.test_conllu import RICH
from tests.support.helpers import SAMPLE, sentences_in, write


def test_old_confidences_ranks_and_scores_go(arcbeam, tmp_path):
    arcbeam("parse", SAMPLE, "--keep_arcs", "--confidence", "--kbest=1", "--output=old.conllu")
    old = (tmp_path / "old.conllu").read_text()
    assert all(part in old for part in ("Confidence=1.000", "# rank", "# score"))
    for flags in ([], ["--keep_arcs"], ["--kbest=2"]):
        assert arcbeam("parse", "old.conllu", *flags) == arcbeam("parse", SAMPLE, *flags)
    assert arcbeam("parse", "old.conllu", "--until=tokenize").out == old


@pytest.mark.parametrize(
    ("text", "flags", "stays"),
    [
        (RICH, [], False),
        (RICH, ["--kbest=2"], False),
        (RICH.replace("\t4\tcase", "\t_\tcase"), ["--keep_arcs"], False),
        (RICH, ["--keep_arcs"], True),
        (RICH, ["--keep_arcs", "--confidence"], True),
        (RICH, ["--until=tag"], True),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_the_enhanced_graph_stays_only_with_the_whole_tree(arcbeam, tmp_path, text, flags, stays):
    (before,) = sentences_in(text)
    after = sentences_in(arcbeam("parse", write(tmp_path / "in", text), *flags).out)[-1]
    wanted = (before.deps, before.empty_nodes) if stays else (["_"] * len(before), [])
    assert (after.deps, after.empty_nodes) == wanted
    assert after.misc[2].endswith("Gloss=in side")


def test_the_projective_tree_of_conll_x_goes(arcbeam, tmp_path):
    text = "1\tMs.\t_\tNNP\tNNP\t_\t2\tnn\t2\tnn\n2\tHaag\t_\tNNP\tNNP\t_\t0\troot\t0\troot\n\n"
    (sentence,) = sentences_in(arcbeam("parse", write(tmp_path / "in", text)).out)
    assert sentence.deps == sentence.misc == ["_", "_"]


def test_combine_drops_what_described_the_first_tree(arcbeam, tmp_path):
    first = RICH.replace("Gloss=", "Confidence=0.9|HeadConfidence=1|Gloss=")
    write(tmp_path / "a", f"# rank = 1\n# score = -2\n{first}")
    write(tmp_path / "b", RICH.replace("\t4\tcase", "\t2\tcase"))
    assert arcbeam("combine", "a", "a", "b").out == RICH
    (changed,) = sentences_in(arcbeam("combine", "a", "b", "b").out)
    assert (changed.heads[2], changed.misc[2], changed.rank) == (2, "Gloss=in side", None)
    assert set(changed.deps) == {"_"} and not changed.empty_nodes


def test_tritrain_cannot_believe_the_confidences_of_an_earlier_tree(arcbeam):
    arcbeam("parse", SAMPLE, "--keep_arcs", "--confidence", "--output=sure")
    arcbeam("parse", "sure", "--output=again")
    code, _, err = arcbeam("tritrain", "--parsers=again", "--min_confidence=0.99", "--output=out")
    assert code == 1 and "needs Confidence=" in err

import itertools
import random
import re
from xml.etree import ElementTree

import pytest

import parser
from parser.drawing import layout, svg
from tests.support.helpers import SAMPLE, row, sentences_in, write

SVG = "{http://www.w3.org/2000/svg}"
TREE = row(1, "She", 2, "nsubj") + row(2, "reads", 0, "root") + row(3, "old", 4, "amod")
TREE += row(4, "books", 2, "obj")


def texts(svg):
    return {t.text: t.attrib for t in ElementTree.fromstring(svg).iter(f"{SVG}text")}


def test_the_terminal_shows_arcs_and_errors(arcbeam, tmp_path):
    write(tmp_path / "gold", f"{TREE}\n{TREE}")
    write(tmp_path / "found", f"{TREE}\n{TREE.replace('obj', 'obl')}".replace("nsubj", "nsubj:x"))
    assert arcbeam("show", "found", "--gold=gold", "--errors_only").out.splitlines() == [
        "# She reads old books",
        "  ┌─▶ 1  nsubj:x(2)  _            She",
        "┌─┴─● 2  root(0)     _            reads",
        "│ ┌─▶ 3  amod(4)     _            old",
        "└─┴─▶ 4  obl(2)      _  ✗ obj(2)  books",
        "",
    ]
    assert arcbeam("show", "found", "--gold=gold", "--output=t.svg").code == 0
    colours = {t: a["fill"] for t, a in texts((tmp_path / "t.svg").read_text()).items()}
    assert (colours["obl"], colours["obj"]) == (svg.WRONG, svg.GOLD)
    assert colours["nsubj:x"] == svg.INK


@pytest.mark.parametrize("kind", ["text", "svg", "html"])
def test_markup_and_control_characters_stay_text(arcbeam, tmp_path, kind):
    lines = "# sent_id = <script>\n" + row(1, "<script>", 0, "<script>", upos='"><script>')
    write(tmp_path / "t.conllu", lines + row(2, "\x1b[2J&\u202e", 1, "dep"))
    out = arcbeam("show", "t.conllu", f"--output_format={kind}").out
    assert "\x1b" not in out and "\u202e" not in out
    if kind != "text":
        assert "<script" not in out and not re.search(r"(src|href)=|url\(", out)
        assert "<script>" in texts(re.search("(?s)<svg.*</svg>", out)[0])


def test_right_to_left_words_run_from_the_right():
    (sentence,) = sentences_in(row(1, "היא", 2, "nsubj") + row(2, "קוראת", 0, "root"))
    found = texts(svg.image([(sentence, None)]))
    assert float(found["היא"]["x"]) > float(found["קוראת"]["x"])
    assert 'dir="rtl"' in sentence._repr_html_()


def test_arcs_that_overlap_never_share_a_level():
    rng = random.Random(0)
    for length in range(1, 30):
        sentence = parser.Sentence.from_words(["a"] * length)
        sentence.heads = [rng.choice([None, *range(length + 1)]) for _ in range(length)]
        arcs = layout.stack_arcs(sentence, range(1, length + 1))
        for a, b in itertools.combinations(arcs, 2):
            if max(min(a[:2]), min(b[:2])) < min(max(a[:2]), max(b[:2])):
                assert a.level < b.level
        assert "<svg" in sentence._repr_html_()


def test_raw_text_is_parsed_first_and_bad_trees_are_named(arcbeam, tmp_path):
    write(tmp_path / "text", "Dogs bark. Cats sleep.")
    out = arcbeam("show", "text", "--max_sentences=1").out
    assert "nsubj(2)" in out and "Cats" not in out
    code, _, err = arcbeam("show", write(tmp_path / "t.conllu", row(1, "a", 7, "dep")))
    assert code == 1 and "t.conllu:1: HEAD is 7" in err
    assert "word 1 is 'Dogs'" in arcbeam("show", "text", f"--gold={SAMPLE}").err


def test_another_subtype_is_an_error(arcbeam, tmp_path):
    write(tmp_path / "gold", TREE.replace("obj", "comp:obj"))
    write(tmp_path / "found", TREE.replace("obj", "comp:obl"))
    assert "✗ comp:obj(2)" in arcbeam("show", "found", "--gold=gold", "--errors_only").out

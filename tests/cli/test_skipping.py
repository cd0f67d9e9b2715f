"""Files stay aligned when only one of them has an invalid sentence."""

import json

import pytest

import parser
from parser.evaluation import scores
from tests.support.helpers import SAMPLE, conllu_of, sentences_in, write

GOLD = list(parser.read(SAMPLE))
TEXTS = [sentence.to_conllu() for sentence in GOLD]


def broken(*numbers):
    return "".join(t.replace("\n2\t", "\nx\t") if n in numbers else t for n, t in enumerate(TEXTS))


def without(*numbers):
    return "".join(text for number, text in enumerate(TEXTS) if number not in numbers)


CASES = {
    "one side": (broken(3), broken(), [3]),
    "first and last": (broken(), broken(0, 39), [0, 39]),
    "both sides": (broken(2, 4, 5), broken(4, 7), [2, 4, 5, 7]),
    "a long run": (broken(*range(5, 30)), broken(), range(5, 30)),
    "parsed with skipping": (broken(3), without(3), [3]),
    "no blank line": (broken().replace(TEXTS[3], TEXTS[3][:-1]), broken(), [3, 4]),
    "a stray blank line": (
        broken(),
        broken().replace(TEXTS[3], TEXTS[3].replace("\n3\t", "\n\n3\t")),
        [3],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_every_command_goes_on_with_the_sentences_that_all_files_have(arcbeam, tmp_path, case):
    first, second, lost = CASES[case]
    write(tmp_path / "a", first)
    write(tmp_path / "b", second)
    kept, skip = sentences_in(without(*lost)), "--skip_invalid"
    assert arcbeam("combine", "a", "b", SAMPLE, skip).out == conllu_of(kept)
    assert arcbeam("tritrain", "--parsers=a,b", "--output=silver", skip).code == 0
    assert list(parser.read(tmp_path / "silver")) == kept
    assert arcbeam("show", "a", "--gold=b", skip).out.count("●") == len(kept)
    report = json.loads(arcbeam("evaluate", "a", "b", skip, "--json", "--by=file").out)
    assert (report["LAS"], report["by_file"]["a"]["gold"]) == (100, sum(map(len, kept)))


def test_a_skip_excuses_no_other_difference(arcbeam, tmp_path):
    write(tmp_path / "a", broken(3))
    write(tmp_path / "b", without(20))
    assert "the text differs" in arcbeam("evaluate", "a", "b", "--skip_invalid").err
    assert arcbeam("combine", "a", "b", "--skip_invalid").code == 1


def test_scores_do_not_depend_on_where_windows_fall(en, monkeypatch):
    def report():
        systems = en.parse(" ".join(s.text for s in GOLD)), en.parse(GOLD, beam_size=1)
        return parser.evaluate(GOLD, *systems, by=["label", "length", "genre", "file"])

    whole = report()
    monkeypatch.setattr(scores, "WINDOW_WORDS", 1)
    assert report() == whole

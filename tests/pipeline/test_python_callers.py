"""Wrong types, gaps in the data, pickles and pools."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import parser
from tests.support.helpers import SAMPLE, write

WRONG = {
    "records": (lambda en: en.parse([{"id": 1, "text": "Hi."}]), "type dict; pass [[word"),
    "a table": (lambda en: en.parse(np.array([["Hi there."], ["Bye"]], object)), "pass [[word"),
    "its rows": (lambda en: en.parse([["She reads books."]]), "as its only word"),
    "a dictionary": (lambda en: en.parse({"a": "Hi."}), "no list of sentences"),
    "None": (lambda en: en.parse(None), "None is no list of sentences"),
    "an option": (lambda en: en.parse("a", beam=2), "no option 'beam'"),
    "a number": (lambda en: en.parse("a", beam_size="2"), "beam_size must be a whole number"),
    "a switch": (lambda en: en.parse("a", offsets="no"), "offsets must be True or False"),
    "score": (lambda en: en.score(None), "None is no list"),
    "files": (lambda en: en.parse_files([None]), "paths must be a path or a list"),
    "a tab": (lambda _: parser.Sentence.from_words(["a\tb"]), "no tab or line break"),
    "a string": (lambda _: parser.Sentence.from_words("Hi"), "must be a list of strings"),
    "tokens": (lambda _: parser.Sentence.from_tokenlist("Hi"), "must be a conllu.TokenList"),
    "load": (lambda _: parser.load(None), "name_or_dir must be a path"),
    "read": (lambda _: parser.read(3), "path must be a path"),
    "evaluate": (lambda _: parser.evaluate(SAMPLE, [["a"]]), "pass a path, or a list of Sentences"),
    "combine": (lambda _: parser.combine([SAMPLE, None]), "parses must be a list"),
    "train": (lambda _: parser.train(SAMPLE, "m", settings="a=1"), "must be a dictionary"),
    "embed": (lambda _: parser.embed(SAMPLE, "v", size=2.5), "size must be a whole number"),
    "tritrain": (lambda _: parser.tritrain(SAMPLE, None, parsers="en"), "output must be a path"),
}


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_type_is_told_what_to_pass(en, case):
    call, message = WRONG[case]
    with pytest.raises(parser.ArcbeamError) as error:
        call(en)
    assert message in str(error.value)


def test_numpy_values_and_iterators_are_not_wrong(en):
    words = iter([np.array(["New York", "sleeps"]), ("New York",)])
    parsed = en.parse(words, beam_size=np.int64(4), keep_tags=np.False_)
    assert [sentence.forms for sentence in parsed] == [["New York", "sleeps"], ["New York"]]


def test_invalid_lists_are_skipped(en):
    data = [["Hi"], [], None, ["a", float("nan")], ["a"] * 10_001, ["Bye"]]
    assert [s.forms for s in en.parse(data, skip_invalid=True)] == [["Hi"], ["Bye"]]


def test_a_pickled_model_needs_no_folder_and_parses_alike(en):
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(en))))
    text = "She reads books. I don't."
    assert copy.info == en.info
    assert copy.parse(text, confidence=True) == en.parse(text, confidence=True)


POOLS = """
import multiprocessing, parser

if __name__ == "__main__":
    model, texts = parser.load("en_fast", "jax"), [[["Dogs", "bark"]], [["Go"]]]
    wanted = list(map(model.parse, texts))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map_async(model.parse, texts).get(120) == wanted
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            pool.map_async(model.parse, texts).get(120)
        except parser.ArcbeamError as error:
            print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_on_jax_a_spawned_pool_parses_and_a_forked_one_is_told_why_it_cannot(tmp_path):
    script = write(tmp_path / "pools.py", POOLS)
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0 and 'get_context("spawn")' in result.stdout, result.stderr

import json

import numpy as np
import pytest

import parser
from parser.corpus.sentence import Token
from tests.support import twins
from tests.support.helpers import SAMPLE, conllu_of, official_scores, row, sentences_in, write

GOLD = (
    "# sent_id = news-1\n"
    + row(1, "Dogs", 2, "nsubj")
    + row(2, "chase", 0, "root")
    + row(3, "cats", 2, "obj")
    + row(4, ".", 2, "punct", upos="PUNCT")
    + "\n# sent_id = mail-1\n"
    + row(1, "Hi", 0, "root")
    + "\n"
)
SYSTEM = GOLD.replace("2\tobj", "2\tnsubj:pass").replace("2\tpunct", "3\tpunct")


def random_analysis(rng, text):
    """Cuts the text anywhere into sentences, tokens and multiword tokens, and annotates it."""
    sentences = []
    while text:
        forms, multiword = [], []
        while text and (not forms or rng.random() < 0.8):
            size = rng.integers(1, 3)
            token, text = text[:size], text[size:]
            words = rng.choice(["a", "b", "A"], 2).tolist() if rng.random() < 0.25 else [token]
            multiword += [Token(len(forms) + 1, len(forms) + 2, token)] * (len(words) - 1)
            forms += words
        sentence = parser.Sentence.from_words(forms)
        sentence.multiword_tokens, sentence.heads = multiword, twins.random_tree(rng, len(forms))
        choices = {
            "lemmas": ["_", "x", "y"],
            "upos": ["NOUN"] * 5 + ["VERB"],
            "xpos": ["n", "v"],
            "feats": ["Case=Nom", "Case=Nom|Typo=Yes", "Case=Nom", "_"],
            "deprels": ["obj", "obj:x", "det", "punct"],
        }
        for name, values in choices.items():
            setattr(sentence, name, rng.choice(values, len(forms)).tolist())
        sentences.append(sentence)
    return sentences


def test_every_metric_equals_udeval_on_random_tokenisations_and_trees():
    rng, totals = np.random.default_rng(0), 0
    for _ in range(150):
        text = "".join(rng.choice(["a", "b"], 40))
        gold, system = random_analysis(rng, text), random_analysis(rng, text)
        ours, official = parser.evaluate(gold, system), official_scores(gold, system)
        assert ours.pop("FullLAS") <= ours["LAS"]
        assert ours == pytest.approx({name: official[name] for name in ours})
        totals += np.array(list(ours.values()))
    assert len(totals) == 13 and totals.all()


def test_scores_without_punctuation_and_tables_by_hand(arcbeam, tmp_path):
    files = write(tmp_path / "gold", GOLD), write(tmp_path / "system", SYSTEM)
    report = json.loads(arcbeam("evaluate", *files, "--json", "--by=label,length,genre,file").out)
    assert (report["Words"], report["UAS"], report["LAS"]) == (100, 80, 60)
    nsubj = report["by_label"]["nsubj"]
    assert (nsubj["precision"], nsubj["recall"], report["by_label"]["obj"]["UAS"]) == (50, 100, 100)
    assert {name: row["recall"] for name, row in report["by_length"].items()} == {
        "1": 50,
        "2": 0,
        "root": 100,
    }
    assert {name: row["LAS"] for name, row in report["by_genre"].items()} == {
        "mail": 100,
        "news": 50,
    }
    assert report["by_file"][str(files[0])]["LAS"] == 60
    lines = arcbeam("evaluate", *files, "--exclude_punct", "--by=genre").out.splitlines()
    table = {line.split()[0]: line.split()[1:] for line in lines if line and "leave" not in line}
    assert (table["UAS"], table["LAS"], table["mail"][0]) == (["100.00"], ["75.00"], "1")


def test_penn_treebank_punctuation_is_excluded_too():
    gold, system = (sentences_in(text.replace("PUNCT", ".")) for text in (GOLD, SYSTEM))
    assert parser.evaluate(gold, system, exclude_punct=True)["UAS"] == 100


def test_the_bootstrap_tells_a_real_difference_from_chance(arcbeam, tmp_path):
    def damaged(numbers):
        sentences = list(parser.read(SAMPLE))
        for number in numbers:
            sentences[number].deprels[0] = "wrong"
        return sentences

    def test(first, second):
        return parser.evaluate(SAMPLE, damaged(first), damaged(second))["bootstrap"]["LAS"]

    real, chance, same = test(range(25), []), test([0, 1, 2], [3, 4]), test([0], [0])
    assert real["p"] < 0.001 and 0 < real["low"] < real["difference"] < real["high"]
    assert chance["p"] > 0.3 and chance["low"] < 0 < chance["high"]
    assert same == {"difference": 0, "low": 0, "high": 0, "p": 1}
    worse = write(tmp_path / "worse", conllu_of(damaged(range(25))))
    out = arcbeam("evaluate", SAMPLE, worse, SAMPLE).out
    assert f"LAS, other less system: +{real['difference']:.2f}" in out


def test_a_different_text_is_located_in_both_files(arcbeam, tmp_path):
    write(tmp_path / "gold", GOLD)
    write(tmp_path / "system", GOLD.replace("cats", "rats"))
    code, _, err = arcbeam("evaluate", "gold", "system")
    assert code == 1 and "system:4: the text differs" in err and "gold:4" in err


def test_full_las_counts_all_of_a_label():
    gold, system = (sentences_in(GOLD.replace("obj", label)) for label in ("comp:obj", "comp:obl"))
    scores = parser.evaluate(gold, system)
    assert (scores["LAS"], scores["FullLAS"]) == (100, 80)
    assert parser.evaluate(gold, system, exclude_punct=True)["FullLAS"] == 75

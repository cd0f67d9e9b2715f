"""A model's files show no address, and no word that training saw only once."""

import json
import re

import pytest

import parser
from tests.support.helpers import QUICK, SAMPLE, SMALL, row, write

ADDRESSES = ["Jane.Roe@clinic.example", "https://wiki.example/quorbly"]
SEEN_ONCE = {"Zyxwina": "Zyxwina", "Wm": "Wilhelmus", "snarfles": "snarfle", "vexqa": "vexqa"}
SECRETS = "jane|roe\\b|clinic|quorbly|wiki|yxwin|ilhelm|arfle|vexq|gruff"
BRIEF = {"tokenizer.min_updates": 1, "tagger.min_updates": 1, "structured.max_epochs": 0}


def sentence(form, lemma, tag="PROPN"):
    words = row(1, "See", 0, "root", upos="VERB", lemma="see")
    return f"# text = See {form}\n{words}{row(2, form, 1, 'obj', upos=tag, lemma=lemma)}\n"


@pytest.mark.parametrize(("preset", "settings"), [("weiss", QUICK), ("fast", SMALL)])
def test_no_file_of_a_run_spells_out_a_private_word(tmp_path, preset, settings):
    text = SAMPLE.read_text() + 12 * "".join(sentence(address, address) for address in ADDRESSES)
    text += "".join(sentence(form, lemma, "NOUN") for form, lemma in SEEN_ONCE.items())
    text += "# text = Gruff's\n" + row("1-2", "Gruff's") + row(1, "Gruff", 0, "root")
    text += row(2, "'s", 1, "case") + "\n" + sentence("oxen", "ox", "NOUN")
    words = ["see", "the", *ADDRESSES, *SEEN_ONCE]
    vectors = write(tmp_path / "v", "".join(f"{w} {n} 1 {n % 3}\n" for n, w in enumerate(words)))
    parser.train(
        *(write(tmp_path / "train.conllu", text), tmp_path / "m"),
        **{"preset": preset, "vectors": vectors, "max_epochs": 1},
        settings=settings | BRIEF | {"vectors.max_new_words": 3},
    )
    for path in tmp_path.glob("m/**/*.json"):
        document = json.loads(path.read_bytes())
        shown = json.dumps(document | {"trained_on": ""}).replace("\\t", " ")
        assert not re.findall(SECRETS, shown, re.IGNORECASE), path
    oxen = parser.Sentence.from_words(["oxen"])
    oxen.upos = ["NOUN"]
    (parsed,) = parser.load(tmp_path / "m").parse(oxen, keep_tags=True, until="tag")
    assert parsed.lemmas == ["ox"], "an irregular lemma in lower case is kept"


def test_word_vectors_hold_no_address(tmp_path):
    text = write(tmp_path / "text", 5 * f"write to {' or '.join(ADDRESSES)}\n{ADDRESSES[0]}\n")
    parser.embed(text, tmp_path / "v.vec", size=2, epochs=1, threads=1)
    lines = (tmp_path / "v.vec").read_text().splitlines()[1:]
    assert sorted(line.split()[0] for line in lines) == ["or", "to", "write"]

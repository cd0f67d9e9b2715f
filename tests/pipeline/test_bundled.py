"""What the bundled models promise: their sizes, their cards, privacy and the real-text cases."""

import json
import re

import pytest

import parser
from experiments import common, real_text_cases
from parser.pipeline import model_folder, model_names

CASES = real_text_cases.read_cases()
STILL_WRONG = {
    "The leaves fell.",
    "The new app lets you share photos.",
    '"Are you ready?" Tom asked. We nodded.',
    "“Look out!” Ben cried.",
    "Is the shop open? No. Maria closed it early.",
    "The course covers HTML5/CSS3 in depth.",
}
GERMAN = (
    "Gestern Abend fuhr meine Schwester mit dem letzten Zug nach Hause, weil ihr Fahrrad einen "
    "platten Reifen hatte und keine Werkstatt mehr offen war. Unterwegs las sie ein dickes Buch "
    "über alte Brücken, das ihr jemand geschenkt hatte, und schlief dabei beinahe ein. "
)
FRENCH = (
    "Hier soir, ma sœur est rentrée par le dernier train, parce que son vélo avait un pneu crevé "
    "et que tous les ateliers de la ville étaient fermés. Elle a lu un gros livre sur les vieux "
    "ponts, qui lui a été offert par une amie, et elle ne s'est pas endormie pendant le voyage."
)
each_model = pytest.mark.parametrize("name", model_names.bundled())


def test_en_passes_the_real_text_cases(en):
    failed = {case["text"] for case in CASES if not real_text_cases.passes(en, case)}
    assert failed <= STILL_WRONG
    assert len(STILL_WRONG) <= 0.08 * len(CASES)


def test_the_english_models_take_under_twenty_megabytes():
    assert sum(map(common.model_bytes, ("en_fast", "en", "en_large"))) < 20_000_000


def test_each_other_model_takes_under_five_megabytes():
    others = set(model_names.bundled()).intersection(common.OTHER_LANGUAGES)
    assert max(map(common.model_bytes, others)) < 5_000_000


@each_model
def test_a_model_holds_no_address(name):
    described = model_folder.read(name).components.describe() | {"trained_on": ""}
    text = json.dumps(described, ensure_ascii=False)
    text = re.sub(r'"x[Xxd.@_-]+"', "", text)  # a shape, such as xx@xx.xx, spells nothing
    assert not re.findall(r"\w{3}@\w{3}|https?://|www\.\w|\w{3}\.(?:com|org|net)\b", text)


@each_model
def test_a_card_shows_the_recorded_scores_of_the_stored_model(name):
    result = json.loads((common.RESULTS / f"{name}.json").read_bytes())
    assert result["bytes"] == common.model_bytes(name)
    scores = result["test, raw text"]
    assert model_names.bundled_scores()[name]["LAS"] == scores["LAS"]
    row = " | ".join(f"{scores[metric]:.2f}" for metric in common.METRICS)
    assert row in (model_names.BUNDLED / name / "README.md").read_text("utf-8")


@pytest.mark.parametrize("workers", [1, 2])
def test_another_language_draws_one_warning(arcbeam, workers, tmp_path):
    (tmp_path / "de.txt").write_text(f"{GERMAN * 10}\n\n" * 60, encoding="utf-8")
    result = arcbeam("parse", "de.txt", "--model=en_fast", f"--workers={workers}")
    assert result.code == 0 and result.err.count("the model's language") == 1


def test_french_given_to_english_names_the_model_that_fits(caplog):
    parser.load("fr").parse(FRENCH)
    assert not caplog.messages
    parser.load("en_fast").parse(FRENCH)
    assert "looks like French" in caplog.text and "`fr` fits it" in caplog.text


def test_french_is_cut_and_lemmatised_beyond_the_words_of_its_treebank():
    (sentence,) = parser.load("fr").parse("As-tu vu ce qu’on a apporté au marché ?")
    assert sentence.forms == "As -tu vu ce qu’ on a apporté à le marché ?".split()
    assert sentence.lemmas[:3:2] == ["avoir", "voir"]


def test_english_draws_no_warning(caplog):
    model = parser.load("en_fast")
    for case in CASES:
        model.parse(case["text"])
    assert not caplog.messages

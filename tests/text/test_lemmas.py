import itertools

import pytest

from parser.base.errors import ArcbeamError
from parser.formats.lexicon import read_lexicon
from parser.formats.source import Source
from parser.text.folding import Folding
from parser.text.lemmas.lemmatizer import Lemmatizer
from parser.text.word_list import WordList
from parser.training.lemma_examples import trusted
from tests.support.helpers import row, sentences_in, write

STEMS = ["".join(letters) for letters in itertools.product("bdfgk", "aiou", "lmnp")]


def past(form):
    return form, "VERB", "_", "Tense=Past"


def learned(examples, words=None, lexicon=None):
    saved = Lemmatizer.learn(examples, Folding(), words, lexicon).describe()
    return Lemmatizer(Folding(), words, **saved)


def verbs():
    """Their spelling does not say which end in `e`."""
    return {stem + "ed": stem + "e" * (sum(stem.encode()) % 3 == 0) for stem in STEMS}


def test_a_new_word_gets_the_lemma_that_the_text_has():
    listed = " ".join([*verbs(), *verbs().values(), "zaled zale zuled zul"])
    words = WordList({"5 1": listed}, {})
    lemmatizer = learned([(past(form), lemma) for form, lemma in verbs().items()], words)
    assert lemmatizer.lemmatize(map(past, ["zaled", "zuled"])) == ["zale", "zul"]


@pytest.mark.parametrize(
    ("form", "guess", "by_encoder", "is_safe"),
    [
        ("zaled", "zale", False, True),
        ("Zaled", "zale", False, True),
        ("zaled", "zal", True, False),
        ("zuled", "zul", True, False),
        ("zoled", "zole", False, False),
        ("zoled", "zole", True, True),
        ("zent", "zend", False, True),
        ("zent", "zent", True, False),
    ],
)
def test_a_guess_is_ranked_if_the_text_or_the_lexicon_has_a_rival(form, guess, by_encoder, is_safe):
    words, lexicon = WordList({"9 1": "zaled zale zuled zul zule"}, {}), {"zent": [("zend", "")]}
    ranker = learned([(past(f), lemma) for f, lemma in verbs().items()], words, lexicon).ranker
    assert ranker.is_safe(past(form), guess, by_encoder=by_encoder) == is_safe


def test_a_word_in_lower_case_gets_no_capital_from_a_surname_that_is_spelled_alike():
    examples = [((stem, "VERB", "_", "_"), stem) for stem in STEMS]
    examples += [((stem, "PROPN", "_", "_"), stem.capitalize()) for stem in STEMS]
    words = WordList({"5 3": " ".join([*STEMS, "zeem"])}, {})
    entries = [("zeem", upos, "_", "_") for upos in ("VERB", "PROPN")]
    assert learned(examples, words).lemmatize(entries) == ["zeem", "Zeem"]


def test_a_new_word_gets_the_lemma_that_the_treebank_has():
    bases = [*verbs().values(), "zale", "zul"] * 2
    examples = [((base, "VERB", "_", "_"), base) for base in bases]
    lemmatizer = learned(examples + [(past(form), lemma) for form, lemma in verbs().items()])
    assert lemmatizer.lemmatize(map(past, ["zaled", "zuled"])) == ["zale", "zul"]


def test_a_new_form_gets_the_lemma_of_an_irregular_form_that_begins_like_it():
    paradigms = {
        "avoir": "a avait avaient avons aura aurait ont",
        "être": "est était étaient sera serait sont soit",
    }
    examples = [
        ((form, "AUX", "_", "_"), lemma)
        for lemma, forms in paradigms.items()
        for form in forms.split()
    ]
    lemmatizer = learned(examples + [(past(form), lemma) for form, lemma in verbs().items()])
    entries = [(form, "AUX", "_", "_") for form in "as aviez Aurions êtes serai soyez".split()]
    assert lemmatizer.lemmatize(entries) == 3 * ["avoir"] + 3 * ["être"]


def test_a_lexicon_gives_irregular_forms_under_their_tags(tmp_path):
    path = write(
        tmp_path / "forms.txt", "# irregular\r\nslew slay\r\nbore\tbore\tNOUN\r\nbore bear VERB\r\n"
    )
    lexicon = read_lexicon([Source(path)]).lemmas
    lemmatizer = learned([(past(form), lemma) for form, lemma in verbs().items()], None, lexicon)
    entries = [past("Slew"), past("bore"), ("Slew", "PROPN", "_", "_")]
    assert [lemma.lower() for lemma in lemmatizer.lemmatize(entries)] == ["slay", "bear", "slew"]


def test_a_lexicon_overrules_a_wrong_inflection_unless_the_word_is_a_lemma_too():
    def base(form):
        return form, "VERB", "_", "VerbForm=Inf"

    words = WordList({"5 1": "slew slay ground grounded grind"}, {})
    examples = [(past(form), lemma) for form, lemma in verbs().items()]
    examples += [(base(lemma), lemma) for lemma in verbs().values()]
    lemmatizer = learned(examples, words, {"slew": [["slay", ""]], "ground": [["grind", ""]]})
    lemmatizer.ranker.weights["lexicon"] = -10.0
    assert lemmatizer.lemmatize(map(base, ["slew", "ground"])) == ["slay", "ground"]


def test_a_name_in_lower_case_gets_the_capital_that_the_treebank_gives_names():
    names = [stem.capitalize() + "a" for stem in STEMS]
    forms = [*names, *names, *map(str.lower, names[1:])]
    lemmatizer = learned([((form, "PROPN", "_", "_"), form.capitalize()) for form in forms])
    assert lemmatizer.lemmatize([(names[0].lower(), "PROPN", "_", "_")]) == names[:1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a b\nalone\n", "forms.txt:2: expected a form"),
        ("go\twent\tV;PST\n", "forms.txt:1: "),
        ("went go VBD\n", "such as VERB"),
        ("went go verb\n", "such as VERB"),
        ("went VERB go\n", "such as VERB"),
        ('"went"\t"go"\n', "unquoted"),
        ("", "no entries"),
    ],
)
def test_a_bad_lexicon_is_refused(content, message, tmp_path):
    with pytest.raises(ArcbeamError, match=message):
        read_lexicon([Source(write(tmp_path / "forms.txt", content))])


def test_a_typo_or_a_broken_word_teaches_no_lemma_to_an_ordinary_word():
    text = row(1, "Ann", 0, "root", lemma="Annlee") + row(2, "lee", 1, "goeswith") + "\n"
    typos = ("form", "from"), ("teh", "the")
    examples = [(("Ann", "PROPN", "_", "_"), "Annlee"), (("lee", "X", "_", "_"), "_")]
    for form, lemma in typos * 3:
        text += row(1, form, 0, "root", lemma=lemma) + "\n"
        examples.append(((form, "X", "_", "Typo=Yes"), lemma))
    kept = trusted(examples, sentences_in(text), WordList({"9 1": "form"}, {}))
    assert {(entry[0], lemma) for entry, lemma in kept} == {("teh", "the")}

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parser.text.atoms import Atomizer, find_unspaced_scripts, slices
from parser.text.folding import Folding
from parser.text.lemmas.lemmatizer import Lemmatizer
from parser.text.lemmas.rules import Rule
from parser.text.multiword import Expander
from parser.text.word_list import WordList
from tests.support.helpers import row, sentences_in

WORDS = st.text("abcABCéß", min_size=1, max_size=8)


@given(WORDS, WORDS)
def test_an_edit_rule_turns_its_form_into_its_lemma(form, lemma):
    assert Rule.between(form, lemma).apply(form) == lemma


@pytest.mark.parametrize(
    ("form", "upos", "lemma"),
    [
        ("saw", "VERB", "see"),
        ("saw", "NOUN", "saw"),
        ("Saw", "VERB", "see"),
        ("ponies", "NOUN", "pony"),
        ("goats", "NOUN", "goat"),
        ("gesagt", "VERB", "sagen"),
        ("Unheard", "INTJ", "Unheard"),
    ],
)
def test_lemmas_come_from_the_word_then_from_its_suffix(form, upos, lemma):
    examples = """saw VERB see, saw NOUN saw, cities NOUN city, babies NOUN baby, cats NOUN cat,
        hats NOUN hat, gefragt VERB fragen, geklagt VERB klagen, ponies NOUN _"""
    triples = map(str.split, examples.split(","))
    lemmatizer = Lemmatizer.learn(
        (((word, tag, "_", "_"), base) for word, tag, base in triples), Folding()
    )
    assert Lemmatizer(Folding(), None, **lemmatizer.describe()).lemmatize(
        [(form, upos, "_", "_")]
    ) == [lemma]


@pytest.mark.parametrize(
    ("token", "words"),
    [
        ("du", "de le"),
        ("Du", "De le"),
        ("DU", "DE LE"),
        ("Zed's", "Zed 's"),
        ("other", "other"),
        ("İpek's", "İpek 's"),
        ("Zedʼs", "Zed ʼs"),
        ("ﬁsh's", "ﬁsh 's"),
        ("Zed's's", "Zed 's 's"),
        ("Fala-se", "Fala se"),
        ("dum", "de um"),
        ("dali", "dali"),
    ],
)
def test_multiword_tokens_expand_by_lexicon_or_by_suffix(token, words):
    seen = [*2 * [("du", "de", "le")], ("cat's", "cat", "'s"), ("dog's", "dog", "'s")]
    seen += [("vê-se", "vê", "se"), ("diz-se", "diz", "se"), ("dum", "de", "um")]
    seen += [("dali", "de", "ali")]  # seen once and not listed, so it could be a name
    text = "".join(row("1-2", ab) + row(1, a) + row(2, b) + "\n" for ab, a, b in seen)
    expander = Expander.learn(sentences_in(text), Folding(), WordList({"2 1": "dum"}, {}))
    assert expander.expand(token) == words.split()


def test_atoms_are_single_letters_only_in_scripts_that_the_treebank_leaves_unspaced():
    scripts = find_unspaced_scripts([("我", "爱"), ("北京", "。"), ("word", " "), ("end", ".")])
    assert scripts == ["CJK"]
    text = "北京x\u0301yz 2024?!"
    atoms = Atomizer(scripts, Folding()).split(text)
    assert slices(text, atoms.starts, atoms.ends) == ["北", "京", "x\u0301yz", "2024", "?", "!"]

import pytest

import parser


def tree(text):
    """Each word is FORM/UPOS/HEAD/DEPREL."""
    forms, upos, heads, labels = map(list, zip(*(word.split("/") for word in text.split())))
    sentence = parser.Sentence.from_words(forms)
    sentence.upos, sentence.heads, sentence.deprels = upos, list(map(int, heads)), labels
    return sentence


def spelled(words):
    return " ".join(word.form for word in words)


HEARING = tree(
    "A/DET/2/det hearing/NOUN/4/nsubj:pass is/AUX/4/aux:pass set/VERB/0/root "
    "on/ADP/7/case the/DET/7/det issue/NOUN/2/nmod"
)


def test_a_sentence_is_indexed_as_a_list_of_its_words():
    words = list(HEARING)
    assert [HEARING[i] for i in range(-7, 7)] == words * 2 and HEARING[1:3] == words[1:3]
    with pytest.raises(IndexError):
        HEARING[7]


def test_a_tree_can_be_walked_across_a_crossing_arc():
    root = HEARING.root
    assert (root.form, HEARING.head_of(root), HEARING.head_of(HEARING[1])) == ("set", None, root)
    assert spelled(HEARING.children(root)) == "hearing is"
    assert spelled(HEARING.subtree(HEARING[1])) == "A hearing on the issue"
    assert HEARING.subtree(root) == list(HEARING)


def test_an_unparsed_or_circular_sentence_does_no_harm():
    bare = parser.Sentence.from_words(["a"])
    assert (bare.root, bare.head_of(bare[0]), bare.subtree(bare[0])) == (None, None, [bare[0]])
    circle = tree("a/NOUN/2/compound b/NOUN/1/compound")
    assert circle.noun_phrases() == [circle.subtree(circle[0])] == [list(circle)]


@pytest.mark.parametrize("word", [1, "A", [], parser.Sentence.from_words(["Other"])[0]], ids=str)
def test_only_a_word_of_the_sentence_is_taken(word):
    for method in (HEARING.children, HEARING.span):
        with pytest.raises(parser.ArcbeamError, match="word"):
            method(word)


@pytest.mark.parametrize(
    ("sentence", "phrases"),
    [
        (HEARING, ["A hearing", "the issue"]),
        (
            tree(
                "With/ADP/7/case Ann/PROPN/7/nmod:poss 's/PART/2/case very/ADV/5/advmod "
                "old/ADJ/7/amod tea/NOUN/7/compound cups/NOUN/0/root and/CCONJ/9/cc me/PRON/7/conj"
            ),
            ["Ann 's very old tea cups", "me"],
        ),
        (
            tree(
                "une/DET/2/det maison/NOUN/0/root rouge/ADJ/2/amod et/CCONJ/5/cc bleue/ADJ/3/conj"
            ),
            ["une maison rouge et bleue"],
        ),
        (
            tree("There/PRON/2/expl is/VERB/0/root Jo/PROPN/2/nsubj Li/PROPN/3/flat:name"),
            ["Jo Li"],
        ),
        (tree("magnam/ADJ/3/amod habet/VERB/0/root domum/NOUN/2/obj"), ["domum"]),
    ],
)
def test_noun_phrases_are_flat_and_do_not_overlap(sentence, phrases):
    assert list(map(spelled, sentence.noun_phrases())) == phrases

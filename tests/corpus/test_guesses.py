import pytest

import parser
from parser.corpus import guesses
from parser.features.tagset import Tagset
from parser.features.vocabulary import UNKNOWN_ID
from tests.support.helpers import sentences_in

PARSE = """1\tShe\tshe\tPRON\tPRP\tCase=Nom\t2\tnsubj\t_\t_
2\treads\tread\tVERB\tVBZ\tTense=Pres\t0\troot\t_\t_
3\toften\toften\tADV\tRB\t_\t2\tobj\t_\tSpaceAfter=No

"""


def checked_after(*edits):
    (sentence,) = sentences_in(PARSE)
    guesses.mark(sentence, [1])
    text = sentence.to_conllu()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    (sentence,) = sentences_in(text)
    guesses.keep_checked(sentence)
    return sentence


@pytest.mark.parametrize(
    ("edits", "labels"),
    [
        ([], ["_", "_", "_"]),
        ([("= none", "= marked")], ["nsubj", "_", "_"]),
        ([("= none", "= ALL")], ["nsubj", "root", "obj"]),
        ([("\tobj", "\tadvmod")], ["nsubj", "_", "advmod"]),
        ([("\tread\t", "\trede\t")], ["nsubj", "root", "_"]),
        ([("obj\t_\tGuess", "obj\t_\tOld")], ["nsubj", "_", "obj"]),
    ],
)
def test_only_what_a_person_has_checked_is_kept(edits, labels):
    sentence = checked_after(*edits)
    assert sentence.deprels == labels and sentence.misc[2].endswith("SpaceAfter=No")
    for word in sentence:
        assert (
            (word.head is None) == (word.upos == "_") == (word.lemma == "_") == (word.deprel == "_")
        )


def test_a_changed_upos_leaves_the_other_guesses_unknown_and_not_empty():
    sentence = checked_after(("\tVERB\tVBZ", "\tNOUN\tNNS"))
    assert sentence[1][2:8] == ("_", "NOUN", "NNS", "_", 0, "root")
    (whole,) = sentences_in(PARSE)
    files = [[sentence, whole]]
    is_unknown = Tagset.count(files).encode_gold(files) == UNKNOWN_ID
    assert is_unknown.tolist() == [[0, 0, 0], [0, 0, 1], [1, 1, 1], *[[0, 0, 0]] * 3]


def test_an_unknown_state_is_refused():
    with pytest.raises(parser.ArcbeamError, match="write none, marked or all"):
        checked_after(("= none", "= yes"))

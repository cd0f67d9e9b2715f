from parser.features.tagset import Tagset
from parser.features.vocabulary import UNKNOWN_ID
from tests.support.helpers import SAMPLE, sentences_in


def test_a_limit_keeps_the_commonest_values_and_every_upos():
    files = [sentences_in(SAMPLE.read_text("utf-8"))]
    whole, limited = Tagset.count(files), Tagset.count(files, 3)
    for name, count in (("upos", None), ("xpos", 3), ("feats", 3)):
        assert limited.describe()[name] == whole.describe()[name][:count]
    assert (limited.encode_gold(files) == UNKNOWN_ID).any(axis=0).tolist() == [False, True, True]

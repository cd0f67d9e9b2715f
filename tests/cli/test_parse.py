import gzip
import json

import pytest

import parser
from tests.formats.test_conllu import RICH
from tests.support import twins
from tests.support.helpers import SAMPLE, assert_valid, row, sentences_in, write


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--beam_size=1"],
        ["--beam_size=1", "--decoder=structured"],
        ["--beam_size=5", "--decoder=softmax"],
    ],
    ids=str,
)
def test_every_decoder_gives_valid_and_mostly_right_trees(arcbeam, tmp_path, flags):
    gold = list(parser.read(SAMPLE))
    path = write(tmp_path / "in", "\n".join(" ".join(sentence.forms) for sentence in gold))
    out = arcbeam("parse", path, "--input_format=tokens", *flags).out
    assert_valid(out)
    assert all(twins.is_tree(sentence.heads) for sentence in sentences_in(out))
    for sentence in gold:
        sentence.multiword_tokens = []
    assert parser.evaluate(gold, sentences_in(out))["LAS"] > 85


def test_what_no_model_predicts_passes_through(arcbeam, tmp_path):
    (before,) = sentences_in(RICH)
    (after,) = sentences_in(arcbeam("parse", write(tmp_path / "in", RICH)).out)
    for name in ("forms", "misc", "multiword_tokens"):
        assert getattr(after, name) == getattr(before, name)
    assert after.comments == [*before.comments, "# sent_id = 1"]


def test_tags_are_predicted_unless_kept(arcbeam, tmp_path):
    rows = row(1, "Dogs", upos="PROPN", lemma="Mine") + row(2, "bark", upos="ODD") + row(3, ".")
    path = write(tmp_path / "in.conllu", rows)
    (fresh,) = sentences_in(arcbeam("parse", path).out)
    assert (fresh.upos[0], fresh.lemmas[0]) == ("NOUN", "dog")
    (kept,) = sentences_in(arcbeam("parse", path, "--keep_tags").out)
    assert (kept.upos, kept.lemmas) == (["PROPN", "ODD", "PUNCT"], ["Mine", "bark", "."])
    assert kept.xpos[0].startswith("NNP")


def test_documents_paragraphs_and_ids(arcbeam, tmp_path):
    write(tmp_path / "a.txt", "It rains. We wait.\n\nIt stops.")
    write(tmp_path / "b.txt", "We leave.")
    out = arcbeam("parse", "a.txt", "b.txt").out
    assert_valid(out)
    assert [sentence.comments for sentence in sentences_in(out)] == [
        ["# newdoc id = a.txt", "# newpar", "# sent_id = 1", "# text = It rains."],
        ["# sent_id = 2", "# text = We wait."],
        ["# newpar", "# sent_id = 3", "# text = It stops."],
        ["# newdoc id = b.txt", "# newpar", "# sent_id = 4", "# text = We leave."],
    ]


def test_sentence_per_line(arcbeam, tmp_path):
    path = write(tmp_path / "in", "It rains. We wait\nand wait.\n")
    sentences = sentences_in(arcbeam("parse", path, "--sentence_per_line").out)
    assert [sentence.text for sentence in sentences] == ["It rains. We wait", "and wait."]


def test_a_no_break_space_keeps_a_token_whole(arcbeam, tmp_path):
    path = write(tmp_path / "in", "Add\t2\u00a01/2  cups\u00a0 .")
    (sentence,) = sentences_in(arcbeam("parse", path, "--input_format=tokens").out)
    assert sentence.forms == ["Add", "2\u00a01/2", "cups", "."]


def test_until(arcbeam, tmp_path):
    path = write(tmp_path / "in", "The dogs barked.")
    (tokenized,) = sentences_in(arcbeam("parse", path, "--until=tokenize").out)
    (tagged,) = sentences_in(arcbeam("parse", path, "--until=tag").out)
    assert (tokenized.forms, tokenized.upos) == (["The", "dogs", "barked", "."], ["_"] * 4)
    assert (tagged.lemmas, tagged.heads) == (["the", "dog", "bark", "."], [None] * 4)


def test_json_lines_with_offsets_into_a_compressed_file(arcbeam, tmp_path):
    path = write(tmp_path / "in", " I don't know.")
    arcbeam("parse", path, "--output_format=jsonl", "--offsets", "--output=out.jsonl.gz")
    record = json.loads(gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()))
    assert record["text"] == "I don't know."
    assert [(word["form"], word["head"], word["misc"]) for word in record["words"]] == [
        ("I", 4, r"SpacesBefore=\s|TokenRange=1:2"),
        ("do", 4, None),
        ("n't", 4, None),
        ("know", 0, "SpaceAfter=No|TokenRange=9:13"),
        (".", 4, r"SpacesAfter=\n|TokenRange=13:14"),
    ]
    (token,) = record["multiword_tokens"]
    assert (token["form"], token["misc"]) == ("don't", "TokenRange=3:8")


def test_flagfile(arcbeam, tmp_path):
    write(tmp_path / "flags", "# a comment\n--output_format=jsonl\n")
    assert arcbeam("parse", "--flagfile=flags", SAMPLE).out.count("\n") == 40

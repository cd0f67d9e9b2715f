"""Ordinary input that is easy to take for something else."""

import gzip
import json
import re
import shutil
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import parser
from parser.loading import load
from tests.support.helpers import SAMPLE, conllu_of, row, sentences_in, write

PLUS = (
    "# global.columns = ID FORM UPOS HEAD DEPREL MISC PARSEME:MWE\n"
    "# sent_id = a\n# text = Give up\n1\tGive\t_\t_\t_\t_\t1:VPC\n2\tup\t_\t_\t_\t_\t1\n\n"
    "# sent_id = b\n# text = Go\n1\tGo\t_\t_\t_\t_\t*\n\n"
)


@pytest.mark.parametrize("flags", [[], ["--skip_invalid"]])
def test_prose_that_opens_with_a_number_is_prose(arcbeam, tmp_path, flags):
    text = "3 people were hurt on May 5, 2020."
    (sentence,) = sentences_in(arcbeam("parse", write(tmp_path / "in", text), *flags).out)
    assert sentence.text == text


def test_skipping_never_drops_all_of_a_file_whose_format_was_guessed(arcbeam, tmp_path):
    code, _, err = arcbeam("parse", write(tmp_path / "in", "1\ta\n2\tb\n1\tc\n"), "--skip_invalid")
    assert code == 1 and "pass --input_format=text" in err


def test_conllu_plus_is_read_and_written_in_its_own_columns(arcbeam, tmp_path):
    path = write(tmp_path / "in", PLUS)
    assert [s.forms for s in parser.read(path)] == [["Give", "up"], ["Go"]]
    assert conllu_of(parser.read(path)) == PLUS
    out = arcbeam("parse", path).out
    assert out.splitlines()[:4] == [*PLUS.splitlines()[:3], "1\tGive\tVERB\t0\troot\t_\t1:VPC"]
    assert arcbeam("parse", path, "--kbest=2").out.count("global.columns") == 1
    assert next(parser.read(path)).to_tokenlist()[0]["parseme:mwe"] == "1:VPC"
    both = sentences_in(arcbeam("parse", path, SAMPLE, path).out)
    assert both[2].forms[1] == "council" and both[-1].forms == ["Go"]


def test_ten_columns_in_another_order_are_not_read_by_position(tmp_path):
    names = "ID LEMMA FORM UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
    path = write(tmp_path / "in", f"# global.columns = {names}\n" + row(1, "go", lemma="went"))
    (sentence,) = parser.read(path)
    assert (sentence.forms, sentence.lemmas) == (["went"], ["go"])


def test_conllu_plus_gets_the_columns_of_a_tree_and_keeps_its_header(arcbeam, tmp_path):
    path = write(tmp_path / "in", "# global.columns = FORM NE\nbroken\n\nGo\tO\n\nStop\tO\n")
    lines = arcbeam("parse", path, "--skip_invalid").out.splitlines()
    assert (lines[0], lines[3]) == (
        "# global.columns = FORM NE ID HEAD DEPREL",
        "Go\tO\t1\t0\troot",
    )
    arcbeam("parse", path, "--skip_invalid", "--output_dir=d", "--shard_words=1")
    assert next(parser.read(tmp_path / "d" / "part-000001.conllu")).forms == ["Stop"]


def test_given_upos_alone_still_gets_features(en):
    sentence = parser.Sentence.from_words(["She", "reads", "quickly"])
    sentence.upos = ["PRON", "VERB", "ADV"]
    assert en.parse(sentence, keep_tags=True)[0].feats == en.parse(sentence)[0].feats != ["_"] * 3


def test_a_no_break_space_that_ends_misc_stays():
    text = row(1, "a", misc="Gloss=one\u00a0") + row(2, "b", misc="_\u00a0") + "\u00a0\n"
    assert sentences_in(text)[0].misc == ["Gloss=one\u00a0", "_"]


@pytest.mark.parametrize("text", ["I ran.\r\nShe sat.", "\ufeffI ran.\r\r\n\ufeffShe sat.\r"])
def test_offsets_index_the_string_that_was_given(en, text):
    tokens = [token for s in en.parse(text, offsets=True) for token in s.tokens()]
    spans = (map(int, re.search(r"Range=(\d+):(\d+)", token.misc).groups()) for token in tokens)
    assert [text[start:end] for start, end in spans] == [token.form for token in tokens]
    assert tokens[3].form == "She"


@pytest.mark.parametrize("flags", [[], ["--output_dir=d"]])
def test_running_numbers_go_on_across_files_and_other_ids_stay(arcbeam, tmp_path, flags):
    def ids(*files):
        out = arcbeam("parse", *files, "--until=tokenize", "--overwrite", *flags).out
        out = (tmp_path / "d" / "part-000000.conllu").read_text() if flags else out
        return " ".join(sentence.comment("sent_id") for sentence in sentences_in(out))

    for name, own in {"a": "1 2", "b": "s1 007 4711"}.items():
        write(tmp_path / name, "".join(f"# sent_id = {n}\n{row(1, 'a')}\n" for n in own.split()))
    assert ids("a", "a", "b") == "1 2 3 4 s1 007 4711"
    assert ids("b", "a") == "s1 007 4711 4 5"


def test_a_folder_named_en_does_not_replace_the_default_model(arcbeam, tmp_path, tiny, monkeypatch):
    text = write(tmp_path / "text", "Time flies like an arrow.")
    commands = ["info"], ["parse", text], ["show", text]
    wanted = [arcbeam(*command).out for command in commands]
    shutil.copytree(tiny, tmp_path / "en")
    monkeypatch.setattr(parser, "load", load)
    assert [arcbeam(*command).out for command in commands] == wanted
    assert (parser.load().info["preset"], parser.load("en").info["preset"]) == ("accurate", "weiss")


@pytest.mark.parametrize("flags", [[], ["--encoding=cp1252"]])
def test_a_document_or_an_archive_is_said_to_be_no_text_file(arcbeam, tmp_path, flags):
    write(tmp_path / "a.pdf", b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
    write(tmp_path / "a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr("word/document.xml", "café " * 500)
    for name in ("a.pdf", "a.doc", "a.docx"):
        code, _, err = arcbeam("parse", name, *flags)
        assert code == 1 and "no text file" in err and "--encoding" not in err


def test_a_documents_id_tells_nothing_of_the_disk(arcbeam, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        write(tmp_path / name / "t.txt", "Hi.")

    def ids(*paths):
        return re.findall("newdoc id = (.*)", arcbeam("parse", *paths, "--until=tokenize").out)

    assert ids(tmp_path / "a" / "t.txt") == ["t.txt"]
    assert ids(*sorted(tmp_path.glob("*/t.txt"))) == ids("a/t.txt", "b/t.txt")


def test_tables_and_messages_hold_no_escape_codes(arcbeam, tmp_path):
    path = write(tmp_path / "\x1b[2J", "# genre = \x1b[31m\n" + row(1, "a", 0, "\x1b]0;x\x07"))
    out = arcbeam("evaluate", path, path, "--by=label,genre,file").out
    assert "[31m" in out and not {"\x1b", "\x07"} & set(out + arcbeam("parse", "\x1b[1m").err)


def test_endless_blank_lines_are_refused(arcbeam, tmp_path):
    path = write(tmp_path / "in.gz", gzip.compress(b"Hi.\n" + b"\n" * 1_200_000 + b"Bye."))
    for input_format in ("text", "tokens"):
        code, _, err = arcbeam("parse", path, f"--input_format={input_format}")
        assert code == 1 and "blank lines exceed the limit" in err


@given(st.text("\u0301\u0316\u0344\u0f73\u093e\u2260", min_size=32, max_size=80))
def test_a_long_run_of_marks_is_normalised_as_a_short_one(marks):
    from parser.corpus.nfc import nfc

    assert nfc(f"ế{marks}a") == unicodedata.normalize("NFC", f"ế{marks}a")


def test_running_text_that_is_cut_is_counted(arcbeam, tmp_path, monkeypatch):
    monkeypatch.setattr("parser.base.limits.MAX_SENTENCE_WORDS", 5)
    code, _, err = arcbeam("parse", write(tmp_path / "in", "the " * 12), "--until=tokenize")
    assert code == 0 and "was cut 2 times" in err


def test_show_reads_no_further_than_it_draws(arcbeam, tmp_path):
    path = write(tmp_path / "in", b"Dogs bark. " * 30 + (b"Cats sleep.\n" * 30_000) + b"\xff")
    code, out, _ = arcbeam("show", path, "--max_sentences=1")
    assert code == 0 and "bark" in out


@pytest.mark.parametrize(
    ("name", "size"),
    [
        *(("network.hidden_sizes", [10**10, 64]), ("tagger.hidden_size", 33)),
        *(("tagger.dilations", [1] * 100_000), ("network.stack_tokens", 3)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_sizes_that_the_weights_lack_are_refused(arcbeam, tmp_path, tiny, name, size):
    path = shutil.copytree(tiny, tmp_path / "m") / "model.json"
    document = json.loads(path.read_bytes())
    write(path, json.dumps(document))
    assert arcbeam("info", "--model=m").code == 0
    document["config"][name] = size
    write(path, json.dumps(document))
    code, _, err = arcbeam("info", "--model=m")
    assert code == 1 and "model.json: the file is damaged" in err

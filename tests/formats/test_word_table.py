"""What is written of a document: tables with a row a word, and comments in CoNLL-U."""

import csv
import datetime
import gzip
import io
import json
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import parser
from parser.formats.jsonl import format_jsonl
from parser.formats.word_table.as_csv import encode_csv
from parser.formats.word_table.columns import Layout
from tests.support.helpers import SAMPLE, assert_valid, conllu_of, sentences_in, write

REVIEWS = 'id,text,Start\n007,"Hi.\r\n\r\nI don\'t know.",=1+1\n008,,x\n009,Go,\n'


def rows_in(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_a_row_has_the_word_its_head_its_place_and_the_metadata(arcbeam, tmp_path):
    write(tmp_path / "a.csv", REVIEWS)
    rows = rows_in(arcbeam("parse", "a.csv", "--output_format=csv").out)
    assert [row["token"] for row in rows] == ["Hi", ".", "I", "do", "n't", "know", ".", "Go"]
    assert rows[4] == {
        **{"doc_id": "007", "paragraph_id": "2", "sentence_id": "2", "sent_id": "1-2"},
        **{"sentence": "I don't know.", "start": "11", "end": "14", "token_id": "3"},
        **{"token": "n't", "lemma": "not", "upos": "PART", "xpos": "RB", "feats": "Polarity=Neg"},
        **{"head_token_id": "4", "dep_rel": "advmod", "deps": "", "misc": ""},
        **{"token_parent": "know", "lemma_parent": "know", "upos_parent": "VERB"},
        "meta_Start": "'=1+1",
    }
    assert (rows[-1]["doc_id"], rows[-1]["token_parent"]) == ("009", "")


@pytest.mark.parametrize(
    "options", [{}, {"confidence": True, "kbest": 2}, {"until": "tag"}], ids=str
)
def test_csv_parquet_and_the_data_frame_agree(arcbeam, en, tmp_path, options):
    path = write(tmp_path / "a.csv", REVIEWS.replace("=", ""))
    for name in ("out.csv.gz", "out.parquet"):
        flags = (f"--{key}={value}" for key, value in options.items())
        assert arcbeam("parse", "a.csv", f"--output={name}", *flags).code == 0
    frame = parser.to_dataframe(en.parse_documents(path, **options))
    assert ("confidence" in frame, "rank" in frame) == ("kbest" in options,) * 2
    assert frame.start.dtype == "int64"
    written = gzip.decompress((tmp_path / "out.csv.gz").read_bytes()).decode()
    assert frame.to_csv(index=False, lineterminator="\n") == written
    assert (
        pd.read_parquet(tmp_path / "out.parquet").to_csv(index=False, lineterminator="\n")
        == written
    )
    assert parser.to_dataframe(en.parse_files(path, **options)).equals(frame)


@pytest.mark.parametrize(
    ("cell", "is_escaped"),
    [
        *(
            (cell, True)
            for cell in ("=A1", "+cmd|x", "-2+3", "@SUM(1)", "\t=1", " =1", "＝1", "-LRB-")
        ),
        *((cell, False) for cell in ("-", "+", "=", "@", "--", "-5", "+1,000.5", "-1e-3", "a\r=1")),
    ],
)
def test_no_csv_cell_is_a_formula(en, cell, is_escaped):
    (document,) = en.parse_texts([parser.Document("x", cell, {"=key": cell})], until="tokenize")
    document.sentences[0].forms = [cell]
    (row,) = rows_in(encode_csv(document.sentences, Layout(metadata={"=key": str})).decode())
    assert row["doc_id"] == row["token"] == row["'=key"] == "'" * is_escaped + cell


def test_parquet_keeps_types_and_takes_the_columns_of_every_input(arcbeam, tmp_path):
    when = datetime.datetime(2024, 3, 1, tzinfo=datetime.UTC)
    pq.write_table(pa.table({"text": ["=1"], "n": [4], "when": [when]}), tmp_path / "a.parquet")
    records = {"text": "a", "n": 2.5, "x": 1}, {"text": "b", "x": "y", "ok": True, "tags": ["é"]}
    write(tmp_path / "b.jsonl", "\n".join(map(json.dumps, records)))
    assert arcbeam("parse", "a.parquet", "b.jsonl", "--output=out.parquet").code == 0
    table = pq.read_table(tmp_path / "out.parquet", columns="sentence n when x ok tags".split())
    assert [list(row.values()) for row in table.to_pylist()[-3:]] == [
        ["=1", 4.0, when, None, None, None],
        ["a", 2.5, None, "1", None, None],
        ["b", None, None, "y", True, '["é"]'],
    ]
    record = json.loads(arcbeam("parse", "a.parquet", "--output_format=jsonl").out)
    assert record["metadata"] == {"n": 4, "when": "2024-03-01T00:00:00+00:00"}


def test_a_stream_may_not_add_a_column_to_a_table_that_has_begun(arcbeam, monkeypatch):
    def piped(*records):
        data = "\n".join(map(json.dumps, records)).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
        return arcbeam("parse", "--output_format=csv")

    first, second = {"text": "a", "n": 1}, {"text": "b"}
    assert [(r["doc_id"], r["n"]) for r in rows_in(piped(first, second).out)] == [
        ("1", "1"),
        ("2", ""),
    ]
    assert "<stdin>:2: 'n' is a new column" in piped(second, first).err


def test_an_empty_input_gives_a_table_with_columns(arcbeam, tmp_path):
    write(tmp_path / "a.csv", "text,shop\n")
    arcbeam("parse", "a.csv", "--output=out.parquet")
    arcbeam("parse", "a.csv", "--output_dir=d", "--output_format=csv")
    columns = [*parser.to_dataframe([]), "shop"]
    assert pq.read_schema(tmp_path / "out.parquet").names == columns
    assert (tmp_path / "d" / "part-000000.csv").read_text() == ",".join(columns) + "\n"


def test_parsed_conllu_becomes_the_same_table(arcbeam, en, tmp_path):
    write(tmp_path / "a.csv", REVIEWS)
    arcbeam("parse", "a.csv", "--offsets", "--output=a.conllu")
    frame = parser.to_dataframe(en.parse_files(tmp_path / "a.csv", offsets=True))
    assert parser.to_dataframe(parser.read(tmp_path / "a.conllu")).equals(frame.iloc[:, :-1])
    gold = parser.to_dataframe(parser.read(SAMPLE))
    assert gold.start.isna().all() and gold.sentence_id.max() > 1
    assert len(rows_in(arcbeam("combine", SAMPLE, SAMPLE, "--output_format=csv").out)) == len(gold)


def test_no_id_or_metadata_breaks_a_line(en):
    awkward = st.lists(
        st.sampled_from("\n\r\x85\u2028\t =#\\e\u0301\ufffd") | st.text(max_size=2)
    ).map("".join)
    written = []

    @settings(max_examples=50)
    @given(awkward, awkward, awkward)
    def check(own_id, key, value):
        (document,) = en.parse_texts([parser.Document("Hi", own_id, {key: value})])
        (sentence,) = document.sentences
        sentence.comments[-2] = f"# sent_id = {len(written)}"
        written.append(sentence)
        assert sentences_in("\n".join(sentence.to_conllu().splitlines())) == [sentence]
        (line,) = format_jsonl(sentence).splitlines()
        assert (json.loads(line)["doc_id"], json.loads(line)["metadata"]) == (own_id, {key: value})

    check()
    assert_valid(conllu_of(written))


def test_json_lines_marks_each_documents_end_even_if_it_is_empty(arcbeam, tmp_path):
    write(tmp_path / "a.csv", REVIEWS)
    out = arcbeam("parse", "a.csv", "--output_format=jsonl", "--kbest=2").out
    records = [
        (r["doc_id"], bool(r["words"]), r["ends_doc"]) for r in map(json.loads, out.splitlines())
    ]
    assert records[-3:] == [("007", True, True), ("008", False, True), ("009", True, True)]
    assert set(records[:-3]) == {("007", True, False)} and out.count("meta::") == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ["a.txt", "--output=b.parquet"],
        ["a.txt", "a.parquet"],
        ["a.txt", "--output_dir=d", "--output_format=parquet"],
    ],
    ids=" ".join,
)
def test_a_missing_extra_is_named_before_any_work(arcbeam, tmp_path, monkeypatch, arguments):
    inputs = {write(tmp_path / "a.txt", "Hi."), write(tmp_path / "a.parquet", "")}
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    code, out, err = arcbeam("parse", *arguments, "--model=never-opened")
    assert (code, out) == (1, "") and "pip install '.[tables]'" in err
    assert set(tmp_path.iterdir()) == inputs


def test_to_dataframe_names_its_extra_before_it_takes_a_document(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(parser.ArcbeamError, match=r"pip install '\.\[tables\]'"):
        parser.to_dataframe(documents := iter([parser.Document("")]))
    assert next(documents)

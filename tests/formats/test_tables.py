"""CSV, TSV, JSON Lines and Parquet, as people save them."""

import codecs
import csv
import gzip
import io
import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parser.base.errors import BadSentences, InputError
from parser.formats.documents import csv_records
from tests.support.documents import documents_in
from tests.support.helpers import SAMPLE, sentences_in, write

NAMES = ["id", "text", "shop"]
ROWS = [
    ["007", 'She said "no", twice;\r\nthen left.', "Café Zoë"],
    ["008", "", "North"],
    ["1e3", " Good bread.", ""],
]
LINES = "One, two, three.\n" * 300
WANTED = [(own_id, text, {"shop": shop}) for own_id, text, shop in ROWS]


def saved(rows=(NAMES, *ROWS), **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(rows)
    return file.getvalue()


def parquet(columns):
    pq.write_table(pa.table(columns), file := io.BytesIO(), row_group_size=2)
    return file.getvalue()


JSONL = "".join(json.dumps(dict(zip(NAMES, row))) + "\n" for row in ROWS)
PARQUET = parquet(dict(zip(NAMES, zip(*ROWS))))
SAVED = {
    "plain.csv": saved(),
    "line feeds.csv": saved(lineterminator="\n"),
    "returns.csv": saved(lineterminator="\r"),
    "doubled returns.csv": saved(lineterminator="\r\r\n"),
    "no last line end.csv": saved()[:-2],
    "semicolons.csv": saved(delimiter=";"),
    "bars.csv": saved(delimiter="|"),
    "tabs.csv": saved(delimiter="\t"),
    "tabs.tsv": saved(delimiter="\t"),
    "all quoted.csv": codecs.BOM_UTF8 + saved(quoting=csv.QUOTE_ALL).encode(),
    "utf-16.tsv": saved(delimiter="\t").encode("utf-16"),
    "capitals.CSV": saved([["ID", "Text ", "shop"], *ROWS]),
    "other names.csv": saved([["Review ID", "Review Text", "shop"], *ROWS]),
    "empty rows.csv": saved([[], NAMES, ROWS[0], ["", "", ""], [], *ROWS[1:], ["", " ", ""]]),
    "empty columns.csv": saved([*row, "", ""] for row in (NAMES, *ROWS)),
    "title.csv": "Feedback\n\n" + saved(),
    "padded title.csv": "Feedback,,\nDescription,An export,\n,,\n" + saved(),
    "wide title.csv": "Sales, by shop, month, and year\n" + saved(),
    "notes.csv": "sep=;\n# one; two; three\n" + saved(delimiter=";"),
    "concatenated.csv": saved([NAMES, ROWS[0]]) + "\ufeff" + saved([NAMES, *ROWS[1:]]),
    "packed.csv.gz": gzip.compress(saved().encode()),
    "plain.jsonl": JSONL,
    "windows.ndjson": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "lines.json": JSONL,
    "no extension": JSONL,
    "packed.jsonl.gz": gzip.compress(JSONL.encode()),
    "plain.parquet": PARQUET,
    "packed.parquet.gz": gzip.compress(PARQUET),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_is_read_however_it_was_saved(tmp_path, name):
    assert documents_in(write(tmp_path / name, SAVED[name])) == WANTED


CELLS = st.text(st.sampled_from("ab ,;|\"'\r\n\t#"), max_size=8)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=6), st.sampled_from(",;|"))
def test_any_cells_come_back_as_they_were_saved(tmp_path_factory, cells, delimiter):
    rows = [[f"r{number}", *pair] for number, pair in enumerate(cells)]
    path = write(
        tmp_path_factory.getbasetemp() / "any.csv", saved([NAMES, *rows], delimiter=delimiter)
    )
    assert documents_in(path) == [(own_id, text, {"shop": shop}) for own_id, text, shop in rows]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("Comment\nWell, yes, sir\nNo\nNice, review\n", ["Well, yes, sir", "No", "Nice, review"]),
        ('Report\n\ntext\n"Two\nlines"\n', ["Two\nlines"]),
        ('id, text\n1, "Yes, sir"\n', ["Yes, sir"]),
        ('id\ttext\n1\t"Good" soup\n2\t"Bad\n3\tSize 5"\n', ['"Good" soup', '"Bad', 'Size 5"']),
        ("id,title,text,body\n1,a,b,c\n", ["b"]),
        (f"id,text\n1,{'word ' * 100_000}\n", ["word " * 100_000]),
        (f'id;text\n1;"{LINES}"\n', [LINES]),
        (f'text\n"{LINES}"\n', [LINES]),
        ("text\nHi, you\nYes, sir\nNo, sir\n", ["Hi, you", "Yes, sir", "No, sir"]),
        ("id,text\n", []),
        ("", []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unusual_tables(tmp_path, content, texts):
    assert [text for _, text, _ in documents_in(write(tmp_path / "a.csv", content))] == texts


def test_columns_can_be_named_and_a_row_without_an_id_is_named_by_its_number(tmp_path):
    path = write(tmp_path / "a.csv", ",Blurb,key,x,x\n0,Hi,k,1,2\n\n1,Bye,,3,4\n")
    assert documents_in(path, text="blurb", id="KEY") == [
        ("k", "Hi", {"column_1": "0", "x": "1", "x (2)": "2"}),
        ("a.csv#2", "Bye", {"column_1": "1", "x": "3", "x (2)": "4"}),
    ]


REFUSED = {
    "unnamed.csv": ("Title\nid,type,blurb\n1,comment,a\n2,post,b\n", 2, "'id', 'type', 'blurb'"),
    "titled.csv": ("Feedback\nid,blurb\n1,a\n2,b\n", 2, "pass --text_column=NAME"),
    "long.csv": (f'id;blurb\n1;"{LINES}"\n', 1, "'id', 'blurb'"),
    "two.csv": ("review,comment\na,b\n", 1, "'review' or 'comment' could be the text"),
    "commas.csv": ("id,text\n1,Yes, sir\n2,No, sir\n", 2, "if a cell holds ','"),
    "broken.csv": ('id,text\n1,"a\nb"\n2,c\nd\n', 5, "if a cell holds a line break"),
    "quote.csv": ('id,text\n1,a\n2,"b\n3,c\n', 3, "opens with a quote"),
    "latin.csv": (b"id,text\r1,a\r2,caf\xe9\r", 3, "--encoding"),
    "sheet.csv": (b"PK\x03\x04", 1, "a sheet as a .csv"),
    "array.json": ('[\n{"text": "a"}\n]', 1, "jq -c"),
    "cut.jsonl": ('{"text": "a"}\n\n{"text": "b', 3, "not valid JSON at column 10"),
    "absent.jsonl": ('{"text": "a"}\n{"body": "b"}', 2, "the row has no 'text'"),
    "number.jsonl": ('{"text": 5}', 1, "'text' holds 5"),
    "deep.jsonl": ('{"text": "a", "x": ' + "[" * 200 + "]" * 200 + "}", 1, "nests more than"),
    "number.parquet": (parquet({"text": [None, 5]}), 2, "'text' holds 5"),
    "cut.parquet": (PARQUET[:-9], 1, "damaged"),
    "unnamed": (PARQUET, 1, "pass --input_format=parquet"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_fault_is_named_with_its_line(arcbeam, tmp_path, name):
    content, line, cause = REFUSED[name]
    write(tmp_path / name, content)
    code, out, err = arcbeam("parse", name)
    assert (code, out) == (1, "") and f"{name}:{line}: " in err and cause in err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text,n\nOne,1\n"Two,2\nThree,3\nFour\nFive,5\n'),
        ("a.jsonl", '{"text": "One"}\n{"text\n{"text": "Three"}\n[4]\n{"text": "Five"}\n'),
    ],
)
def test_skipping_loses_only_the_bad_rows_and_counts_them(arcbeam, tmp_path, name, content):
    write(tmp_path / name, content)
    code, out, err = arcbeam("parse", name, "--skip_invalid", "--until=tokenize")
    assert code == 0 and "skipped 2 invalid rows" in err
    assert [(s.comment("newdoc id"), s.text) for s in sentences_in(out)] == [
        (f"{name}#1", "One"),
        (f"{name}#3", "Three"),
        (f"{name}#5", "Five"),
    ]


def test_an_endless_cell_is_refused_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_records, "MAX_DOCUMENT_CHARS", 100)
    path = write(tmp_path / "a.csv", 'id,text\n1,a\n2,"b\n' + "3,c\n" * 300)
    with pytest.raises(InputError, match=re.escape("a.csv:3: the row is longer than the limit")):
        documents_in(path)
    assert len(documents_in(path, bad=BadSentences(skip=True))) == 301


def test_half_an_emoji_in_json_becomes_a_replacement_character(tmp_path):
    path = write(tmp_path / "a.jsonl", r'{"id": 1, "text": "\ud83d\ude00 \ud83d", "n": NaN}')
    assert documents_in(path) == [(1, "😀 \ufffd", {"n": None})]


def test_conll_saved_as_tsv_is_conll_and_a_column_needs_a_table(arcbeam, tmp_path):
    write(tmp_path / "a.tsv", SAMPLE.read_bytes())
    assert arcbeam("parse", "a.tsv", "--until=tokenize").out == SAMPLE.read_text()
    code, _, err = arcbeam("parse", write(tmp_path / "a", "x,y\n1,2"), "--text_column=y")
    assert code == 1 and "pass --input_format=csv" in err

import gzip

import pytest

from parser.formats import readers
from parser.formats.documents.markup import html_text, markdown_text
from tests.support.documents import documents_in
from tests.support.helpers import assert_valid, sentences_in, write

MARKDOWN = """---
title: Left out
---
# A heading
Some *bold*ness, a [link](https://example.org) and `a_name`
on two lines&hellip;[^1] ![a badge](b.svg)

- [x] One item
- Another
  1. Nested

```python
left_out()
```

    left_out()

| Cell one | Cell two |
|---|---|
| <b>3</b> &lt; 4 | ~~Struck~~ |

> Quoted <!-- left out -->

[^1]: A note.
"""
HTML = """<!DOCTYPE html><title>Left out</title><style>p { left: out }</style>
<h1>A heading<a class=headerlink>¶</a></h1>Loose <b>bold</b>ness
   on two lines&hellip;<script>if (a < b) leftOut("<p>")</script>
<ul><li>One item<li>Another<ol><li>Nested</ol></ul><pre>left_out()</pre>
<table><tr><td>Cell one<td>Caf&eacute; &amp;amp; &#x33;</table><!-- left out -->
<p hidden>Left out<p style="color: red; display: none">Left out<p>A line<br>break<br> <br>Last
"""


def test_markdown_keeps_its_prose_and_each_block_is_a_paragraph():
    assert markdown_text(MARKDOWN).split("\n\n") == [
        "A heading",
        "Some boldness, a link and a_name on two lines…",
        *("One item", "Another", "Nested", "Cell one", "Cell two", "3 < 4", "Struck"),
        *("Quoted", "A note."),
    ]


def test_html_keeps_its_prose_and_each_block_is_a_paragraph():
    assert html_text(HTML).split("\n\n") == [
        *("A heading", "Loose boldness on two lines…", "One item", "Another", "Nested"),
        *("Cell one", "Café &amp; 3", "A line\nbreak", "Last"),
    ]
    assert html_text("<span>" * 5000 + "Deep") == "Deep"


def test_a_tag_that_is_never_closed_does_not_hide_the_page():
    assert html_text('<head><title/><script src="a.js" /></head><p>Shown') == "Shown"
    markdown = "Add a <script> tag.\n\nShown<script>leftOut()</script>"
    assert markdown_text(markdown) == "Add a <script> tag.\n\nShown"


def test_a_page_is_known_by_its_content_unless_it_is_named_as_text(en, tmp_path):
    assert documents_in(write(tmp_path / "page", HTML)) == [("page", html_text(HTML), {})]
    for sentences in (en.parse_files(write(tmp_path / "page.txt", HTML)), en.parse(HTML)):
        assert "DOCTYPE" in "".join(sentence.text for sentence in sentences)


def test_spans_index_the_text_without_its_markup(en):
    (document,) = en.parse_texts([MARKDOWN], input_format="markdown")
    assert document.text == markdown_text(MARKDOWN) and document.sentences[0].text == "A heading"
    for sentence in document.sentences:
        assert [document.text[slice(*sentence.span(word))] for word in sentence] == sentence.forms


@pytest.fixture
def folder(tmp_path):
    for name in ("in/sub", "in/.git"):
        (tmp_path / name).mkdir(parents=True)
    write(tmp_path / "in/b b.md", "# Dogs\nDogs bark.")
    write(tmp_path / "in/a.txt.gz", gzip.compress(b"It rains.\r\nWe wait."))
    write(tmp_path / "in/sub/c.csv", "id,text\n007,We left.\n")
    write(tmp_path / "in/logo.png", b"\x89PNG")
    write(tmp_path / "in/.git/d.txt", "Hidden.")
    return tmp_path / "in"


def test_a_folder_is_read_in_order_and_what_is_left_out_is_named(arcbeam, folder):
    code, out, err = arcbeam("parse", folder)
    assert code == 0 and "leaving out 1 other file: .png" in err
    assert_valid(out)
    assert [(s.comment("newdoc id"), s.comment("sent_id"), s.text) for s in sentences_in(out)] == [
        ("in/a.txt.gz", "1-1", "It rains."),
        (None, "1-2", "We wait."),
        ("in/b b.md", "2-1", "Dogs"),
        (None, "2-2", "Dogs bark."),
        ("007", "3-1", "We left."),
    ]
    assert len(sentences_in(arcbeam("parse", "in", "--input_format=markdown").out)) == 2


def test_a_long_file_in_a_folder_is_streamed_to_the_same_result(arcbeam, folder, monkeypatch):
    command = "parse", "in", "--output_format=jsonl", "--offsets"
    whole = arcbeam(*command)
    monkeypatch.setattr(readers, "WHOLE_FILE_CHARS", 3)
    assert arcbeam(*command) == whole


def test_a_folders_unreadable_file_is_named_or_skipped(arcbeam, folder):
    write(folder / "b.html", b"<p>\nCaf\xe9")
    assert "b.html:2: byte 0xE9" in arcbeam("parse", "in").err
    code, out, err = arcbeam("parse", "in", "--skip_invalid", "--output_format=csv")
    assert code == 0 and "skipped 1 invalid file" in err and "We left." in out


def test_files_without_a_known_extension_need_a_format(arcbeam, tmp_path):
    (tmp_path / "in").mkdir()
    assert "without any file" in arcbeam("parse", "in").err
    write(tmp_path / "in" / "0001", "Hi.")
    assert "pass --input_format=text" in arcbeam("parse", "in").err
    assert "# text = Hi." in arcbeam("parse", "in", "--input_format=text").out


@pytest.mark.parametrize(
    "arguments",
    [
        ["in", "--output=in/a.txt.gz"],
        ["in/b b.md", "--output=in/b b.md"],
        ["in/sub/c.csv", "--output=in/sub/c.csv"],
        ["in/a.txt.gz", "--output=in/a.txt.gz", "--input_format=vertical"],
        ["in/a.txt.gz", "--output=in/a.txt.gz", "--output_format=csv"],
    ],
    ids=" ".join,
)
def test_the_output_replaces_no_input_that_it_would_not_hold_whole(arcbeam, folder, arguments):
    code, _, err = arcbeam("parse", *arguments)
    assert code == 1 and "would destroy the input" in err


def test_shards_inside_the_input_folder_are_not_input(arcbeam, folder):
    for _ in range(2):
        assert arcbeam("parse", "in", "--output_dir=in/out").code == 0
    assert len(sentences_in((folder / "out" / "part-000000.conllu").read_text())) == 5


def test_other_commands_read_documents_too(arcbeam, folder, tmp_path):
    write(tmp_path / "a.csv", "blurb\nDogs bark.\n")
    assert arcbeam("show", "in").out.count("●") == 5
    assert "bark" in arcbeam("show", "a.csv", "--text_column=blurb").out
    assert (
        arcbeam("tritrain", "a.csv", "--text_column=blurb", "--parsers=en", "--output=s").code == 0
    )
    assert "# text = Dogs bark." in (tmp_path / "s").read_text()
    assert "needs a --model" in arcbeam("embed", "a.csv", "--output=v").err


def test_vertical_input_has_a_word_a_line(arcbeam, tmp_path):
    write(tmp_path / "a", "New York\tPROPN\nsleeps\n\n \n#\r\n_\n\n\tNOUN\n")
    assert "a:8: the line has no word" in arcbeam("parse", "a", "--input_format=vertical").err
    out = arcbeam("parse", "a", "--input_format=vertical", "--skip_invalid").out
    assert [s.forms for s in sentences_in(out)] == [["New York", "sleeps"], ["#", "_"]]

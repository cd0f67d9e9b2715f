import http.server
import io
import tarfile
import threading
from pathlib import Path

import pytest

import parser
from parser.formats.ud import archive as fetching
from parser.formats.ud.names import repository_name
from tests.support.helpers import SAMPLE, row, write

PATH = "/UD_English-EWT/archive/refs/tags/r2.17.tar.gz"
FILES = {
    "top/en_ewt-ud-train.conllu": SAMPLE.read_bytes(),
    "top/README.md": b"# Summary\nLicense: CC BY-SA 4.0\n",
    "top/LICENSE.txt": b"The full text",
}


def archive(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def served():
    return {}


@pytest.fixture
def server_flags(served, monkeypatch):
    """A path is answered with its bytes, or with a list's answers in turn: bytes or a status."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            answer = served.get(self.path, 404)
            answer = answer.pop(0) if isinstance(answer, list) else answer
            self.send_response(answer if isinstance(answer, int) else 200)
            self.end_headers()
            self.wfile.write(b"" if isinstance(answer, int) else answer)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(fetching, "RETRY_AFTER_SECONDS", (0, 0, 0))
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"--base_url=http://127.0.0.1:{server.server_port}", "--cache_dir=cache"
        server.shutdown()


@pytest.fixture
def download(arcbeam, server_flags):
    return lambda *arguments: arcbeam("download", *server_flags, *arguments)


@pytest.fixture
def train(arcbeam, server_flags, monkeypatch):
    """Gives the command's result, and the names of the training and dev files that it chose."""

    def run(*arguments):
        chosen = []

        def note(train, model, *, dev, **_):
            chosen.extend([Path(path).name for path in paths] for paths in (train, dev))

        monkeypatch.setattr(parser, "train", note)
        return arcbeam("train", "--model=m", *server_flags, *arguments), chosen

    return run


def test_a_treebank_is_fetched_once_and_its_licence_shown(download, served):
    served[PATH] = archive(FILES)
    code, out, err = download("en_ewt")
    assert code == 0 and "licence: CC BY-SA 4.0" in err
    assert (Path(out.strip()) / "en_ewt-ud-train.conllu").read_bytes() == SAMPLE.read_bytes()
    served.clear()
    assert download("UD_English-EWT") == (0, out, err)


def test_only_plain_files_of_the_top_folder_are_unpacked(download, served, tmp_path):
    odd = dict.fromkeys(("top/../../a.conllu", f"{tmp_path}/b.conllu", "top/c/d.conllu"), b"x")
    served[PATH] = archive({"top/link.conllu": str(SAMPLE), "top/run.sh": b"x"} | odd | FILES)
    assert download("en_ewt").code == 0
    written = {path.name for path in tmp_path.rglob("*") if not path.is_dir()}
    assert written == {name.removeprefix("top/") for name in FILES}


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (archive(FILES)[:-200], ["en_ewt"], "the download failed"),
        (archive(FILES)[:-8] + bytes(8), ["en_ewt"], "CRC check failed"),
        (b"<html>", ["en_ewt"], "the download failed"),
        (archive({"top/README.md": b""}), ["en_ewt"], "holds no CoNLL-U file"),
        (archive({"top/a.conllu": bytes(200_000)}), ["en_ewt"], "larger than any treebank"),
        (bytes(200_000), ["en_ewt"], "larger than any treebank"),
        (503, ["en_ewt"], "the download failed: 503"),
        (b"", ["en_nothing"], "is UD_English-NOTHING in release 2.17?"),
        (b"", ["../x-y"], "there is no treebank"),
        (b"", ["en_ewt", "--release=../1"], "--release takes a number"),
    ],
    ids=range(10),
)
def test_a_failure_leaves_nothing(
    download, served, monkeypatch, tmp_path, content, arguments, message
):
    monkeypatch.setattr(fetching, "MAX_BYTES", 100_000)
    served[PATH] = content
    code, out, err = download(*arguments)
    assert (code, out) == (1, "") and message in err
    assert not list(tmp_path.glob("cache/*/*"))


@pytest.mark.parametrize(
    ("name", "repository"),
    [
        ("fr_sequoia", "UD_French-Sequoia"),
        ("ru_syntagrus", "UD_Russian-SynTagRus"),
        ("cs_pdtc", "UD_Czech-PDTC"),
        ("grc_perseus", "UD_Ancient_Greek-Perseus"),
        ("UD_French-SEQUOIA", "UD_French-Sequoia"),
        ("UD_Upper_Sorbian-NewOne", "UD_Upper_Sorbian-NewOne"),
    ],
)
def test_a_repository_is_spelled_as_a_mirror_needs_it(name, repository):
    assert repository_name(name) == repository


def test_a_passing_failure_is_retried_and_a_lasting_one_is_not(download, served):
    served[PATH] = answers = [403, 503, archive(FILES)[:-200], 429, archive(FILES)]
    assert download("en_ewt").code == 1 and len(answers) == 4
    code, _, err = download("en_ewt")
    assert code == 0 and err.count("trying again") == 3


def test_parts_are_joined_in_order_also_in_a_folder_that_was_fetched_earlier(download, served):
    sentences = [row(1, word, 0, "root") for word in ("one", "two", "three")]
    parts = {"b-1": sentences[2] + "\n", "a-1": sentences[0] + "\n", "a-2": sentences[1]}
    served[PATH] = archive({f"top/en_ewt-ud-train-{n}.conllu": parts[n].encode() for n in parts})
    for _ in range(2):
        whole = Path(download("en_ewt").out.strip(), "en_ewt-ud-train.conllu")
        assert whole.read_text() == "\n".join(sentences) + "\n"
        whole.unlink()
        served.clear()


def test_withheld_text_is_said_at_once_and_is_not_trained_on(arcbeam, server_flags, served):
    served[PATH] = archive(
        {"top/en_ewt-ud-train.conllu": row(1, "_", 0, "root", upos="VERB").encode()}
    )
    code, _, err = arcbeam("download", "en_ewt", *server_flags)
    assert code == 0 and "warning" in err and "the words are withheld" in err
    code, _, err = arcbeam("train", "--treebank=en_ewt", "--model=m", *server_flags)
    assert code == 1 and "README says how to restore" in err and not Path("m").exists()


def test_train_fetches_treebanks_and_picks_their_files(train, served):
    def serve(repository, code, *splits):
        files = {f"top/{code}-ud-{split}.conllu": SAMPLE.read_bytes() for split in splits}
        served[PATH.replace("English-EWT", repository)] = archive(files)

    serve("English-EWT", "en_ewt", "train-a", "train-b", "dev", "test")
    serve("English-Atis", "en_atis", "train", "test")
    serve("English-PUD", "en_pud", "test")
    assert train("--treebank=en_atis")[1] == [["en_atis-ud-train.conllu"], []]
    assert train("--treebank=en_ewt", "--dev=mine")[1] == [["en_ewt-ud-train.conllu"], ["mine"]]
    result, chosen = train("--treebank=en_ewt,en_atis")
    assert chosen == [
        ["en_ewt-ud-train.conllu", "en_atis-ud-train.conllu"],
        ["en_ewt-ud-dev.conllu"],
    ]
    assert "licence: not stated" in result.err
    result, chosen = train("--treebank=en_pud")
    assert result.code == 1 and "has no training file" in result.err and not chosen
    assert "not both" in train("--treebank=en_ewt", "--train=a")[0].err
    assert "--cache_dir is for --treebank" in train("--train=a")[0].err


def test_two_processes_may_fetch_the_same_treebank(download, served, monkeypatch):
    unpack = fetching._unpack

    def overtaken(packed, draft):
        unpack(packed, draft)
        (folder := draft.parents[1] / draft.name).mkdir()
        write(folder / "en_ewt-ud-train.conllu", SAMPLE.read_bytes())

    served[PATH] = archive(FILES)
    monkeypatch.setattr(fetching, "_unpack", overtaken)
    assert download("en_ewt").code == 0

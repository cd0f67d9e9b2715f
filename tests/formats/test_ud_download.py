import http.server
import io
import tarfile
import threading
from pathlib import Path

import pytest

from parser.formats import ud_download
from tests.support.helpers import SAMPLE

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
def download(arcbeam, served, monkeypatch):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in served else 404)
            self.end_headers()
            self.wfile.write(served.get(self.path, b""))

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "*")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        local = f"--base_url=http://127.0.0.1:{server.server_port}", "--cache_dir=cache"
        yield lambda *arguments: arcbeam("download", *local, *arguments)
        server.shutdown()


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
        (b"", ["en_nothing"], "is UD_English-NOTHING in release 2.17?"),
        (b"", ["../x-y"], "there is no treebank"),
        (b"", ["en_ewt", "--release=../1"], "--release takes a number"),
    ],
    ids=range(8),
)
def test_a_failure_leaves_nothing(
    download, served, monkeypatch, tmp_path, content, arguments, message
):
    monkeypatch.setattr(ud_download, "MAX_UNPACKED_BYTES", 100_000)
    served[PATH] = content
    code, out, err = download(*arguments)
    assert (code, out) == (1, "") and message in err
    assert not list(tmp_path.glob("cache/*/*"))

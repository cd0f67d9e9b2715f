"""Fetches a Universal Dependencies treebank, at a fixed release, into a folder of the user's."""

import re
import tarfile
import tempfile
import zlib
from pathlib import Path

import platformdirs
import pooch

from parser.base.errors import ArcbeamError
from parser.base.files import make_folder, not_ours, remove_if_empty

RELEASE = "2.17"
BASE_URL = "https://github.com/UniversalDependencies"
TIMEOUT_SECONDS = 60
MAX_UNPACKED_BYTES = 4 * 2**30
WANTED_FILE = re.compile(r"\w[\w.-]*\.conllu|(LICENSE|README)(\.txt|\.md)?", re.ASCII)
FULL_NAME = re.compile(r"(?:UD_)?([A-Za-z][A-Za-z_]*)-([A-Za-z0-9]+)")
CODES = """
af Afrikaans ar Arabic be Belarusian bg Bulgarian ca Catalan cop Coptic cs Czech
cu Old_Church_Slavonic cy Welsh da Danish de German el Greek en English es Spanish et Estonian
eu Basque fa Persian fi Finnish fo Faroese fr French fro Old_French ga Irish gd Scottish_Gaelic
gl Galician got Gothic grc Ancient_Greek gv Manx hbo Ancient_Hebrew he Hebrew hi Hindi hr Croatian
hu Hungarian hy Armenian id Indonesian is Icelandic it Italian ja Japanese ka Georgian kk Kazakh
ko Korean ky Kyrgyz la Latin lt Lithuanian lv Latvian lzh Classical_Chinese mr Marathi mt Maltese
nl Dutch no Norwegian pcm Naija pl Polish pt Portuguese ro Romanian ru Russian sa Sanskrit
sk Slovak sl Slovenian sme North_Sami sq Albanian sr Serbian sv Swedish ta Tamil te Telugu th Thai
tl Tagalog tr Turkish ug Uyghur uk Ukrainian ur Urdu vi Vietnamese wo Wolof zh Chinese
""".split()
LANGUAGES = dict(zip(CODES[::2], CODES[1::2]))


def repository_name(name: str) -> str:
    """GitHub ignores case, so `en_ewt` needs only its language spelled out."""
    code, _, treebank = name.partition("_")
    if match := FULL_NAME.fullmatch(f"{LANGUAGES[code]}-{treebank}" if code in LANGUAGES else name):
        return f"UD_{match[1].title()}-{match[2].upper()}"
    advice = "give a code such as en_ewt or, for any language, a name such as UD_English-EWT"
    raise ArcbeamError(f"there is no treebank {name!r}; {advice}")


def download(name: str, release: str, base_url: str, cache: Path | None) -> Path:
    """Returns the treebank's folder, fetching it if need be. It appears only when complete."""
    if not re.fullmatch(r"[0-9]+\.[0-9]+", release):
        raise ArcbeamError(f"--release takes a number such as {RELEASE}, not {release!r}")
    if not base_url.startswith(("https://", "http://")):
        raise ArcbeamError(f"--base_url must begin with https:// or http://: {base_url}")
    repository = repository_name(name)
    folder = (cache or platformdirs.user_cache_path("arcbeam")) / f"ud-{release}" / repository
    if any(folder.glob("*.conllu")):
        return folder
    if stranger := next(folder.glob("*"), None):
        raise not_ours(stranger)
    url = f"{base_url.rstrip('/')}/{repository}/archive/refs/tags/r{release}.tar.gz"
    make_folder(folder.parent)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        make_folder(draft := Path(scratch, repository))
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, Path(scratch, "archive"), None)
            _unpack(Path(scratch, "archive"), draft)
        except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            hint = f"; is {repository} in release {release}?" if status == 404 else ""
            raise ArcbeamError(f"{url}: the download failed: {error}{hint}") from None
        if not any(draft.glob("*.conllu")):
            raise ArcbeamError(f"{url}: the archive holds no CoNLL-U file")
        remove_if_empty(folder)
        draft.rename(folder)
    return folder


def _unpack(archive: Path, folder: Path) -> None:
    """Unpacks only the wanted regular files of the archive's top folder."""

    def wanted(member: tarfile.TarInfo, target: str) -> tarfile.TarInfo | None:
        name = member.name.partition("/")[2]
        if member.isfile() and WANTED_FILE.fullmatch(name):
            return tarfile.data_filter(member.replace(name=name), target)
        return None

    # With `ignore_zeros`, tarfile reads to the end, where gzip checks its checksum.
    with tarfile.open(archive, "r:gz", ignore_zeros=True) as tar:
        if sum(member.size for member in tar) > MAX_UNPACKED_BYTES:
            raise tarfile.TarError("the archive is larger than any treebank")
        tar.extractall(folder, filter=wanted)


def licence(folder: Path) -> str:
    """Returns the licence that the README names, or else the first line of the licence file."""
    for pattern, statement in {"README*": r"(?m)^License: *(\S.*)", "LICENSE*": r"(\S.*)"}.items():
        for path in sorted(folder.glob(pattern)):
            if match := re.search(statement, path.read_text("utf-8", errors="replace")):
                return match[1].strip()
    return "not stated"

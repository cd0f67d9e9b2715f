"""From a treebank's code, such as fr_sequoia, to its repository, UD_French-Sequoia."""

import re
from collections.abc import Iterable

from parser.base.errors import ArcbeamError

FULL_NAME = re.compile(r"(?:UD_)?([A-Za-z][A-Za-z_]*)-([A-Za-z0-9]+)")
FILE_NAME = re.compile(r"([a-z]{2,3}_[a-z0-9]+)-ud-")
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
# A code has no capitals. Any treebank that is not listed here is written in capitals alone.
MIXED_CASE = """
AbNC Adolphe AfriBooms AiW Alpino AMGiC AnCora Appuwa Arabizi ArmTDP ArT Atis Autogramm Beginner
Birchbark Bohairic Bokmaal Bosque BungoLoLombi Cadhan Cairo CAVaL ChibErgIS Clausal CompLin CorAG
Cretan CTeTex DANTEStocks DipSGG DipWBG EasternAutogramm ESLSpok Fame FarPaHC FicTree FrameNet
Garrusi Giella Giellagas GSDSimp GujTB GUMReddit HitTB IAHLTknesset IAHLTwiki IcePaHC Isra Jarawara
Kaist Kenet Kholum KIParlaForest Kurmanji Kyoto LassySmall Lattice Lesbian LinES LittlePrince
LuxBank MaiBaam MarkIT MesoTree Messinian Modern MolDoRo Mukri Nonstandard NorthernAutogramm Nynorsk
Old OldTuDeT ParisStories ParlaMint ParTUT PatentChar Penn PerDT Perseus PetroGold Philotis Poetry
PoitevinDIVITAL Popapolelo Porttinari PostRab PoSTWITA Prago Prince Pronouns Rang Rhapsodie
Ruthenian Scriptorium Sequoia Seraji ShUD Sikaram SiMoNERo SouthernAutogramm Suansu SweLL SynTagRus
Szeged Taiga Talbanken Thomas Tourism TreeGal TuDeT TueCL Tundra TwittIrish UDante Ugnayan Unicamp
UzUDT Valico Vedic WesternAutogramm YiTB
""".split()
SPELLINGS = {name.lower(): name for name in MIXED_CASE}


def repository_name(name: str) -> str:
    """GitHub ignores case, but a mirror may not."""
    code, _, treebank = name.partition("_")
    if match := FULL_NAME.fullmatch(f"{LANGUAGES[code]}-{treebank}" if code in LANGUAGES else name):
        language, treebank = match.groups()
        unlisted = treebank.upper() if treebank.islower() else treebank
        return f"UD_{language.title()}-{SPELLINGS.get(treebank.lower(), unlisted)}"
    advice = "give a code such as en_ewt or, for any language, a name such as UD_English-EWT"
    raise ArcbeamError(f"there is no treebank {name!r}; {advice}")


def treebank_code(file_names: Iterable[str]) -> str | None:
    """Returns the code of the first file that is named as UD names its own."""
    return next((match[1] for match in map(FILE_NAME.match, file_names) if match), None)

"""From a treebank's code, such as fr_sequoia, to its repository, UD_French-Sequoia."""

import re
from collections.abc import Iterable

from parser.base.errors import ArcbeamError

FULL_NAME = re.compile(r"(?:UD_)?([A-Za-z][A-Za-z_]*)-([A-Za-z0-9]+)")
FILE_NAME = re.compile(r"([a-z]{2,3}_[a-z0-9]+)-ud-")
# Each language, under the code of a treebank that has a training file, where one is known.
CODES = """
af_afribooms Afrikaans ar_padt Arabic be_hse Belarusian bg_btb Bulgarian ca_ancora Catalan
cop_scriptorium Coptic cs_cac Czech cu_proiel Old_Church_Slavonic cy_ccg Welsh da_ddt Danish
de_gsd German el_gdt Greek en_ewt English es_ancora Spanish et_edt Estonian eu_bdt Basque
fa_perdt Persian fi_tdt Finnish fo_farpahc Faroese fr_sequoia French fro_profiterole Old_French
ga_idt Irish gd_arcosg Scottish_Gaelic gl_ctg Galician got_proiel Gothic grc_proiel Ancient_Greek
gv_cadhan Manx hbo_ptnk Ancient_Hebrew he_htb Hebrew hi_hdtb Hindi hr_set Croatian
hu_szeged Hungarian hy_armtdp Armenian id_gsd Indonesian is_icepahc Icelandic it_isdt Italian
ja_gsd Japanese ka_glc Georgian kk_ktb Kazakh ko_gsd Korean ky_ktmu Kyrgyz la_ittb Latin
lt_alksnis Lithuanian lv_lvtb Latvian lzh_kyoto Classical_Chinese mr_ufal Marathi mt_mudt Maltese
nl_alpino Dutch no_bokmaal Norwegian pcm_nsc Naija pl_pdb Polish pt_bosque Portuguese
ro_rrt Romanian ru_taiga Russian sa_vedic Sanskrit sk_snk Slovak sl_ssj Slovenian
sme_giella North_Sami sq_staf Albanian sr_set Serbian sv_talbanken Swedish ta_ttb Tamil
te_mtg Telugu th_tud Thai tl Tagalog tr_imst Turkish ug_udt Uyghur uk_iu Ukrainian ur_udtb Urdu
vi_vtb Vietnamese wo_wtb Wolof zh_gsdsimp Chinese
""".split()
LANGUAGES = {code.partition("_")[0]: name for code, name in zip(CODES[::2], CODES[1::2])}
USUAL_TREEBANKS = {code.partition("_")[0]: code for code in CODES[::2] if "_" in code}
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


def language_code(name: str) -> str | None:
    """Returns `de` for `de`, `German`, `de-AT`, or a longer name such as `de_core_news_sm`."""
    codes = {language.lower(): code for code, language in LANGUAGES.items()}
    start = re.split(r"[_-]", name.lower())[0]
    return start if start in LANGUAGES else codes.get(name.lower())

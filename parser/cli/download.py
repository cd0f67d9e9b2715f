"""usage: arcbeam download NAME [--release=N] [--cache_dir=DIR]

Fetches a Universal Dependencies treebank, such as en_ewt or UD_English-EWT, and prints its folder.
"""

import logging

from absl import flags

from parser.cli import common
from parser.drawing.layout import printable
from parser.formats.ud.download import BASE_URL, RELEASE, TreebankFiles, download

logger = logging.getLogger(__name__)

FLAGS = ("release", "cache_dir", "base_url")


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("release", RELEASE, "Of Universal Dependencies.", values)
    flags.DEFINE_string("cache_dir", None, "Where treebanks go. Default: the user's.", values)
    flags.DEFINE_string("base_url", BASE_URL, "Or a mirror with its layout.", values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    if len(operands) != 1:
        raise common.UsageError("name one treebank, such as en_ewt")
    print(fetch(values, operands[0]).folder)


def fetch(values: flags.FlagValues, name: str) -> TreebankFiles:
    cache = values.cache_dir and common.expand_home(values.cache_dir)
    treebank = download(name, release=values.release, cache_dir=cache, base_url=values.base_url)
    logger.info("files: %s", ", ".join(sorted(path.name for path in treebank.folder.iterdir())))
    logger.info("licence: %s", printable(treebank.licence, 300))
    return treebank

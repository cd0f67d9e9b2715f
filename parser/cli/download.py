"""usage: arcbeam download NAME [--release=N] [--cache_dir=DIR]

Fetches a Universal Dependencies treebank, such as en_ewt or UD_English-EWT, and prints its folder.
"""

import logging
from pathlib import Path

from absl import flags

from parser.cli import common
from parser.drawing.layout import printable
from parser.formats import ud_download

logger = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("release", ud_download.RELEASE, "Of Universal Dependencies.", values)
    flags.DEFINE_string("cache_dir", None, "Where treebanks go. Default: the user's.", values)
    flags.DEFINE_string("base_url", ud_download.BASE_URL, "Or a mirror with its layout.", values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    if len(operands) != 1:
        raise common.UsageError("name one treebank, such as en_ewt")
    cache = Path(common.expand_home(values.cache_dir)) if values.cache_dir else None
    folder = ud_download.download(operands[0], values.release, values.base_url, cache)
    logger.info("files: %s", ", ".join(sorted(path.name for path in folder.iterdir())))
    logger.info("licence: %s", printable(ud_download.licence(folder), 300))
    print(folder)

"""The models that are being served, and the names by which a request can ask for them."""

import contextlib
import re
from collections.abc import Mapping
from typing import NamedTuple

import iso639

from parser.base.errors import quote
from parser.formats.ud.names import LANGUAGES, treebank_code
from parser.integrations.server.refusal import Refusal
from parser.pipeline.model import Model

# UDPipe's names go on with a release and a date, as english-ewt-ud-2.17-251125 does.
RELEASE = re.compile(r"-ud(-[0-9.]+){0,2}$")


class Served(NamedTuple):
    name: str
    model: Model

    @property
    def treebank(self) -> str | None:
        return treebank_code(self.model.info.get("train", ()))

    @property
    def language(self) -> str | None:
        return self.treebank and self.treebank.partition("_")[0]

    def steps(self) -> list[str]:
        """Returns what it can do, in UDPipe's words."""
        parts = self.model.engine.components
        has = {"tokenizer": parts.tokenizer, "tagger": parts.tagset.columns, "parser": True}
        return [name for name, part in has.items() if part]

    def aliases(self) -> list[str]:
        """Returns the names that UDPipe gives a model of the same treebank."""
        if not (self.treebank and (code := self.language)):
            return []
        names = [self.treebank, code]
        if language := LANGUAGES.get(code, "").lower():
            names += language, f"{language}-{self.treebank.partition('_')[2]}"
        with contextlib.suppress(iso639.LanguageNotFoundError):
            found = iso639.Language.match(code)
            names += filter(None, (found.part3, found.part2b))
        return names


class Catalog:
    """The first model is the default, and keeps an alias that two models could have."""

    def __init__(self, models: Mapping[str, Model]) -> None:
        self.served = [Served(name, model) for name, model in models.items()]
        self._by_name = {alias: own for own in self.served[::-1] for alias in own.aliases()}
        self._by_name |= {own.name: own for own in self.served}

    def find(self, name: str | None) -> Served:
        """A name is only ever looked up here, so a request cannot open a file."""
        if not name:
            return self.served[0]
        if found := self._by_name.get(name) or self._by_name.get(RELEASE.sub("", name[:100])):
            return found
        names = ", ".join(own.name for own in self.served)
        raise Refusal(f"there is no model {quote(name)} here; the models are: {names}")

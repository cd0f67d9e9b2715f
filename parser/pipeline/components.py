"""The parts of a model, and their description in `model.json`."""

import dataclasses
from typing import Any

from parser.corpus.tagset import Tagset
from parser.models.config import Config
from parser.pipeline.graph_parser import GraphParser
from parser.pipeline.lemmatizer import Lemmatizer
from parser.pipeline.parsers import Parser
from parser.pipeline.tagger import Tagger
from parser.pipeline.tokenizer import Tokenizer
from parser.pipeline.transition_parser import TransitionParser

PARTS = ("tokenizer", "tagger", "lemmatizer", "parser")


@dataclasses.dataclass
class Components:
    """A part is None when the treebank lacked the annotation to learn it from."""

    config: Config
    tagset: Tagset
    tokenizer: Tokenizer | None
    tagger: Tagger | None
    lemmatizer: Lemmatizer | None
    parser: Parser

    def describe(self) -> dict[str, Any]:
        """Everything but the weights, as JSON."""
        parts = {name: part and part.describe() for name in PARTS for part in [getattr(self, name)]}
        return {"config": self.config.settings(), "tagset": self.tagset.describe(), **parts}

    @classmethod
    def from_description(cls, description: dict[str, Any]) -> "Components":
        config, tagset = Config().override(description["config"]), Tagset(description["tagset"])
        tokenizer, tagger, lemmatizer, parser = (description[name] for name in PARTS)
        parser_type = GraphParser if config.parser == "graph" else TransitionParser
        return cls(
            config,
            tagset,
            tokenizer and Tokenizer(config.tokenizer, **tokenizer),
            tagger and Tagger(config.tagger, tagset, **tagger),
            lemmatizer and Lemmatizer(**lemmatizer),
            parser_type(config, tagset, **parser),
        )

    def weighted_parts(self) -> dict[str, Any]:
        parts = {"tokenizer": self.tokenizer, "tagger": self.tagger, "parser": self.parser}
        return {name: part for name, part in parts.items() if part is not None}

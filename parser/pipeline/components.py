"""The parts of a model, and their description in `model.json`."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from parser.corpus import passages
from parser.corpus.sentence import Sentence
from parser.corpus.tagset import TAG_COLUMNS, Tagset, column, lengths_of
from parser.corpus.vocabulary import UNKNOWN
from parser.devices.mesh import Spread
from parser.models.config import Config
from parser.models.word_vectors import VectorTable
from parser.pipeline.confidence import Calibration
from parser.pipeline.graph_parser import GraphParser
from parser.pipeline.lemmatizer import Lemmatizer
from parser.pipeline.parsers import Parser
from parser.pipeline.tagger import Analysis, Encoder, Pretrained, Tagger
from parser.pipeline.tokenizer import Tokenizer
from parser.pipeline.transition_parser import TransitionParser

PARTS = ("tokenizer", "tagger", "lemmatizer", "parser", "calibration")


@dataclasses.dataclass
class Components:
    """A part is None when the treebank lacked the annotation to learn it from."""

    config: Config
    tagset: Tagset
    tokenizer: Tokenizer | None
    tagger: Tagger | Encoder | None
    lemmatizer: Lemmatizer | None
    parser: Parser
    vectors: VectorTable
    calibration: Calibration | None = None  # of the default search, once training has ended
    trained_on: str = ""  # as `passages` encodes it

    def describe(self) -> dict[str, Any]:
        """Everything but the weights, as JSON."""
        parts = {name: part and part.describe() for name in PARTS for part in [getattr(self, name)]}
        parts["vectors"] = self.vectors.describe()
        parts["trained_on"] = self.trained_on
        return {"config": self.config.settings(), "tagset": self.tagset.describe(), **parts}

    @classmethod
    def from_description(cls, description: dict[str, Any]) -> "Components":
        config, tagset = Config().override(description["config"]), Tagset(description["tagset"])
        tokenizer, tagger, lemmatizer, parser, calibration = (description[name] for name in PARTS)
        vectors = VectorTable(**description.get("vectors", {}))
        if config.parser == "graph":
            parser = GraphParser(config, tagset, **parser)
        else:
            parser = TransitionParser(config, tagset, **parser, vectors=vectors)
        if config.parser == "transformer":
            tagger = tagger | {"pretrained": Pretrained.from_description(**tagger["pretrained"])}
        if config.has_encoder:
            tagger = Encoder(config, tagset, vectors, **tagger)
        elif tagger:
            tagger = Tagger(config.tagger, tagset, vectors, **tagger)
        return cls(
            config,
            tagset,
            tokenizer and Tokenizer(config.tokenizer, **tokenizer),
            tagger,
            lemmatizer and Lemmatizer(**lemmatizer),
            parser,
            vectors,
            calibration and Calibration(**calibration),
            description.get("trained_on", ""),
        )

    def redescribed(self, description: dict[str, Any]) -> "Components":
        """Other parts of the same shapes, with these weights."""
        other = Components.from_description(description)
        for name, part in other.weighted_parts().items():
            part.weights = self.weighted_parts()[name].weights
        return other

    def training_passages(self) -> passages.Checksums:
        return passages.decode(self.trained_on, "the model")

    def analyse(
        self, forms: Sequence[str], lengths: np.ndarray, given: np.ndarray | None = None
    ) -> Analysis:
        if self.tagger is None:
            return Analysis(np.full((len(forms), len(TAG_COLUMNS)), UNKNOWN, np.int32))
        return self.tagger.analyse(forms, lengths, given)

    def tokens(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """The parser's input for the sentences' words, with predicted tags."""
        forms = column(sentences, "forms")
        return self.parser.encode(forms, self.analyse(forms, lengths_of(sentences)))

    def parser_weights(self) -> dict[str, Any]:
        """What the parser's stages learn: a `network`, a `structured` layer and an `encoder`."""
        encoder = {"encoder": self.tagger.weights} if isinstance(self.tagger, Encoder) else {}
        return self.parser.weights | encoder

    def initial_parser_weights(self, key: jax.Array) -> dict[str, Any]:
        weights = self.parser.initial_weights(key)
        if isinstance(self.tagger, Encoder):
            weights["encoder"] = self.tagger.initial_weights(key)
        return weights

    def set_parser_weights(self, weights: dict[str, Any]) -> None:
        """Replaces those parts that `weights` has."""
        self.parser.weights |= {name: part for name, part in weights.items() if name != "encoder"}
        if "encoder" in weights and self.tagger:
            self.tagger.weights = weights["encoder"]

    def name_programs(self, name: str) -> None:
        """Lets compiled programs be kept on disk. `name` must change whenever `describe` does."""
        for part_name, part in self.weighted_parts().items():
            for attribute, value in vars(part).items():
                if isinstance(value, Spread):
                    value.programs.name = f"{name} {part_name} {attribute}"

    def weighted_parts(self) -> dict[str, Any]:
        parts = {"tokenizer": self.tokenizer, "tagger": self.tagger, "parser": self.parser}
        return {name: part for name, part in (parts | {"vectors": self.vectors}).items() if part}

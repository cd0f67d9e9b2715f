"""Everything of a model but its learned weights, and the description of that in `model.json`."""

import dataclasses
import functools
from typing import Any

from parser.config.settings import Config
from parser.corpus import passages
from parser.features.parser_vocabulary import ParserVocabulary
from parser.features.tagger_vocabulary import TaggerVocabulary
from parser.features.tagset import Tagset
from parser.features.tree_rules import RuleTables, TreeRules
from parser.features.vector_table import VectorTable
from parser.features.word_rows import Rows, word_rows
from parser.pipeline.calibration import Calibration
from parser.pipeline.kinds import kind_of
from parser.text.common_words import CommonWords
from parser.text.folding import Folding
from parser.text.lemmas.lemmatizer import Lemmatizer
from parser.text.tokenizer import Tokenizer
from parser.text.word_list import WordList

# A compact model compresses these. The others can be read without its weights.
PARTS = (
    "tagset",
    "folding",
    "word_list",
    "tokenizer",
    "tagger",
    "lemmatizer",
    "parser",
    "tree_rules",
    "calibration",
    "vectors",
)


@dataclasses.dataclass
class Components:
    """A part is None when the treebank lacked the annotation to learn it from."""

    config: Config
    tagset: Tagset
    folding: Folding
    word_list: WordList | None  # a model of format version 1 has none
    tokenizer: Tokenizer | None
    tagger: TaggerVocabulary | None
    lemmatizer: Lemmatizer | None
    parser: ParserVocabulary
    vectors: VectorTable
    tree_rules: TreeRules
    calibration: Calibration | None = None  # of the default search, once training has ended
    common_words: CommonWords | None = None  # a model of format version 1 has none
    trained_on: str = ""  # as `passages` encodes it

    def describe(self) -> dict[str, Any]:
        """Returns JSON. The keys within a part are the names of its constructor's arguments."""
        parts = {name: getattr(self, name) for name in (*PARTS, "common_words")}
        described = {name: None if p is None else p.describe() for name, p in parts.items()}
        return {"config": self.config.settings(), **described, "trained_on": self.trained_on}

    @classmethod
    def from_description(cls, description: dict[str, Any]) -> "Components":
        """The table of vectors gets its words, but not its values."""
        config, tagset = Config().override(description["config"]), Tagset(description["tagset"])
        vectors = VectorTable(**description["vectors"])
        tagger_type, parser_type, *_ = kind_of(config)

        def part(name: str, constructor: Any, *arguments: Any) -> Any:
            return description[name] and constructor(*arguments, **description[name])

        folding, words = (
            part("folding", Folding) or Folding.of_unfolded(_entries(description)),
            part("word_list", WordList),
        )
        return cls(
            config=config,
            tagset=tagset,
            folding=folding,
            word_list=words,
            tokenizer=part("tokenizer", Tokenizer, config.tokenizer, folding, words),
            tagger=part("tagger", tagger_type, tagset, vectors),
            lemmatizer=part("lemmatizer", Lemmatizer, folding, words),
            parser=parser_type(**description["parser"]),
            vectors=vectors,
            tree_rules=TreeRules(**description["tree_rules"]),
            calibration=part("calibration", Calibration),
            common_words=part("common_words", CommonWords),
            trained_on=description["trained_on"],
        )

    def redescribed(self, description: dict[str, Any]) -> "Components":
        """Returns components with other vocabularies of the same sizes, and with these vectors."""
        other = Components.from_description(description)
        other.vectors.values = self.vectors.values
        return other

    @functools.cached_property
    def word_features(self) -> Rows:
        assert self.tagger is not None
        return word_rows(self.tagger, self.folding.word)

    @functools.cached_property
    def rule_tables(self) -> RuleTables | None:
        rules, tags = self.tree_rules, self.tagset.vocabularies["upos"]
        return rules.tables(tags, self.parser.labels) if rules else None

    @property
    def has_likely_tags(self) -> bool:
        """Whether the set of a word's likely UPOS tags follows an encoder's classes and vector."""
        return self.rule_tables is not None and "upos" in self.tagset.columns

    def training_passages(self) -> passages.Checksums:
        return passages.decode(self.trained_on, "the model")


def _entries(description: dict[str, Any]) -> str:
    """Returns all that the vocabularies spell. A model of format version 1 has no folding."""
    labelers = filter(None, (description["tokenizer"], description["tagger"]))
    lists = [*(part["features"] for part in labelers), description["parser"]["words"]]
    return "".join(map("".join, lists))

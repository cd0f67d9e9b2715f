"""The table of model kinds. The setting `parser` names a row, and a preset sets it."""

from typing import NamedTuple

from parser.base.arguments import check_choice
from parser.config.settings import Config
from parser.features.parser_vocabulary import (
    GraphVocabulary,
    ParserVocabulary,
    TransitionVocabulary,
    VectorNetworkVocabulary,
    WordNetworkVocabulary,
)
from parser.features.tagger_vocabulary import EncoderVocabulary, TaggerVocabulary


class Kind(NamedTuple):
    """An engine picks its networks by the two vocabulary types, and training its steps by name."""

    tagger: type[TaggerVocabulary]
    parser: type[ParserVocabulary]
    steps: set[str]  # `training.plan` has their order
    is_pretrained: bool = False  # whether training starts from `--encoder`


_NEURAL = {"perceptron", "global", "calibration"}

KINDS = {
    "network": Kind(TaggerVocabulary, WordNetworkVocabulary, {"tagger", "network", *_NEURAL}),
    "encoder": Kind(EncoderVocabulary, VectorNetworkVocabulary, {"encoder", *_NEURAL}),
    "transformer": Kind(
        EncoderVocabulary, VectorNetworkVocabulary, {"encoder", *_NEURAL}, is_pretrained=True
    ),
    "linear": Kind(TaggerVocabulary, TransitionVocabulary, {"tagger", "perceptron", "calibration"}),
    "graph": Kind(TaggerVocabulary, GraphVocabulary, {"tagger", "tree perceptron"}),
}


def kind_of(config: Config) -> Kind:
    check_choice("parser", name := config.parser, KINDS)
    return KINDS[name]

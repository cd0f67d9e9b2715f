"""Runs the parser's stages, then chooses its decoder and calibrates its confidences on dev."""

import functools
import logging
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from parser.corpus import batching
from parser.corpus.sentence import Sentence
from parser.corpus.tagset import column, lengths_of
from parser.corpus.trees import universal_label
from parser.corpus.vocabulary import NUM_SPECIALS
from parser.pipeline.components import Components
from parser.pipeline.confidence import Calibration, gather_evidence
from parser.pipeline.graph_parser import GraphParser
from parser.pipeline.lemmatizer import NO_RULE
from parser.pipeline.parsers import SOFTMAX, STRUCTURED, Parser, Search, Tree
from parser.pipeline.ranking import ranked_trees
from parser.pipeline.tagger import Analysis, Encoder
from parser.pipeline.transition_parser import TransitionParser
from parser.training.encoding import encoder_stage
from parser.training.examples import EncoderExamples, Examples, head_offsets
from parser.training.global_training import global_stage
from parser.training.loop import Trainer
from parser.training.perceptron import perceptron_stage
from parser.training.pretraining import pretraining_stage
from parser.training.silver import Mixture, Silver
from parser.training.update_rules import early_update, tree_update

logger = logging.getLogger(__name__)

# A calibration has about 300 weights, and learns from the errors alone.
MIN_RECALIBRATION_WORDS = 5000


def make_examples(
    components: Components, sentences: Sequence[Sentence], trees: Sequence[Tree], tags: np.ndarray
) -> Examples:
    """The parser reads `tags`, or with an encoder learns them."""
    parser, encoder, lemmatizer = components.parser, components.tagger, components.lemmatizer
    forms, arrays = column(sentences, "forms"), (lengths_of(sentences), _targets(parser, trees))
    if not isinstance(encoder, Encoder):
        return Examples(parser.encode(forms, Analysis(tags)), *arrays)
    lemmas = column(sentences, "lemmas")
    rules = lemmatizer.rules_of(forms, lemmas) if lemmatizer else [NO_RULE] * len(forms)
    classes = np.column_stack([encoder.classes(tags), encoder.rule_classes(rules)])
    features = encoder.features(forms)
    return EncoderExamples(features, *arrays, encoder, classes, head_offsets(sentences))


def with_silver(components: Components, gold: Examples, silver: Silver | None) -> Mixture[Any]:
    """A parser that reads tags gets the tagger's, whatever tags the silver came with."""

    def prepare(piece: list[Sentence]) -> Examples:
        assert silver is not None
        if isinstance(components.tagger, Encoder):
            tags = components.tagset.encode_silver(piece)
        else:
            # By windows, as in parsing, which bounds the batches in flight.
            windows = batching.windows(piece, batching.WINDOW_WORDS)
            analyses = (components.analyse(column(w, "forms"), lengths_of(w)) for w in windows)
            tags = np.concatenate([analysis.tags for analysis in analyses])
        return make_examples(components, piece, list(map(silver.tree, piece)), tags)

    return Mixture(gold, silver, prepare)


def train_parser(
    trainer: Trainer,
    components: Components,
    data: Mixture[Any],
    dev: Sequence[Sentence],
    inherited: dict[str, Any] | None = None,
) -> None:
    config, parser = components.config, components.parser
    beam_size = config.structured.beam_size

    def dev_las(search: Search, weights: dict[str, Any]) -> float:
        components.set_parser_weights(weights)
        trees = parser.parse(components.tokens(dev), lengths_of(dev), search)
        return 100 * float(np.logical_and(*_hits(dev, trees)).mean())

    if config.is_neural:
        assert isinstance(parser, TransitionParser)
        score = functools.partial(dev_las, Search(SOFTMAX, 1))
        if isinstance(data.gold, EncoderExamples):
            stage = encoder_stage(components, data, score)
        else:
            stage = pretraining_stage(parser, data, score)
        components.set_parser_weights(trainer.run(stage, inherited))
        data = Mixture(data.gold)
    if not config.structured.max_epochs:
        return
    score = functools.partial(dev_las, Search(STRUCTURED, beam_size))
    if config.structured.method == "global":
        weights = trainer.run(
            global_stage(components, data.gold, score), components.parser_weights()
        )
    elif isinstance(parser, TransitionParser):
        rule = early_update(parser.system, parser.inventory, parser.scorer, beam_size)
        weights = trainer.run(perceptron_stage(parser, rule, data, score))
    else:
        assert isinstance(parser, GraphParser)
        weights = trainer.run(perceptron_stage(parser, tree_update(parser), data, score))
    components.set_parser_weights(weights)
    if config.is_neural and not dev:
        parser.beam_decoder = SOFTMAX
    elif config.is_neural:
        # A network fits a small treebank so well that the structured stage meets too few errors.
        las = {d: dev_las(parser.choose_search(d), {}) for d in (STRUCTURED, SOFTMAX)}
        parser.beam_decoder = max(las, key=las.__getitem__)
        scores = ", ".join(f"{decoder} {score:.2f}" for decoder, score in las.items())
        logger.info("dev LAS by decoder: %s; the default is %s", scores, parser.beam_decoder)


def calibrate(
    components: Components, dev: Sequence[Sentence], base: Components | None = None
) -> Calibration | None:
    """With little dev data, a continued model keeps `base`'s, and the decoder that it was for."""
    if not isinstance(parser := components.parser, TransitionParser):
        return None
    if base and base.calibration and sum(map(len, dev)) < MIN_RECALIBRATION_WORDS:
        decoder = base.parser.choose_search().decoder
        if decoder == SOFTMAX or "structured" in parser.weights:
            parser.beam_decoder = decoder
            logger.info("too little dev data to recalibrate: the confidences keep their scale")
            return base.calibration
    if not dev:
        return None
    arguments = parser, components.tokens(dev), lengths_of(dev), parser.choose_search()
    beams = ranked_trees(*arguments)
    hits = _hits(dev, [beam[0].tree for beam in beams])
    return Calibration.fit(gather_evidence(*arguments, beams), *hits)


def _targets(parser: Parser, trees: Sequence[Tree]) -> np.ndarray:
    if isinstance(parser, TransitionParser):
        numbers = parser.inventory.numbers
        actions = (numbers[action] for tree in trees for action in parser.system.oracle(*tree))
        return np.fromiter(actions, np.int32).reshape(-1, 2)
    heads = np.fromiter(chain.from_iterable(tree.heads for tree in trees), np.int32)
    labels = parser.labels.encode(chain.from_iterable(tree.labels for tree in trees))
    return np.column_stack([heads, labels - NUM_SPECIALS])


def _hits(gold: Sequence[Sentence], trees: Sequence[Tree]) -> np.ndarray:
    """Whether each head is right, and each label without its subtype: [2, words]."""
    hits = [
        (head == gold_head, universal_label(label) == universal_label(gold_label))
        for sentence, tree in zip(gold, trees)
        for gold_head, gold_label, head, label in zip(sentence.heads, sentence.deprels, *tree)
    ]
    return np.array(hits).T

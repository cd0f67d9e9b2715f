"""Builds the parser that a configuration asks for, and runs its stages."""

import logging
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from parser.corpus.sentence import Sentence
from parser.corpus.tagset import Tagset, column, lengths_of
from parser.corpus.trees import ROOT, universal_label
from parser.corpus.vocabulary import NUM_SPECIALS, Vocabulary, normalize_word
from parser.models.config import Config
from parser.pipeline.graph_parser import GraphParser
from parser.pipeline.parsers import SOFTMAX, STRUCTURED, Parser, Search, Tree
from parser.pipeline.transition_parser import TransitionParser, describe_actions, system_for
from parser.training.data import Data
from parser.training.examples import Examples
from parser.training.loop import Trainer
from parser.training.perceptron import perceptron_stage
from parser.training.pretraining import pretraining_stage
from parser.training.update_rules import early_update, tree_update
from parser.transitions.system import FALLBACK_LABELS, RIGHT_ARC, Inventory

logger = logging.getLogger(__name__)


def build_parser(
    config: Config, tagset: Tagset, sentences: Sequence[Sentence], trees: Sequence[Tree]
) -> Parser:
    """A parser with its vocabularies and no weights."""
    forms = map(normalize_word, column(sentences, "forms"))
    words = Vocabulary.count(forms, config.min_word_count).entries
    if config.parser == "graph":
        arcs = {(head == ROOT, label) for tree in trees for head, label in zip(*tree)}
        root_labels = sorted(label for is_root, label in arcs if is_root)
        labels = sorted(label for is_root, label in arcs if not is_root)
        return GraphParser(
            config, tagset, words, root_labels, labels or [FALLBACK_LABELS[RIGHT_ARC]]
        )
    system = system_for(config)
    inventory = Inventory.of(chain.from_iterable(system.oracle(*t) for t in trees), system.KINDS)
    return TransitionParser(config, tagset, words, describe_actions(inventory))


def train_parser(
    trainer: Trainer,
    parser: Parser,
    data: Data,
    trees: Sequence[Tree],
    train_tags: np.ndarray,
    dev_tags: np.ndarray,
) -> None:
    config = parser.config
    tokens = parser.encode(column(data.train, "forms"), train_tags)
    examples = Examples(tokens, lengths_of(data.train), _targets(parser, trees))
    dev_tokens = parser.encode(column(data.dev, "forms"), dev_tags)

    def dev_las(search: Search) -> float:
        return _las(data.dev, parser.parse(dev_tokens, lengths_of(data.dev), search))

    def scoring(part: str, search: Search) -> Callable[[Any], float]:
        def score(weights: Any) -> float:
            parser.weights[part] = weights
            return dev_las(search)

        return score

    if isinstance(parser, GraphParser):
        rule = tree_update(parser)
    else:
        assert isinstance(parser, TransitionParser)
        if config.parser == "network":
            stage = pretraining_stage(parser, examples, scoring("network", Search(SOFTMAX, 1)))
            parser.weights["network"] = trainer.run(stage)
        rule = early_update(
            parser.system, parser.inventory, parser.scorer, config.perceptron.beam_size
        )
    if config.perceptron.max_epochs:
        score = scoring("perceptron", Search(STRUCTURED, config.perceptron.beam_size))
        parser.weights["perceptron"] = trainer.run(perceptron_stage(parser, rule, examples, score))
    if len(parser.weights) > 1:
        # A network fits a small treebank so well that the perceptron meets too few errors.
        las = {d: dev_las(Search(d, config.perceptron.beam_size)) for d in (STRUCTURED, SOFTMAX)}
        parser.beam_decoder = max(las, key=las.__getitem__)
        scores = ", ".join(f"{decoder} {score:.2f}" for decoder, score in las.items())
        logger.info("dev LAS by decoder: %s; the default is %s", scores, parser.beam_decoder)


def _targets(parser: Parser, trees: Sequence[Tree]) -> np.ndarray:
    if isinstance(parser, TransitionParser):
        numbers = {action: number for number, action in enumerate(parser.inventory.actions)}
        actions = (numbers[action] for tree in trees for action in parser.system.oracle(*tree))
        return np.fromiter(actions, np.int32).reshape(-1, 2)
    heads = np.fromiter(chain.from_iterable(tree.heads for tree in trees), np.int32)
    labels = parser.labels.encode(chain.from_iterable(tree.labels for tree in trees))
    return np.column_stack([heads, labels - NUM_SPECIALS])


def _las(gold: Sequence[Sentence], trees: Sequence[Tree]) -> float:
    hits = [
        head == gold_head and universal_label(label) == universal_label(gold_label)
        for sentence, tree in zip(gold, trees)
        for gold_head, gold_label, head, label in zip(sentence.heads, sentence.deprels, *tree)
    ]
    return 100 * sum(hits) / len(hits)

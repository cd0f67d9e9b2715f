"""The state that the steps of training share."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from parser.corpus.sentence import Sentence, lengths_of
from parser.corpus.trees import Tree, universal_label
from parser.jax_engine.engine import JaxEngine
from parser.pipeline.decoding import best_trees
from parser.pipeline.engine import Search
from parser.pipeline.model_folder import Weights
from parser.pipeline.tagging_step import parser_inputs
from parser.training.data.examples import Examples
from parser.training.data.mixture import Mixture
from parser.training.loop.trainer import Stage, Trainer
from parser.training.privacy import Privacy
from parser.training.recipe import Recipe


class Shares(NamedTuple):
    """How much of the change in its weights each part of a continued model keeps."""

    tokenizer: float
    parser: float  # with the tagger or the encoder
    word_heads: float  # the output layers of XPOS, FEATS and lemmas


@dataclasses.dataclass
class TrainingRun:
    recipe: Recipe
    dev: list[Sentence]  # empty if there is too little to score on
    engine: JaxEngine  # with the weights learned so far
    inherited: Weights  # of a continued model or a pretrained encoder
    privacy: Privacy
    trainer: Trainer
    shares: Shares | None = None
    examples: Mixture[Any] = dataclasses.field(init=False)

    def learn(self, stage: Stage, start: Weights) -> None:
        """Trains or resumes a stage, and gives the engine the weights of its best epoch."""
        self.engine.weights |= self.trainer.run(stage, start)

    def initializer(self, parts: Sequence[str]) -> Callable[[jax.Array], Weights]:
        return functools.partial(self.engine.initial_weights, parts)

    def scorer(self, score: Callable[[], float]) -> Callable[[Weights], float]:
        """Returns a function that puts an epoch's weights into the engine, and calls `score`."""

        def score_weights(weights: Weights) -> float:
            self.engine.weights |= weights
            return score()

        return score_weights

    def las_scorer(self, search: Search) -> Callable[[Weights], float]:
        return self.scorer(functools.partial(self.dev_las, search))

    def dev_las(self, search: Search) -> float:
        inputs = parser_inputs(self.engine, self.dev)
        trees = best_trees(self.engine, inputs, lengths_of(self.dev), search)
        return 100 * float(np.logical_and(*arc_hits(self.dev, trees)).mean())

    def make_examples(
        self,
        examples_type: type[Examples],
        gold_tags: np.ndarray,
        silver_tags: Callable[[list[Sentence]], np.ndarray],
    ) -> Mixture[Any]:
        recipe, silver = self.recipe, self.recipe.silver

        def prepare(chunk: list[Sentence]) -> Examples:
            assert silver is not None
            return examples_type.of(self.engine, chunk, map(silver.tree, chunk), silver_tags(chunk))

        gold = examples_type.of(self.engine, recipe.treebanks.train, recipe.trees, gold_tags)
        return Mixture(gold, silver, prepare)

    def take_examples(self) -> Mixture[Any]:
        """Returns a stage's data. Only the parser's first stage gets the silver (section 3.3)."""
        examples, self.examples = self.examples, Mixture(self.examples.gold)
        return examples


def arc_hits(gold: Sequence[Sentence], trees: Sequence[Tree]) -> np.ndarray:
    """Returns [2, words]: whether each head is right, and each label without its subtype."""
    hits = [
        (head == gold_head, universal_label(label) == universal_label(gold_label))
        for sentence, tree in zip(gold, trees)
        for gold_head, gold_label, head, label in zip(sentence.heads, sentence.deprels, *tree)
    ]
    return np.array(hits).T

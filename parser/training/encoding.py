"""Pretraining with an encoder: tags, lemmas and gold transitions at once, on whole sentences."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np

from parser.corpus import packing
from parser.models.labeler import NO_TAG, cross_entropy
from parser.models.scorers import NetworkScorer
from parser.models.tokens import SPECIALS, special_tokens
from parser.pipeline.components import Components
from parser.pipeline.transition_parser import TransitionParser
from parser.training.backprop import GradientLearner, dropout_seed
from parser.training.examples import EncoderExamples
from parser.training.loop import LazyBatch, Stage
from parser.training.pretraining import STAGE, gold_configurations, make_optimizer
from parser.training.silver import Mixture
from parser.transitions.system import take


def encoder_stage(
    components: Components, data: Mixture[EncoderExamples], score: Callable[[Any], float]
) -> Stage:
    parser, config = components.parser, components.config.pretraining
    assert isinstance(parser, TransitionParser) and isinstance(parser.scorer, NetworkScorer)
    network, encoder = parser.scorer.network, data.gold.encoder
    batch_words = math.ceil(config.batch_size / 2)  # a word takes two decisions
    replayed = data.map(lambda examples: (examples, _Decisions(parser, examples)))

    def loss(variables: Any, inputs: tuple, gold: tuple, rngs: Any) -> Any:
        params, (tokens, labels, kinds, actions) = variables["params"], gold
        encoded: Any = encoder.network.apply(
            {"params": params["encoder"]}, *inputs, method="vectors_and_loss", rngs=rngs
        )
        vectors = encoded[0].reshape(-1, encoded[0].shape[-1])
        table = jnp.concatenate([special_tokens(vectors), vectors])
        legal = parser.inventory.mask(kinds)
        activations: Any = network.apply(
            {"params": params["network"]}, take(table, tokens), labels, legal, rngs=rngs
        )
        return encoded[1] + cross_entropy(activations.logits, actions) / len(vectors)

    def packed(examples: EncoderExamples, rng: np.random.Generator) -> list[packing.Packed]:
        batches: list[packing.Packed] = []
        order = rng.permutation(len(examples.lengths))
        for rows in packing.pack_by_capacity(examples.lengths, examples.room(), order):
            batches += packing.packed_batches(rows, math.ceil(batch_words / rows.words.shape[1]))
        return [batches[number] for number in rng.permutation(len(batches))]

    def one_pass(
        data: tuple[EncoderExamples, _Decisions], rng: np.random.Generator
    ) -> list[LazyBatch]:
        examples, decisions = data
        features = examples.noisy_features(config.word_dropout, rng)

        def batch(rows: packing.Packed, seed: np.ndarray) -> tuple:
            return seed, examples.encoder_inputs(features, *rows), decisions.of(rows.words)

        batches = packed(examples, rng)
        return [functools.partial(batch, rows, dropout_seed(rng)) for rows in batches]

    def initial_weights(key: Any) -> dict[str, Any]:
        weights = components.initial_parser_weights(key)
        return {name: weights[name] for name in ("encoder", "network")}

    gold_updates = len(packed(data.gold, np.random.default_rng(0)))
    num_updates = round(config.passes * gold_updates * data.growth)
    optimizer = make_optimizer(components.config, num_updates)
    return Stage(
        name=STAGE,
        learner=GradientLearner(loss, optimizer, components.vectors),
        initial_weights=initial_weights,
        batches=replayed.batches(one_pass, config.passes),
        updates=num_updates,
        score=score,
        metric="LAS",
        max_epochs=config.max_epochs,
        patience=config.patience,
    )


class _Decisions:
    """The gold decisions, two for each word, with their tokens renumbered for packed rows."""

    def __init__(self, parser: TransitionParser, examples: EncoderExamples) -> None:
        gold = gold_configurations(parser, examples)
        # A step with one legal action has no configuration, and gets a spare one at the end.
        numbers = np.full(2 * len(examples.tokens) + 2, -1)
        numbers[gold.steps] = np.arange(len(gold.steps))
        self.numbers = numbers.reshape(-1, 2)
        self.tokens, self.labels, self.legal_kinds, self.actions = (
            np.concatenate([array, np.full((1, *array.shape[1:]), spare, array.dtype)])
            for array, spare in zip(gold, (0, 0, True, NO_TAG))
        )

    def of(self, words: np.ndarray) -> tuple:
        chosen = self.numbers[words].ravel()
        shifts = (np.arange(words.size, dtype=np.int32) - words.ravel()).repeat(2)[:, None]
        tokens = self.tokens[chosen] + shifts * (self.tokens[chosen] >= len(SPECIALS))
        return tokens, self.labels[chosen], self.legal_kinds[chosen], self.actions[chosen]

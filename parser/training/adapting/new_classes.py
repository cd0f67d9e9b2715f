"""Starts each new label or UPOS just behind the old one that the base gives to the same words.

It then changes no parse at first, and is only a few updates from winning where it should.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from parser.corpus.sentence import column
from parser.features.actions import Action, arc_actions
from parser.features.batching import WINDOW_WORDS, windows
from parser.loading import model_of
from parser.pipeline.components import Components
from parser.pipeline.model_folder import Weights
from parser.training.recipe import Recipe

LEAD = 2.0  # of the old class, in logits


def add_new_classes(weights: Weights, recipe: Recipe, new: Components) -> None:
    """Widens the base's output layers in `weights`."""
    assert recipe.base
    old = recipe.base.components
    actions = [model.parser.inventory_for("--init_from").actions for model in (old, new)]
    tags = [model.tagset.vocabularies["upos"].entries for model in (old, new)]
    if all(len(before) == len(after) for before, after in (actions, tags)):
        return
    gold = next(windows(recipe.treebanks.train, WINDOW_WORDS))
    parsed = model_of(recipe.base).parse(gold)
    arcs = chain.from_iterable(arc_actions(*tree) for tree in recipe.trees)
    pairs = ((arc, Action(arc.kind, label)) for arc, label in zip(arcs, column(parsed, "deprels")))
    _widen(weights["network"]["softmax"], _relatives(pairs, *actions))
    if old.tagger and tags[0]:
        tagger = weights[old.tagger.PART]
        relatives = _relatives(zip(column(gold, "upos"), column(parsed, "upos")), *tags)
        _widen(tagger["emissions"], relatives)
        places = [*range(len(tags[0])), *(number or 0 for number in relatives)]
        tagger["transitions"] = tagger["transitions"][np.ix_(places, places)]


def _relatives(
    pairs: Iterable[tuple[Any, Any]], old: Sequence[Hashable], new: Sequence[Hashable]
) -> list[int | None]:
    """Numbers the old class that was most often predicted for each new one, if any was."""
    numbers = {name: number for number, name in enumerate(old)}
    rarest_first = Counter(pairs).most_common()[::-1]
    found = {wanted: numbers[given] for (wanted, given), _ in rarest_first if given in numbers}
    return [found.get(name) for name in new[len(old) :]]


def _widen(layer: dict[str, np.ndarray], relatives: Sequence[int | None]) -> None:
    leads: Mapping[str, float] = {"kernel": 0.0, "bias": LEAD}
    for name, lead in leads.items():
        old = layer[name]
        added = [old.mean(-1) if n is None else old[..., n] - lead for n in relatives]
        layer[name] = np.concatenate([old, *(own[..., None] for own in added)], -1, dtype=old.dtype)

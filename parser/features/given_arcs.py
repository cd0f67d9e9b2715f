"""The arcs that `--keep_arcs` fixes, as a table that a search can read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from parser.base.limits import MAX_SENTENCE_WORDS
from parser.corpus.partial_trees import PartialTree, extents, projective_part
from parser.features.actions import NO_LABEL, NO_WORD
from parser.features.vocabulary import UNKNOWN_ID, Vocabulary


class Given(NamedTuple):
    """What the given arcs say about one word. `partial_trees.extents` finds the last three."""

    head: Any  # NO_WORD if it is free
    label: Any  # NO_LABEL if it is free
    first_child: Any  # BEYOND if it has none
    last_child: Any  # NO_WORD if it has none
    reach: Any  # the leftmost position with an arc to the word or to an ancestor on its right


BEYOND = 2 * MAX_SENTENCE_WORDS
FREE = np.array(Given(NO_WORD, NO_LABEL, BEYOND, NO_WORD, BEYOND), np.int32)


def given_table(trees: Sequence[PartialTree], labels: Vocabulary) -> np.ndarray:
    """Returns a row of `Given` for each word, and then a free row, which PADDING selects.

    Arcs that no projective tree can hold are left out. `partial_trees.impose` adds them later.
    """
    rows: list = []
    for tree in trees:
        heads = projective_part(tree.heads)
        positions = (NO_WORD if head is None else head for head in heads)
        # A word whose arc is left out will be moved, so its label in the search does not matter.
        label_ids = (
            label if label != UNKNOWN_ID and kept == head else NO_LABEL
            for label, kept, head in zip(labels.ids(tree.labels), heads, tree.heads)
        )
        rows += zip(positions, label_ids, *extents(heads, BEYOND))
    return np.array([*rows, FREE], np.int32)

"""The seam between a model's arithmetic and everything else.

An engine takes arrays of ids and returns arrays of numbers. Strings never cross the seam. In every
array, the words of all the sentences lie end to end, and `lengths` says where each sentence ends.
"""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import numpy as np
from jaxtyping import Float, Int

from parser.pipeline.components import Components
from parser.pipeline.model_folder import SavedModel, Weights

AUTO, NATIVE, JAX = ENGINES = "auto", "native", "jax"

Lengths = Int[np.ndarray, " sentences"]
# Each word's head, as a position in its sentence, and the id of its label.
Arcs = Int[np.ndarray, "2 words"]


class Search(NamedTuple):
    decoder: str
    beam_size: int
    beam_margin: float | None = None  # prunes only `best_arcs`, and only if no arcs are given


class Beams(NamedTuple):
    """The last beam of each sentence, best first. An empty place scores -inf."""

    arcs: Int[np.ndarray, "2 words beam"]
    scores: Float[np.ndarray, "sentences beam"]


class Steps(NamedTuple):
    """Each field is [2 * words]: a value for each step. A margin without a rival is infinite."""

    score: Any
    kind_margin: Any  # over the best action of another kind
    label_margin: Any  # over the best action of the same kind with another label
    left_candidate: Any  # the word that LEFT_ARC would have attached
    right_candidate: Any  # the word that another arc would have attached
    dependent: Any  # NO_WORD if the step made no arc


class Engine(Protocol):
    """`inputs` come from `ParserVocabulary.inputs`, and `given` from `given_table`."""

    name: str
    components: Components
    weights: Weights

    @classmethod
    def open(cls, model: SavedModel) -> "Engine":
        """Raises an ArcbeamError if the weights do not fit the model's description."""

    def window_scale(self) -> float:
        """Returns how much input it should get at a time, as a multiple of JAX's on one CPU."""

    def windows_at_once(self) -> int:
        """Returns how many threads should call it, each with a window of a long input."""

    def precision(self, name: str) -> AbstractContextManager:
        """Sets the precision of matrix products for the calling thread."""

    def boundary_logits(
        self, features: Int[np.ndarray, "atoms features"], segments: Int[np.ndarray, " atoms"]
    ) -> Float[np.ndarray, "atoms boundaries"]:
        """Scores what follows each atom. No atom sees one of another segment."""

    def tag(
        self,
        features: Int[np.ndarray, "words features"],
        lengths: Lengths,
        fixed: Int[np.ndarray, " words"],
    ) -> tuple[Int[np.ndarray, "words columns"], Any]:
        """Returns each word's classes, and an encoder's vectors or None.

        The first column agrees with `fixed` wherever that is not NO_TAG.
        """

    def best_arcs(
        self, inputs: Any, lengths: Lengths, search: Search, given: np.ndarray | None
    ) -> Arcs:
        """Returns the best tree of each sentence."""

    def beams(
        self, inputs: Any, lengths: Lengths, search: Search, given: np.ndarray | None
    ) -> Beams:
        """Returns every tree of the last beam. Only a transition-based model has one."""

    def steps(self, inputs: Any, lengths: Lengths, search: Search, arcs: Arcs) -> Steps:
        """Scores the derivations of projective trees, whose actions the model must all have."""

"""The rich non-local features of Zhang and Nivre (2011) over arc-eager states, hashed."""

import dataclasses
from typing import Any

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from parser.devices.arrays import Scalar, take
from parser.features.actions import KIND_NAMES, NO_WORD, Inventory
from parser.models.layers import hashing
from parser.models.scorers import PhiFunction
from parser.models.search_batch import SearchBatch, word_attributes
from parser.transitions.arc_eager import Features

# S0 is the stack's top and N0 to N2 the buffer; h is a head, l and r the outermost children, and
# 2 the next one out or in. After the dot: a word attribute, l(abel), v(alency) or s(et of labels).
TEMPLATE_GROUPS = {
    "single words": """
        S0.w S0.p, S0.w, S0.p, N0.w N0.p, N0.w, N0.p, N1.w N1.p, N1.w, N1.p,
        N2.w N2.p, N2.w, N2.p""",
    "word pairs": """
        S0.w S0.p N0.w N0.p, S0.w S0.p N0.w, S0.w N0.w N0.p, S0.w S0.p N0.p, S0.p N0.w N0.p,
        S0.w N0.w, S0.p N0.p, N0.p N1.p""",
    "three words": """
        N0.p N1.p N2.p, S0.p N0.p N1.p, S0h.p S0.p N0.p, S0.p S0l.p N0.p, S0.p S0r.p N0.p,
        S0.p N0.p N0l.p""",
    "distance": "S0.w d, S0.p d, N0.w d, N0.p d, S0.w N0.w d, S0.p N0.p d",
    "valency": "S0.w S0r.v, S0.p S0r.v, S0.w S0l.v, S0.p S0l.v, N0.w N0l.v, N0.p N0l.v",
    "unigrams": """
        S0h.w, S0h.p, S0.l, S0l.w, S0l.p, S0l.l, S0r.w, S0r.p, S0r.l, N0l.w, N0l.p, N0l.l""",
    "third order": """
        S0h2.w, S0h2.p, S0h.l, S0l2.w, S0l2.p, S0l2.l, S0r2.w, S0r2.p, S0r2.l, N0l2.w, N0l2.p,
        N0l2.l, S0.p S0l.p S0l2.p, S0.p S0r.p S0r2.p, S0.p S0h.p S0h2.p, N0.p N0l.p N0l2.p""",
    "label sets": "S0.w S0r.s, S0.p S0r.s, S0.w S0l.s, S0.p S0l.s, N0.w N0l.s, N0.p N0l.s",
    # Not in the paper, whose Penn Treebank tags carry their own morphology.
    "morphology": "S0.m, N0.m, S0.m N0.c, S0.c N0.m",
}
TEMPLATES = [part.strip() for group in TEMPLATE_GROUPS.values() for part in group.split(",")]
ATOMS = frozenset(" ".join(TEMPLATES).split())
NUM_KINDS = len(KIND_NAMES)


@dataclasses.dataclass(frozen=True)
class ZhangNivreScorer:
    """phi is the place of each template's weights: one for each kind of action, then each action.

    The weights for kinds let all the labels share what is learned about attachment.
    """

    inventory: Inventory
    hash_bits: int

    def zeros(self) -> dict[str, Array]:
        return {"table": jnp.zeros(2**self.hash_bits + NUM_KINDS + len(self.inventory))}

    def phi(self, frozen: Any, batch: SearchBatch) -> PhiFunction:
        def phi(row: Scalar, features: Features, legal: Array) -> Int[Array, " templates"]:
            hashes = hashing.conjoin(TEMPLATES, atoms(batch, row, features))
            return hashing.bucket(hashes, self.hash_bits)

        return phi

    def scores(self, weights: dict[str, Array], phi: Array) -> Float[Array, " actions"]:
        total = hashing.sum_slices(weights["table"], phi, NUM_KINDS + len(self.inventory))
        return total[self.inventory.kinds] + total[NUM_KINDS:]

    def add(
        self, weights: dict[str, Array], phis: Array, actions: Array, amounts: Array
    ) -> dict[str, Array]:
        offsets = jnp.stack([take(self.inventory.kinds, actions), NUM_KINDS + actions], axis=-1)
        places = phis[:, :, None] + offsets[:, None, :]
        return {"table": weights["table"].at[places].add(amounts[:, None, None])}


def atoms(batch: SearchBatch, row: Scalar, features: Features) -> dict[str, Scalar]:
    top, front = features.top, features.buffer[0]
    positions = {"S0": top.word, "S0h": top.head, "S0h2": top.grandparent}
    positions |= {f"N{place}": word for place, word in enumerate(features.buffer)}
    distance = front - top.word
    values = {
        "S0.l": top.label,
        "S0h.l": top.head_label,
        "d": jnp.where(
            (top.word == NO_WORD) | (front == NO_WORD),
            0,
            jnp.minimum(distance, 5) + (distance >= 10),
        ),
    }
    for name, side in {"S0l": top.left, "S0r": top.right, "N0l": features.front_left}.items():
        positions |= {name: side.outermost, f"{name}2": side.second}
        values |= {f"{name}.l": side.outermost_label, f"{name}2.l": side.second_label}
        values |= {f"{name}.v": side.valency, f"{name}.s": side.label_set}
    ids = take(batch.types, batch.type_at(row, jnp.stack(list(positions.values()))))
    for attribute, column in word_attributes(ids).items():
        values |= {f"{name}.{attribute}": column[place] for place, name in enumerate(positions)}
    return {name: value for name, value in values.items() if name in ATOMS}

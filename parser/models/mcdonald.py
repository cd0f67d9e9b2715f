"""The edge-factored linear model of McDonald et al. (2005), as in Clark's lecture, hashed."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, UInt32

from parser.devices.arrays import Scalar, take
from parser.models.layers import hashing
from parser.models.search_batch import WordIds, word_attributes

# h is the head and d the dependent; - and + are their neighbours; then a word's attribute.
TEMPLATE_GROUPS = {
    "unigrams": "h.w h.p, h.w, h.p, d.w d.p, d.w, d.p",
    "bigrams": """
        h.w h.p d.w d.p, h.p d.w d.p, h.w d.w d.p, h.w h.p d.p, h.w h.p d.w, h.w d.w, h.p d.p,
        h.c d.c, h.c d.w, h.w d.c""",
    "surrounding tags": """
        h.p h+.p d-.p d.p, h-.p h.p d-.p d.p, h.p h+.p d.p d+.p, h-.p h.p d.p d+.p,
        h.c h+.c d-.c d.c, h-.c h.c d-.c d.c, h.c h+.c d.c d+.c, h-.c h.c d.c d+.c""",
    "surrounding tags, backed off": "h-.p h.p d.p, h.p h+.p d.p, h.p d-.p d.p, h.p d.p d+.p",
    # The last two groups are not in the lecture.
    "morphology": "h.m d.m, h.m d.c, h.c d.m",
    "surrounding words": "h-.w h.c d.c, h.c h+.w d.c, h.c d-.w d.c, h.c d.c d+.w",
}
TEMPLATES = [part.strip() for group in TEMPLATE_GROUPS.values() for part in group.split(",")]
IN_BETWEEN = "h.c d.c between"
DISTANCE_BINS = np.array([2, 3, 4, 5, 6, 11])

Nodes = Int[Array, "*arcs"]


class Sides(NamedTuple):
    """What each node of one sentence, ROOT first, adds to the features of an arc."""

    as_head: UInt32[Array, "nodes templates"]
    as_dependent: UInt32[Array, "nodes templates"]
    tags_before: Int[Array, "nodes_and_end tags"]


class ArcFeatures(NamedTuple):
    """Every template joined with direction, then again with direction and distance."""

    hashes: UInt32[Array, "*arcs 2 templates"]
    present: Bool[Array, "*arcs 1 templates"]


@dataclasses.dataclass(frozen=True)
class ArcScorer:
    """Arcs are scored without labels; the same features then choose each chosen arc's label."""

    num_tags: int
    num_labels: int
    hash_bits: int
    tag_column: str

    def zeros(self) -> dict[str, Array]:
        size = 2**self.hash_bits
        return {"arcs": jnp.zeros(size), "labels": jnp.zeros(size + self.num_labels)}

    def sides(self, inputs: Int[Array, "nodes_and_null columns"]) -> Sides:
        """`inputs` holds NULL, ROOT, the words, and NULL for padding."""
        coarse = getattr(WordIds(*inputs.T), self.tag_column)
        attributes = word_attributes(inputs) | {"c": coarse}
        templates = TEMPLATES + [IN_BETWEEN] * self.num_tags

        def side(name: str) -> Array:
            atoms = {
                f"{name}{place}.{attribute}": jnp.roll(column, -offset)[1:]
                for attribute, column in attributes.items()
                for place, offset in (("-", -1), ("", 0), ("+", 1))
            }
            return hashing.conjoin(templates, atoms)

        numbers = hashing.mix(jnp.arange(len(templates)) + 1)
        counts = jax.nn.one_hot(coarse[1:] % self.num_tags, self.num_tags, dtype=jnp.int32)
        return Sides(side("h") + numbers, side("d"), jnp.pad(counts.cumsum(0), ((1, 0), (0, 0))))

    def features(self, sides: Sides, heads: Nodes, dependents: Nodes) -> ArcFeatures:
        base = take(sides.as_head, heads) + take(sides.as_dependent, dependents)
        direction = (heads < dependents).astype(jnp.int32)
        distance = 1 + (abs(heads - dependents)[..., None] >= DISTANCE_BINS).sum(axis=-1)
        joined = hashing.mix(jnp.stack([direction, direction + 2 * distance], axis=-1) + 1000)
        rightward = take(sides.tags_before, dependents) - take(sides.tags_before, heads + 1)
        leftward = take(sides.tags_before, heads) - take(sides.tags_before, dependents + 1)
        between = (rightward > 0) | (leftward > 0)
        always = jnp.ones((*between.shape[:-1], len(TEMPLATES)), bool)
        present = jnp.concatenate([always, between], axis=-1)
        return ArcFeatures(base[..., None, :] + joined[..., None], present[..., None, :])

    def arc_scores(self, weights: dict[str, Array], sides: Sides) -> Float[Array, "nodes nodes"]:
        nodes = jnp.arange(len(sides.as_head))

        def from_head(head: Scalar) -> Array:
            hashes, present = self.features(sides, head, nodes)
            found = take(weights["arcs"], hashing.bucket(hashes, self.hash_bits))
            return jnp.where(present, found, 0.0).sum(axis=(-2, -1))

        # One head at a time keeps the features of all n^2 arcs out of memory.
        return jax.lax.map(from_head, nodes)

    def label_scores(
        self, weights: dict[str, Array], features: ArcFeatures
    ) -> Float[Array, " labels"]:
        return hashing.sum_slices(weights["labels"], self._label_places(features), self.num_labels)

    def add_arcs(
        self, table: Array, features: ArcFeatures, amounts: Float[Array, "*arcs"]
    ) -> Array:
        places = hashing.bucket(features.hashes, self.hash_bits)
        return table.at[places].add(amounts[..., None, None] * features.present)

    def add_labels(
        self, table: Array, features: ArcFeatures, labels: Nodes, amounts: Array
    ) -> Array:
        return table.at[self._label_places(features) + labels[..., None]].add(amounts[..., None])

    def _label_places(self, features: ArcFeatures) -> Int[Array, "*arcs templates"]:
        # Distance matters little to a label, so only the first few templates take it.
        plain, with_distance = jnp.unstack(features.hashes[..., : len(TEMPLATES)], axis=-2)
        hashes = jnp.concatenate([plain, with_distance[..., :NUM_DISTANT_LABEL_TEMPLATES]], axis=-1)
        return hashing.bucket(hashes, self.hash_bits)


NUM_DISTANT_LABEL_TEMPLATES = TEMPLATES.index("h.c d.c") + 1

"""Hashed feature templates, for the linear models."""

import zlib
from collections.abc import Mapping, Sequence
from itertools import zip_longest

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, UInt32

# XLA's CPU back end vectorises a sum of a few slices. A sum of dozens runs ten times slower.
SLICES_PER_STEP = 4


def mix(values: Int[Array, "*shape"]) -> UInt32[Array, "*shape"]:
    """The 32-bit finaliser of MurmurHash3, a bijection in which every bit moves every other."""
    hashed = values.astype(jnp.uint32)
    hashed = (hashed ^ (hashed >> 16)) * np.uint32(0x85EBCA6B)
    hashed = (hashed ^ (hashed >> 13)) * np.uint32(0xC2B2AE35)
    return hashed ^ (hashed >> 16)


def salt(name: str) -> np.uint32:
    return np.uint32(zlib.crc32(name.encode()))


def conjoin(
    templates: Sequence[str], atoms: Mapping[str, Int[Array, "*shape"]]
) -> UInt32[Array, "*shape templates"]:
    """Hashes each template, a list of names, by summing the hashes of its `atoms`.

    Being a sum, it can be taken for a head and for a dependent apart, and added for each arc.
    """
    names = list(atoms)
    stacked = jnp.stack([atoms[name].astype(jnp.uint32) for name in names], axis=-1)
    hashed = mix(stacked + np.array([salt(name) for name in names]))
    places = [[names.index(name) for name in t.split() if name in atoms] for t in templates]
    # Shorter templates are filled up with the place of an appended zero.
    columns = np.array(list(zip_longest(*places, fillvalue=len(names))))
    hashed = jnp.concatenate([hashed, jnp.zeros_like(hashed[..., :1])], axis=-1)
    return sum(hashed[..., column] for column in columns)  # type: ignore[return-value]


def bucket(hashes: UInt32[Array, "*shape"], bits: int) -> Int[Array, "*shape"]:
    return (mix(hashes) >> (32 - bits)).astype(jnp.int32)


def sum_slices(
    weights: Float[Array, " size"], starts: Int[Array, " features"], width: int
) -> Float[Array, " width"]:
    """Adds up one slice for each feature: its weights for all the classes lie side by side.

    Slices start anywhere and overlap. Most (feature, class) pairs are never updated, so this fills
    the table far more evenly than a row for each feature would.
    """

    def add(total: Array, group: Array) -> tuple[Array, None]:
        for start in jnp.unstack(group):
            total += jax.lax.dynamic_slice(
                weights, (start,), (width,), allow_negative_indices=False
            )
        return total, None

    spare = len(starts) % SLICES_PER_STEP
    total, _ = add(jnp.zeros(width), starts[:spare])
    return jax.lax.scan(add, total, starts[spare:].reshape(-1, SLICES_PER_STEP))[0]

"""Starts training from another model's weights, although the vocabularies have grown."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp


def inherit(fresh: Any, old: Any) -> Any:
    """Copies each old array into the leading rows and columns of one of the fresh shape.

    The model then starts as good as it was. A new row, as of a word, adds nothing. A new column,
    as of a label, is the mean of the others: at random it could outscore all of them.
    """
    if old is None:
        return fresh
    if isinstance(fresh, dict):
        return {name: inherit(part, old.get(name)) for name, part in fresh.items()}
    old = jnp.asarray(old[tuple(map(slice, fresh.shape))], fresh.dtype)
    *rows, columns = ((0, size - own) for size, own in zip(fresh.shape, old.shape))
    unchanged = [(0, 0)] * len(rows)
    return jnp.pad(jnp.pad(old, [*unchanged, columns], "mean"), [*rows, (0, 0)])


def by_column_name(
    weights: dict[str, Any], old: Sequence[str], new: Sequence[str]
) -> dict[str, Any]:
    """Renumbers a tagger's output layers for a model that predicts more columns.

    The CRF predicts the first column, and `heads_N` the Nth of the others.
    """
    lost = ("heads_",) if old[0] == new[0] else ("heads_", "emissions", "transitions")
    kept = {name: part for name, part in weights.items() if not name.startswith(lost)}
    for number, name in enumerate(old[1:]):
        if f"heads_{number}" in weights:
            kept[f"heads_{new.index(name) - 1}"] = weights[f"heads_{number}"]
    return kept

"""Starts training from another model's weights, although the vocabularies have grown."""

from collections.abc import Sequence
from typing import Any


def inherit(fresh: Any, old: Any) -> Any:
    """Copies each old array into the leading rows and columns of the fresh one."""
    if old is None:
        return fresh
    if isinstance(fresh, dict):
        return {name: inherit(part, old.get(name)) for name, part in fresh.items()}
    leading = tuple(map(slice, map(min, fresh.shape, old.shape)))
    return fresh.at[leading].set(old[leading])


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

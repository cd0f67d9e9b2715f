"""Checks the sizes in a model's description against its weights, before anything is allocated."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from parser.base.errors import ArcbeamError

# A model also lists the settings of parts that it does not have.
UNUSED_SIZE, UNUSED_LAYERS = 4096, 16


def check_bounds(record: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    """Rejects a size above every array's dimensions, and more layers than there are arrays."""
    widest = max(UNUSED_SIZE, *(max(array.shape, default=0) for array in arrays.values()))
    for name, value in _sizes(record):
        numbers = list(map(int, value)) if isinstance(value, list) else [int(value)]
        limit = len(arrays) + UNUSED_LAYERS if name.endswith(("layers", "convolutions")) else widest
        if max(numbers, default=0) > limit or len(numbers) > len(arrays) + UNUSED_LAYERS:
            raise ArcbeamError(f"{name} is larger than its weights allow")


def _sizes(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    pretrained = (record["tagger"] or {}).get("pretrained", {})
    for name, value in {**record["config"], **record["vectors"], **pretrained}.items():
        is_size = name.endswith(("size", "sizes", "layers", "convolutions", "dilations", "window"))
        if is_size and not name.endswith(("batch_size", "max_size")):
            yield name, value

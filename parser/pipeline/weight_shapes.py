"""Checks the sizes in a model's description against its weights, before anything is allocated."""

from collections.abc import Iterator, Mapping
from typing import Any

import jax
import numpy as np
from flax.traverse_util import flatten_dict

from parser.corpus.errors import ArcbeamError
from parser.corpus.vocabulary import NUM_SPECIALS
from parser.pipeline.components import Components

# A model also lists the settings of parts that it does not have.
UNUSED_SIZE, UNUSED_LAYERS = 4096, 16


def check_bounds(document: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    """No size is above every dimension, and there are no more layers than arrays."""
    widest = max(UNUSED_SIZE, *(max(array.shape, default=0) for array in arrays.values()))
    for name, value in _sizes(document):
        numbers = list(map(int, value)) if isinstance(value, list) else [int(value)]
        limit = len(arrays) + UNUSED_LAYERS if name.endswith(("layers", "convolutions")) else widest
        if max(numbers, default=0) > limit or len(numbers) > len(arrays) + UNUSED_LAYERS:
            raise ArcbeamError(f"{name} is larger than its weights allow")


def _sizes(document: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    pretrained = (document["tagger"] or {}).get("pretrained", {})
    for name, value in {**document["config"], **document.get("vectors", {}), **pretrained}.items():
        is_size = name.endswith(("size", "sizes", "layers", "convolutions", "dilations", "window"))
        if is_size and not name.endswith(("batch_size", "max_size")):
            yield name, value


def check_exactly(components: Components, arrays: Mapping[str, np.ndarray]) -> None:
    wanted = {}
    for name, part in components.weighted_parts().items():
        if part is components.vectors:
            wanted[name] = NUM_SPECIALS + len(part.words.entries), part.size
        else:
            shapes = {name: jax.eval_shape(part.initial_weights, jax.random.key(0))}
            wanted |= {path: leaf.shape for path, leaf in flatten_dict(shapes, sep="/").items()}
    if components.config.is_neural and not any(n.startswith("parser/structured") for n in arrays):
        wanted = {n: shape for n, shape in wanted.items() if not n.startswith("parser/structured")}
    for name in sorted({*wanted, *arrays}):
        found = arrays[name].shape if name in arrays else None
        if wanted.get(name) != found:
            raise ArcbeamError(f"it gives {name} the shape {wanted.get(name)}, the weights {found}")

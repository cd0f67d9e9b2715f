"""The coding of a compact model: 4-bit tables, 8-bit layers and compressed vocabularies.

It is only a way to store a model. Decoded, it has ordinary arrays in half precision.
"""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from parser.base.errors import ArcbeamError

Arrays = dict[str, np.ndarray]

# The arrays with a row for each word or feature, by the last part of their names.
TABLES = ("embedding", "vectors", "words")
MIN_CODED_SIZE = 4096  # a smaller array stays as it is
# The 16 values that fit a normal distribution best (Max 1960). They are symmetric.
UPPER_LEVELS = np.array([0.1284, 0.3881, 0.6568, 0.9424, 1.2562, 1.6180, 2.0690, 2.7326])
LEVELS = np.concatenate([-UPPER_LEVELS[::-1], UPPER_LEVELS])
# A row's palette is the levels times one of these scales, which lie a twentieth of an octave apart.
SCALES = np.append(0, 2 ** (np.arange(-254, 1) / 20))
PALETTES_TRIED = range(-4, 9)  # around the one that fits a row's root mean square
DESCRIPTION = "description"
MAX_DESCRIPTION_BYTES = 1 << 30


def encode(arrays: Mapping[str, np.ndarray], described: dict[str, Any]) -> Arrays:
    """Returns the arrays of the file. A coded one has several, named `NAME:PART`."""
    text = json.dumps(described, ensure_ascii=False, separators=(",", ":"))
    coded = {DESCRIPTION: np.frombuffer(zlib.compress(text.encode(errors="replace"), 9), np.uint8)}
    for name, array in arrays.items():
        if array.ndim < 2 or array.size < MIN_CODED_SIZE or array.dtype != np.float16:
            coded[name] = array
            continue
        is_table = name.rpartition("/")[2] in TABLES and array.shape[-1] % 2 == 0
        parts = (_code_table if is_table else _code_layer)(array.astype(np.float32))
        coded |= {f"{name}:{part}": values for part, values in parts.items()}
    return coded


def decode(coded: Mapping[str, np.ndarray]) -> tuple[Arrays, dict[str, Any]]:
    """Returns what `encode` was given, with the arrays rounded."""
    arrays = {name: array for name, array in coded.items() if ":" not in name}
    for name, _, part in (key.rpartition(":") for key in coded):
        if part == "pairs":
            arrays[name] = _table(*(coded[f"{name}:{p}"] for p in ("pairs", "rows", "palettes")))
        elif part == "bytes":
            arrays[name] = (coded[f"{name}:bytes"] * coded[f"{name}:scales"]).astype(np.float16)
    try:
        text = zlib.decompressobj().decompress(arrays.pop(DESCRIPTION).data, MAX_DESCRIPTION_BYTES)
    except zlib.error as error:
        raise ArcbeamError(f"its vocabularies cannot be unpacked: {error}") from None
    return arrays, json.loads(text)


def _code_layer(kernel: np.ndarray) -> Arrays:
    """Each output has its own scale."""
    scales = np.abs(kernel).max(axis=-2, keepdims=True) / 127 + np.finfo(np.float32).tiny
    return {"bytes": np.rint(kernel / scales).astype(np.int8), "scales": scales}


def _code_table(table: np.ndarray) -> Arrays:
    """Each row picks one of 256 palettes, and each of its numbers one of that palette's 16."""
    spreads = np.sqrt((table**2).mean(axis=1))
    scales = SCALES * spreads.max()
    palettes, nearest = (
        np.outer(scales, LEVELS).astype(np.float16),
        np.searchsorted(scales, spreads),
    )

    def codes_in(rows: np.ndarray) -> np.ndarray:
        units = table / np.maximum(scales[rows, None], np.finfo(np.float32).tiny)
        return np.searchsorted((LEVELS[1:] + LEVELS[:-1]) / 2, units).astype(np.uint8)

    tried = np.clip(np.add.outer(PALETTES_TRIED, nearest), 0, len(scales) - 1)
    errors = [
        ((palettes[rows[:, None], codes_in(rows)] - table) ** 2).sum(axis=1) for rows in tried
    ]
    rows = np.choose(np.argmin(errors, axis=0), tried)
    codes = codes_in(rows)
    pairs = codes[:, ::2] << 4 | codes[:, 1::2]
    return {"pairs": pairs, "rows": rows.astype(np.uint8), "palettes": palettes}


def _table(pairs: np.ndarray, rows: np.ndarray, palettes: np.ndarray) -> np.ndarray:
    """One look-up decodes both numbers of a byte."""
    both = np.stack([palettes.repeat(len(LEVELS), axis=1), np.tile(palettes, len(LEVELS))], axis=-1)
    places = rows[:, None].astype(np.uint16) << 8 | pairs
    return both.astype(np.float16).view(np.uint32).ravel()[places].view(np.float16)

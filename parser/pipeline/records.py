"""The versioned JSON files that describe a model, a run, an export or a folder of shards."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import parser
from parser.base.errors import ArcbeamError
from parser.base.files import not_ours, replace_when_complete

FORMAT = "arcbeam"
FORMAT_VERSION = 2
CHECKSUM_FIELD = b',\n"sha256": "'
# What a model of format version 1 lacks, with the values that hold for it.
ADDED_FIELDS: dict[str, Any] = {
    "trained_on": "",
    "tree_rules": {},
    "word_list": None,
    "folding": None,
    "common_words": None,
}
ADDED_SETTINGS = {
    "network.system": "arc_standard",
    "batch_scale": 1,
    "max_tag_values": 10_000,
    "rule_evidence": 0.0,
    "guess_weight": 0.1,
    "change_share": 1.0,
    "silver.max_features": 0,
    "silver.epoch": "gold",
    "text.respelled": 0.0,
    "text.prose": 0.0,
    "text.recased": 0.0,
}


def encode(fields: dict[str, Any]) -> bytes:
    """Returns JSON with one top-level field a line. The last is the checksum of the others."""
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "arcbeam": parser.__version__}
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in (header | fields).items()
    )
    body = ("{\n" + ",\n".join(lines)).encode(errors="replace")
    return body + CHECKSUM_FIELD + hashlib.sha256(body).hexdigest().encode() + b'"\n}\n'


def is_unedited(data: bytes) -> bool:
    body, _, checksum = data.rpartition(CHECKSUM_FIELD)
    return checksum == hashlib.sha256(body).hexdigest().encode() + b'"\n}\n'


def decode(data: bytes, name: Path | str) -> dict[str, Any]:
    """Returns the record with the fields of the present version."""
    try:
        record = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ArcbeamError(f"{name}: the file is truncated or damaged ({error})") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise ArcbeamError(f"{name}: this file was not written by arcbeam")
    if (version := record.get("format_version")) not in range(1, FORMAT_VERSION + 1):
        known = f"arcbeam {parser.__version__} reads versions up to {FORMAT_VERSION}"
        raise ArcbeamError(f"{name}: format version {version} needs a newer arcbeam; {known}")
    return _migrated(record)


def _migrated(record: dict[str, Any]) -> dict[str, Any]:
    """Adds what the description of an earlier model or run lacks. Nothing else has changed."""
    if not isinstance(record.get("config"), dict):
        return record
    return ADDED_FIELDS | record | {"config": ADDED_SETTINGS | record["config"]}


def write(path: Path, fields: dict[str, Any]) -> None:
    with replace_when_complete(path) as file:
        file.write(encode(fields))


def read(path: Path) -> dict[str, Any]:
    return decode(read_bytes(path), path)


def read_bytes(path: Path, size: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise ArcbeamError(f"{path}: cannot be read: {error.strerror}") from None


def is_ours(path: Path) -> bool:
    """Judges by the file's opening alone, so that a damaged one can still be overwritten."""
    opening = b"".join(read_bytes(path, 100).split()) if path.is_file() else b""
    return opening.startswith(f'{{"format":"{FORMAT}"'.encode())


def check_replaceable(path: Path) -> None:
    if os.path.lexists(path) and not is_ours(path):
        raise not_ours(path)

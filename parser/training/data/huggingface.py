"""Reads a BERT- or RoBERTa-family checkpoint from a folder or from the Hugging Face Hub."""

import dataclasses
import hashlib
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
from flax.traverse_util import unflatten_dict

from parser.base.errors import ArcbeamError
from parser.base.extras import import_extra
from parser.base.paths import PathLike
from parser.config.transformer_shape import TransformerShape
from parser.features.packing import ROW_WORDS
from parser.features.word_pieces import NUM_MARKERS, WordPieces
from parser.models.layers.piece_pooling import MODULE
from parser.models.layers.transformer import ACTIVATIONS, FROZEN
from parser.pipeline.model_folder import Weights

FILES = ("config.json", "tokenizer.json", "model.safetensors")
WEIGHTS_PATH = ("encoder", "encoder", "pretrained", MODULE)
HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
CONVERT = "`save_pretrained` of the transformers library writes all three"

BERT_LAYER = {
    **{part: f"attention.self.{part}" for part in ("query", "key", "value")},
    "attended": "attention.output.dense",
    "attended_norm": "attention.output.LayerNorm",
    "inner": "intermediate.dense",
    "output": "output.dense",
    "output_norm": "output.LayerNorm",
}
DISTILBERT_LAYER = {
    **{part: f"attention.{part[0]}_lin" for part in ("query", "key", "value")},
    "attended": "attention.out_lin",
    "attended_norm": "sa_layer_norm",
    "inner": "ffn.lin1",
    "output": "ffn.lin2",
    "output_norm": "output_layer_norm",
}
DISTILBERT_CONFIG = {
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "dim": "hidden_size",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
}


class Family(NamedTuple):
    layers: str = "encoder.layer"
    parts: dict[str, str] = BERT_LAYER
    counts_from_padding: bool = False  # its first position comes after the padding piece's id


FAMILIES = {
    "bert": Family(),
    "distilbert": Family("transformer.layer", DISTILBERT_LAYER),
    **dict.fromkeys(("roberta", "xlm-roberta", "camembert"), Family(counts_from_padding=True)),
}
SUPPORTED = {
    "model_type": list(FAMILIES),
    "hidden_act": list(ACTIVATIONS),
    "position_embedding_type": ["absolute"],
}


class PretrainedEncoder(NamedTuple):
    description: dict[str, Any]  # as `EncoderVocabulary` takes it
    weights: Weights
    provenance: dict[str, str]


def load_encoder(name_or_folder: PathLike) -> PretrainedEncoder:
    import_extra("tokenizers", "transformer")
    name, paths = _find(os.fspath(name_or_folder))
    config_file, tokenizer_file, weights_file = paths
    pieces = _read(tokenizer_file, _tokenizer)
    family, architecture, first_position = _read(config_file, lambda path: _config(path, pieces))
    weights = _read(weights_file, lambda path: _weights(path, family, architecture, first_position))
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    provenance = {"name": name, "sha256": digest.hexdigest()}
    nested = unflatten_dict({WEIGHTS_PATH: weights})
    description = {**dataclasses.asdict(architecture), "tokenizer": pieces.description}
    return PretrainedEncoder(description, nested, provenance)


def _find(name: str) -> tuple[str, list[Path]]:
    if Path(name).is_dir():
        for file in FILES:
            if not Path(name, file).is_file():
                raise ArcbeamError(
                    f"{name}: holds no {file}; it needs {', '.join(FILES)}: {CONVERT}"
                )
        return Path(name).resolve().name, [Path(name, file) for file in FILES]
    if Path(name).exists() or not HUB_ID.fullmatch(name):
        raise ArcbeamError(f"{name}: --encoder is neither a folder nor a Hugging Face id")
    hub, paths = import_extra("huggingface_hub", "transformer"), []
    for file in FILES:
        try:
            paths.append(Path(hub.hf_hub_download(name, file)))
        except hub.errors.RemoteEntryNotFoundError:
            problem = f"Hugging Face has this model, but without a {file}"
            advice = f"save it to a folder with {', '.join(FILES)}: {CONVERT}"
            raise ArcbeamError(f"{name}: {problem}; {advice}") from None
        except Exception as error:  # its own, or any of its HTTP client's
            cause = str(error).strip().partition("\n")[0]
            # Once a file has come, the name is known to be an id.
            problem = f"its {file} cannot be fetched from Hugging Face"
            problem = problem if paths else f"no such folder, and {problem}"
            raise ArcbeamError(f"{name}: {problem} ({cause})") from None
    return name, paths


def _read(path: Path, reader: Callable[[Path], Any]) -> Any:
    try:
        return reader(path)
    except OSError as error:
        raise ArcbeamError(f"{path}: cannot be read: {error.strerror or error}") from None
    except KeyError as error:
        raise ArcbeamError(f"{path}: lacks {error}") from None
    except (ValueError, TypeError, AttributeError, safetensors.SafetensorError) as error:
        raise ArcbeamError(f"{path}: the file is truncated or damaged ({error})") from None


def _tokenizer(path: Path) -> WordPieces:
    description = json.loads(path.read_bytes())
    try:
        return WordPieces(description)
    except Exception as error:  # the library raises no narrower type
        raise ValueError(error) from None


def _config(path: Path, pieces: WordPieces) -> tuple[Family, TransformerShape, int]:
    fields = json.loads(path.read_bytes())
    fields = {DISTILBERT_CONFIG.get(key, key): value for key, value in fields.items()}
    defaults = {"hidden_act": "gelu", "position_embedding_type": "absolute", "pad_token_id": 1}
    fields = {"layer_norm_eps": 1e-12, **defaults, **fields}
    for key, known in SUPPORTED.items():
        if fields[key] not in known:
            raise ArcbeamError(
                f"{path}: {key} is {fields[key]!r}; arcbeam reads {', '.join(known)}"
            )
    family, markers = FAMILIES[fields["model_type"]], pieces.markers()
    first_position = fields["pad_token_id"] + 1 if family.counts_from_padding else 0
    window = fields["max_position_embeddings"] - first_position
    if window < ROW_WORDS:
        raise ArcbeamError(f"{path}: it has {window} positions, and needs {ROW_WORDS}")
    if len(markers) != NUM_MARKERS or pieces.size > fields["vocab_size"]:
        raise ArcbeamError(f"{path}: the tokenizer.json beside it belongs to another model")
    architecture = TransformerShape(
        num_pieces=fields["vocab_size"],
        window=window,
        num_layers=fields["num_hidden_layers"],
        num_heads=fields["num_attention_heads"],
        size=fields["hidden_size"],
        inner_size=fields["intermediate_size"],
        activation=fields["hidden_act"],
        epsilon=fields["layer_norm_eps"],
        start_id=markers[0],
        end_id=markers[1],
    )
    return family, architecture, first_position


def _weights(path: Path, family: Family, shape: TransformerShape, first_position: int) -> dict:
    with safetensors.safe_open(path, "numpy") as file:
        keys = {_plain_key(key): key for key in file.keys()}  # noqa: SIM118

        def array(key: str, *wanted: int) -> np.ndarray:
            values = file.get_tensor(keys[key]).astype(np.float32)
            if wanted and values.shape != wanted:
                problem = f"{key} has shape {values.shape}, but config.json says {wanted}"
                raise ArcbeamError(f"{path}: {problem}")
            return values

        num_positions = first_position + shape.window
        positions = array("embeddings.position_embeddings.weight", num_positions, shape.size)
        # Every piece is of the first sentence type, so that vector is the same at each position.
        if (types := "embeddings.token_type_embeddings.weight") in keys:
            positions += array(types)[0]
        weights = {
            FROZEN: array("embeddings.word_embeddings.weight", shape.num_pieces, shape.size),
            "position_embedding": positions[first_position:],
        }
        modules = {"embedding_norm": "embeddings.LayerNorm"}
        for number in range(shape.num_layers):
            for ours, theirs in family.parts.items():
                modules[f"layer{number}/{ours}"] = f"{family.layers}.{number}.{theirs}"
        for ours, theirs in modules.items():
            outputs = shape.inner_size if ours.endswith("inner") else shape.size
            inputs = shape.inner_size if ours.endswith("output") else shape.size
            weights[f"{ours}/bias"] = array(f"{theirs}.bias", outputs)
            if ours.endswith("norm"):
                weights[f"{ours}/scale"] = array(f"{theirs}.weight", outputs)
            else:
                weights[f"{ours}/kernel"] = array(f"{theirs}.weight", outputs, inputs).T
    return unflatten_dict(weights, sep="/")


def _plain_key(key: str) -> str:
    """Drops the prefix of a model with a task's head, and uses LayerNorm's newer names."""
    key = re.sub(r"^(bert|distilbert|roberta)\.", "", key)
    return key.replace(".gamma", ".weight").replace(".beta", ".bias")

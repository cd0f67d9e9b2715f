"""What `arcbeam info` says of a model."""

from typing import Any

import jax

from parser.corpus.source import PathLike
from parser.pipeline import documents, folders, storage


def summarize(name_or_folder: PathLike) -> dict[str, Any]:
    folder = folders.find(name_or_folder)
    components, info = storage.load(folder)
    parser = components.parser
    optional = {"tokens": components.tokenizer, "lemmas": components.lemmatizer}
    sizes = {
        name: sum(array.size for array in jax.tree.leaves(part.weights))
        for name, part in components.weighted_parts().items()
    }
    return {
        "folder": str(folder),
        "format_version": documents.read(folder / folders.MODEL_FILE)["format_version"],
        "predicts": [*filter(optional.get, optional), *components.tagset.columns, "trees"],
        **parser.choose_search()._asdict(),
        "confidences": components.calibration is not None,
        "labels": len(parser.labels.entries),
        "weights": sizes,
        **info,
        "settings": components.config.settings(),
    }

"""arcbeam: a fast, trainable dependency parser in JAX.

The names in `__all__` are the public interface. Each is imported on first use, so that reading and
scoring never load JAX.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from parser.corpus.errors import ArcbeamError
    from parser.corpus.readers import read
    from parser.corpus.sentence import Sentence, Word
    from parser.evaluation.scores import evaluate
    from parser.pipeline.combination import combine
    from parser.pipeline.model import Model, load
    from parser.training.embedding import embed
    from parser.training.recipe import train
    from parser.training.tritraining import tritrain

__version__ = "0.1.0"
__all__ = [
    "ArcbeamError",
    "Model",
    "Sentence",
    "Word",
    "combine",
    "embed",
    "evaluate",
    "load",
    "read",
    "train",
    "tritrain",
]

_MODULES = {
    "ArcbeamError": "corpus.errors",
    "Model": "pipeline.model",
    "Sentence": "corpus.sentence",
    "Word": "corpus.sentence",
    "combine": "pipeline.combination",
    "embed": "training.embedding",
    "evaluate": "evaluation.scores",
    "load": "pipeline.model",
    "read": "corpus.readers",
    "train": "training.recipe",
    "tritrain": "training.tritraining",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

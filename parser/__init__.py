"""arcbeam: a fast, trainable dependency parser in JAX.

The public interface is the names in `__all__`, and the packages `transitions` and `search`. Each is
imported on first use, so that reading and scoring never load JAX.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from parser.base.errors import ArcbeamError
    from parser.combination import combine
    from parser.corpus.document import Document
    from parser.corpus.sentence import Sentence, Word
    from parser.evaluation.scores import evaluate
    from parser.formats.treebank_files import read
    from parser.formats.ud.download import download
    from parser.formats.word_table.as_dataframe import to_dataframe
    from parser.loading import load
    from parser.picking import pick
    from parser.pipeline.model import Model
    from parser.training.distillation.distill import distill
    from parser.training.train import train
    from parser.training.unlabeled.tritrain import tritrain
    from parser.training.unlabeled.word2vec import embed

__version__ = "0.1.0"
__all__ = [
    "ArcbeamError",
    "Document",
    "Model",
    "Sentence",
    "Word",
    "combine",
    "distill",
    "download",
    "embed",
    "evaluate",
    "load",
    "pick",
    "read",
    "to_dataframe",
    "train",
    "tritrain",
]

_MODULES = {
    "ArcbeamError": "base.errors",
    "Document": "corpus.document",
    "Model": "pipeline.model",
    "Sentence": "corpus.sentence",
    "Word": "corpus.sentence",
    "combine": "combination",
    "distill": "training.distillation.distill",
    "download": "formats.ud.download",
    "embed": "training.unlabeled.word2vec",
    "evaluate": "evaluation.scores",
    "load": "loading",
    "pick": "picking",
    "read": "formats.treebank_files",
    "to_dataframe": "formats.word_table.as_dataframe",
    "train": "training.train",
    "tritrain": "training.unlabeled.tritrain",
}
_PACKAGES = ("search", "transitions")


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"{__name__}.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES, "__version__"]

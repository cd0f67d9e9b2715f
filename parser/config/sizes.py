"""The students that `distill` can make. The bundled models have these sizes."""

from typing import Any, NamedTuple

DEFAULT_SIZE = "medium"
SILVER_WORDS = 2_500_000
# An epoch has this much silver, however small the treebank, and at least this multiple of it.
EPOCH_SILVER_WORDS, MIN_SILVER_RATIO = 800_000, 4


class Size(NamedTuple):
    preset: str
    settings: dict[str, Any]
    seconds_per_word: float  # of training, on one core


# Several times the data calls for less regularisation than the presets have.
_SHARED = {"vectors.max_new_words": 15_000, "pretraining.word_dropout": 1.0}
_SMALL = {
    **_SHARED,
    "encoder.embedding_size": 32,
    "encoder.hidden_size": 32,
    "encoder.output_size": 32,
    "encoder.dropout": 0.02,
    "encoder.feature_dropout": 0.1,
    "network.hidden_sizes": (48,),
    "network.descendant_tokens": 0,
    "network.dropout": 0.0,
    "pretraining.weight_decay": 0.03,
    "pretraining.max_epochs": 20,
}
_MEDIUM = {
    **_SHARED,
    "encoder.dropout": 0.15,
    "encoder.feature_dropout": 0.15,
    "encoder.token_dropout": 0.02,
    "network.dropout": 0.1,
    "pretraining.weight_decay": 0.05,
    "pretraining.max_epochs": 12,
    "structured.beam_size": 4,
    "structured.max_epochs": 2,
}
_LARGE = {
    **_MEDIUM,
    "encoder.hidden_size": 192,
    "encoder.output_size": 128,
    "network.hidden_sizes": (256,),
    "pretraining.learning_rate": 0.003,
    "pretraining.max_epochs": 16,
}

SIZES = {
    "small": Size("fast", _SMALL, 5e-5),
    "medium": Size("accurate", _MEDIUM, 1.8e-4),
    "large": Size("accurate", _LARGE, 4e-4),
}

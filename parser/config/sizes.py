"""The students that `distill` can make."""

from typing import Any, NamedTuple

DEFAULT_SIZE = "medium"
SILVER_WORDS = 12_000_000
# Silver gives an epoch enough updates for this, however small the treebank.
ACCELERATOR_BATCH_SCALE = 4


class Size(NamedTuple):
    preset: str
    settings: dict[str, Any]
    seconds_per_word: float  # of training, on one core


# Many times the data calls for less regularisation than the presets have, and larger batches.
_MEDIUM = {
    "max_tag_values": 512,
    "text.prose": 3.0,
    "silver.epoch": "silver",
    "silver.ratio": 8,
    "silver.max_features": 60_000,
    "vectors.max_new_words": 20_000,
    "encoder.embedding_size": 64,
    "encoder.output_size": 64,
    "encoder.dropout": 0.08,
    "encoder.feature_dropout": 0.1,
    "encoder.token_dropout": 0.01,
    "network.hidden_sizes": (128,),
    "network.dropout": 0.0,
    "pretraining.batch_size": 4096,
    "pretraining.learning_rate": 0.003,
    "pretraining.weight_decay": 0.025,
    "pretraining.word_dropout": 0.5,
    "pretraining.passes": 1,
    "pretraining.max_epochs": 10,
    "structured.beam_size": 4,
    # At the preset's rate, global training on gold alone undoes some of what silver taught.
    "structured.learning_rate": 0.0001,
    "structured.word_dropout": 0.1,
    "structured.max_epochs": 1,
}
_SMALL = {
    **_MEDIUM,
    "silver.max_features": 50_000,
    "encoder.embedding_size": 48,
    "encoder.hidden_size": 48,
    "encoder.output_size": 32,
    "encoder.dropout": 0.0,
    "encoder.feature_dropout": 0.05,
    "encoder.token_dropout": 0.0,
    "network.hidden_sizes": (64,),
    "network.descendant_tokens": 0,
    "pretraining.learning_rate": 0.005,
    "pretraining.weight_decay": 0.015,
    "structured.beam_size": 1,
    "structured.max_epochs": 0,
}
_LARGE = {
    **_MEDIUM,
    "silver.max_features": 80_000,
    "encoder.embedding_size": 112,
    "encoder.hidden_size": 160,
    "encoder.recurrent_layers": 4,
    "encoder.output_size": 128,
    "encoder.dropout": 0.15,
    "encoder.feature_dropout": 0.15,
    "encoder.token_dropout": 0.02,
    "network.hidden_sizes": (256,),
    "network.dropout": 0.1,
    "pretraining.learning_rate": 0.002,
    "pretraining.weight_decay": 0.04,
    "structured.max_epochs": 0,
}

SIZES = {
    "small": Size("fast", _SMALL, 5e-5),
    "medium": Size("accurate", _MEDIUM, 1.2e-4),
    "large": Size("accurate", _LARGE, 3.5e-4),
}

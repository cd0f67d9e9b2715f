"""Named configurations: each lists where it differs from the defaults, which are `weiss`."""

from collections.abc import Mapping
from typing import Any

from parser.corpus.errors import ArcbeamError
from parser.models.config import Config

DEFAULT_PRESET = "weiss"
DEFAULT_SEED = 1

PRESETS: dict[str, dict[str, Any]] = {
    "weiss": {},
    "weiss_large": {
        "network.hidden_sizes": (2048, 2048),
        "pretraining.batch_size": 32,
        "pretraining.max_epochs": 30,
    },
    "chen_manning": {
        "network.word_size": 50,
        "network.tag_size": 50,
        "network.label_size": 50,
        "network.hidden_sizes": (200,),
        "network.activation": "cube",
        "network.window": 3,
        "network.dropout": 0.5,
        "pretraining.optimizer": "adagrad",
        "pretraining.learning_rate": 0.01,
        "pretraining.l2": 1e-8,
        "pretraining.batch_size": 256,
        "pretraining.max_epochs": 12,
        "perceptron.beam_size": 1,
        "perceptron.max_epochs": 0,
    },
    "zhang_nivre": {
        "parser": "linear",
        "min_word_count": 1,
        "perceptron.beam_size": 32,
        "perceptron.batch_size": 4,
        "perceptron.max_epochs": 20,
        "linear.hash_bits": 24,
    },
    "mst": {
        "parser": "graph",
        "min_word_count": 1,
        "perceptron.beam_size": 1,
        "perceptron.batch_size": 4,
        "perceptron.max_epochs": 10,
    },
}


def configure(
    preset: str, settings: Mapping[str, Any] | None = None, max_epochs: int | None = None
) -> Config:
    """The preset, then the settings, then the cap on every stage's epochs."""
    if preset not in PRESETS:
        raise ArcbeamError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    config = Config().override({**PRESETS[preset], **(settings or {})})
    if max_epochs is None:
        return config
    if max_epochs < 1:
        raise ArcbeamError(f"max_epochs must be at least 1, not {max_epochs}")
    limits = {
        name: value for name, value in config.settings().items() if name.endswith("max_epochs")
    }
    return config.override({name: min(value, max_epochs) for name, value in limits.items()})

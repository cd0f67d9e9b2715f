"""Named configurations: each lists where it differs from the defaults, which are `weiss`."""

import math
from collections.abc import Container, Mapping
from typing import Any

from parser.base.errors import ArcbeamError
from parser.config.settings import Config

DEFAULT_PRESET = "accurate"
DEFAULT_SEED = 1
DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"

# The settings of these presets are for a treebank of NOMINAL_WORDS, and are fitted to other sizes.
FITTED_TO_SIZE = ("accurate", "fast", "transformer")
NOMINAL_WORDS = 200_000
MAX_PASSES, MIN_EPOCHS = 8, 10
# On an accelerator, batches grow as far as leaves an epoch the updates of this many words on a CPU.
WORDS_PER_BATCH_SCALE = 50_000
# Beyond these, and for any other preset, larger batches cost accuracy or too much memory.
MAX_BATCH_SCALES = {"fast": 4, "weiss": 4, "weiss_large": 4}
# Batches four times as large need about 1.5 times the epochs.
EPOCHS_EXPONENT = 0.3
# At its full rates, a model that continues on little data loses more than it learns.
CONTINUED_RATES = ("tokenizer.learning_rate", "tagger.learning_rate", "pretraining.learning_rate")
CONTINUED_RATE_DIVISOR = 5
# It has few epochs of about this many batches, which are small, and its tokenizer few updates.
CONTINUED_EPOCHS, CONTINUED_BATCHES, MIN_BATCH, CONTINUED_UPDATES = 6, 50, 512, 100


_ENCODER = {
    "parser": "encoder",
    "network.label_size": 16,
    "network.hidden_sizes": (192,),
    "network.stack_tokens": 3,
    "network.buffer_tokens": 1,
    "network.descendant_tokens": 2,
    "network.descendant_labels": 2,
    "pretraining.optimizer": "adam",
    "pretraining.batch_size": 2048,
    "pretraining.learning_rate": 0.005,
    "pretraining.l2": 0.0,
    "pretraining.weight_decay": 0.15,
    "pretraining.word_dropout": 2.0,
    "pretraining.patience": 10,
    "structured.method": "global",
    "structured.phi": ("hidden",),
    "structured.batch_size": 32,
    "structured.learning_rate": 0.0005,
    "structured.word_dropout": 2.0,
}

PRESETS: dict[str, dict[str, Any]] = {
    "accurate": _ENCODER | {"pretraining.max_epochs": 26, "structured.max_epochs": 3},
    "fast": {
        **_ENCODER,
        "encoder.embedding_size": 48,
        "encoder.hidden_size": 48,
        "encoder.recurrent_layers": 2,
        "encoder.output_size": 64,
        "encoder.dropout": 0.12,
        "encoder.feature_dropout": 0.15,
        "encoder.token_dropout": 0.0,
        "pretraining.weight_decay": 0.08,
        "network.hidden_sizes": (128,),
        "network.dropout": 0.1,
        "pretraining.learning_rate": 0.008,
        "pretraining.max_epochs": 14,
        "structured.beam_size": 1,
        "structured.max_epochs": 0,
    },
    "transformer": {
        **_ENCODER,
        "parser": "transformer",
        "encoder.embedding_size": 384,
        "encoder.hidden_size": 192,
        "encoder.recurrent_layers": 1,
        "encoder.output_size": 192,
        "encoder.dropout": 0.12,
        "encoder.token_dropout": 0.0,
        "network.hidden_sizes": (384,),
        "pretraining.learning_rate": 0.002,
        "pretraining.weight_decay": 0.05,
        "pretraining.max_epochs": 5,
        "structured.max_epochs": 0,
    },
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
        "network.stack_tokens": 3,
        "network.buffer_tokens": 3,
        "network.dropout": 0.5,
        "pretraining.optimizer": "adagrad",
        "pretraining.learning_rate": 0.01,
        "pretraining.l2": 1e-8,
        "pretraining.batch_size": 256,
        "pretraining.max_epochs": 12,
        "structured.beam_size": 1,
        "structured.max_epochs": 0,
    },
    "zhang_nivre": {
        "parser": "linear",
        "min_word_count": 1,
        "structured.beam_size": 32,
        "structured.batch_size": 4,
        "structured.max_epochs": 30,
        "linear.hash_bits": 24,
    },
    "mst": {
        "parser": "graph",
        "min_word_count": 1,
        "structured.beam_size": 1,
        "structured.batch_size": 4,
        "structured.max_epochs": 10,
    },
}
# Epochs with silver are three times as long, so larger and cheaper batches still make more updates.
WITH_SILVER: dict[str, dict[str, Any]] = {
    "weiss": {"pretraining.batch_size": 128, "pretraining.max_epochs": 14}
}


def configure(
    preset: str,
    settings: Mapping[str, Any] | None = None,
    max_epochs: int | None = None,
    num_words: int = NOMINAL_WORDS,
    *,
    has_silver: bool = False,
    is_continued: bool = False,
    defaults: Mapping[str, Any] | None = None,
) -> Config:
    """Fits the preset to the data, applies the settings and `batch_scale`, and caps the epochs.

    `defaults` replace the preset's own values, so `batch_scale` applies to them too.
    """
    if preset not in PRESETS:
        raise ArcbeamError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    config = Config().override(PRESETS[preset])
    fitted = _for_size(config, num_words) if preset in FITTED_TO_SIZE else {}
    if preset in FITTED_TO_SIZE and not has_silver:
        # Few words cannot teach a headline's capitals without blurring those of a name.
        fitted["text.recased"] = round(config.text.recased * min(num_words / NOMINAL_WORDS, 1), 3)
    fitted |= WITH_SILVER.get(preset, {}) if has_silver else {}
    fitted |= _for_continuing(config, preset, num_words) if is_continued else {}
    if is_continued and not has_silver:  # for rehearsing `--text`, which teaches nothing new
        fitted |= {"silver.ratio": 1.0, "silver.max_new_words": 0}
    config = config.override({**fitted, **(defaults or {}), **(settings or {})})
    config = config.override(_for_batch_scale(config, settings or {}))
    if max_epochs is None:
        return config
    if max_epochs < 1:
        raise ArcbeamError(f"max_epochs must be at least 1, not {max_epochs}")
    limits = {
        name: value for name, value in config.settings().items() if name.endswith("max_epochs")
    }
    return config.override({name: min(value, max_epochs) for name, value in limits.items()})


def _for_size(config: Config, num_words: int) -> dict[str, Any]:
    """Returns settings with which training time grows as the square root of the treebank.

    A small one also gets smaller batches, to keep up the number of updates, and more dropout.
    """
    pretraining, scale = config.pretraining, math.sqrt(NOMINAL_WORDS / num_words)
    passes = min(max(round(scale), 1), MAX_PASSES)
    epochs = round(pretraining.max_epochs * min(scale, 1) + 0.4)
    return {
        "pretraining.passes": passes,
        "pretraining.batch_size": pretraining.batch_size // min(passes, 2),
        "pretraining.max_epochs": max(epochs, min(MIN_EPOCHS, pretraining.max_epochs)),
        "encoder.dropout": round(config.encoder.dropout + 0.03 * (min(passes, 4) - 1), 2),
    }


def _for_continuing(config: Config, preset: str, num_words: int) -> dict[str, Any]:
    values = config.settings()
    gentler = {name: values[name] / CONTINUED_RATE_DIVISOR for name in CONTINUED_RATES}
    # Decay would shrink the embedding of every word that the new data lacks.
    gentler |= {"pretraining.weight_decay": 0.0, "tokenizer.min_updates": CONTINUED_UPDATES}
    if preset not in FITTED_TO_SIZE:
        return gentler
    # A batch of decisions holds half as many words.
    batch = min(max(2 * num_words // CONTINUED_BATCHES, MIN_BATCH), config.pretraining.batch_size)
    passes = round(CONTINUED_BATCHES * batch / 2 / num_words)
    return gentler | {
        "pretraining.batch_size": batch,
        "pretraining.passes": min(max(passes, 1), 2 * MAX_PASSES),
        "pretraining.max_epochs": min(CONTINUED_EPOCHS, config.pretraining.max_epochs),
        "pretraining.word_dropout": 0.25,
    }


def accelerator_batch_scale(preset: str, num_words: int) -> int:
    return min(max(num_words // WORDS_PER_BATCH_SCALE, 1), MAX_BATCH_SCALES.get(preset, 1))


def _for_batch_scale(config: Config, chosen: Container[str]) -> dict[str, Any]:
    """Multiplies the batches by `batch_scale`, and raises the rates and the epochs to suit.

    A stage is left alone if the user has chosen its batch or its rate.
    """
    values, scale, scaled = config.settings(), config.batch_scale, dict[str, Any]()
    # Global training makes few updates as it is, and gains less from fewer.
    last = ["structured"] if config.structured.method == "perceptron" else []
    for stage in ("tokenizer", "tagger", "pretraining", *last):
        is_labeler = f"{stage}.batch_words" in values
        batch = f"{stage}.batch_words" if is_labeler else f"{stage}.batch_size"
        rate, epochs = f"{stage}.learning_rate", f"{stage}.max_epochs"
        if batch in chosen or rate in chosen:
            continue
        # The rate of SGD grows with the batch, and that of Adam or AdaGrad with its square root.
        is_sgd = stage == "pretraining" and config.pretraining.optimizer == "asgd"
        scaled[batch] = values[batch] * scale
        scaled[rate] = values[rate] * (scale if is_sgd else math.sqrt(scale))
        # An update decays by the rate times this, so an epoch decays as much as it did.
        if (decay := f"{stage}.weight_decay") in values and decay not in chosen:
            scaled[decay] = values[decay] * math.sqrt(scale)
        if not is_labeler and epochs not in chosen:
            scaled[epochs] = round(values[epochs] * scale**EPOCHS_EXPONENT)
    return scaled

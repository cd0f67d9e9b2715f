"""What a run takes over from the model of `--init_from`."""

from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from parser.base.errors import ArcbeamError
from parser.pipeline.components import Components
from parser.pipeline.decoding import choose_search
from parser.pipeline.model_folder import SavedModel, Weights
from parser.pipeline.options import SOFTMAX
from parser.training.adapting.new_classes import add_new_classes
from parser.training.loop.warm_start import by_column_name
from parser.training.recipe import Recipe

KEPT_SETTINGS = (
    "encoder.dropout",
    "encoder.feature_dropout",
    "encoder.token_dropout",
    "network.dropout",
    "structured.beam_size",
)
MIN_GLOBAL_WORDS = 20_000


def inherited_settings(
    base: SavedModel, preset: str, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns `settings`, with the base's architecture."""
    base_preset, config = base.info["preset"], base.components.config
    if "network" not in base.weights:
        raise ArcbeamError(f"--init_from needs a neural model, and this is a {base_preset} model")
    if preset != base_preset:
        raise ArcbeamError(f"--init_from names a {base_preset} model; drop --preset={preset}")
    fixed, wanted = config.architecture(), config.override(settings).settings()
    for name, value in fixed.items():
        if wanted[name] != value:
            raise ArcbeamError(f"{name} cannot change: the model of --init_from has {value}")
    return {**settings, **fixed}


def inherited_defaults(base: SavedModel, num_words: int) -> dict[str, Any]:
    """Returns the settings of the base that suit its weights better than the preset's do."""
    config, values = base.components.config, base.components.config.settings()
    defaults = {name: values[name] for name in KEPT_SETTINGS}
    # Global training takes long to compile, and a few sentences cannot improve on the base's.
    is_idle = num_words < MIN_GLOBAL_WORDS or choose_search(base).decoder == SOFTMAX
    return defaults | (
        {"structured.max_epochs": 0} if config.structured.method == "global" and is_idle else {}
    )


def inherited_weights(recipe: Recipe, components: Components) -> Weights:
    """Returns the base's weights, arranged so that `warm_start.inherit` puts each in its place."""
    assert recipe.base
    weights = jax.tree.map(lambda array: array.astype(np.float32), recipe.base.weights)
    old = recipe.base.components
    if old.tagger:
        columns = ([*model.tagset.columns, "lemma rule"] for model in (old, components))
        weights[old.tagger.PART] = by_column_name(weights[old.tagger.PART], *columns)
    add_new_classes(weights, recipe, components)
    if old.tokenizer and components.tokenizer:
        # The rows for gaps and pairs follow those of the features, so new features go before them.
        known = len(old.tokenizer.spelling.vocabulary)
        added = len(components.tokenizer.spelling.vocabulary) - known
        layer = weights["tokenizer"]["ConvolutionalEncoder_0"]
        layer["embedding"] = np.insert(layer["embedding"], [known] * added, 0, axis=0)
    return weights

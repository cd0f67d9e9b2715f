"""Fits a compact model into a given size, by leaving out its rarest words and affixes."""

import bisect
import functools
import logging
from typing import Any

from parser.base.errors import ArcbeamError
from parser.features.vocabulary import NUM_SPECIALS
from parser.pipeline import model_folder
from parser.pipeline.components import Components
from parser.pipeline.model_folder import Files, SavedModel

logger = logging.getLogger(__name__)

PERCENTS = range(100, 9, -2)  # of the vocabularies, that may be kept


def compact_within(model: SavedModel, max_megabytes: float) -> Files:
    """Returns the files of a compact model that keeps as much as fits."""

    @functools.cache
    def files(percent: int) -> Files:
        info = model.info | {"compact": True}
        if percent < 100:
            info["vocabulary_share"] = info.get("vocabulary_share", 1) * percent / 100
        return model_folder.encode(*_pruned(model, percent / 100), info, is_compact=True)

    def fits(percent: int) -> bool:
        return megabytes(files(percent)) <= max_megabytes

    if fits(100):
        return files(100)
    if not fits(least := PERCENTS[-1]):
        size = f"it takes {megabytes(files(least)):.2f} MB with only {least}% of its vocabularies"
        raise ArcbeamError(f"{model.path.parent}: does not fit into {max_megabytes:g} MB; {size}")
    percent = PERCENTS[bisect.bisect_left(PERCENTS, True, key=fits)]
    logger.info("kept the commonest %d%% of the words, affixes and vectors", percent)
    return files(percent)


def megabytes(files: Files) -> float:
    return sum(map(len, files)) / 1e6


def _pruned(model: SavedModel, share: float) -> tuple[Components, model_folder.Weights]:
    """Training numbers common entries first, so each table loses its end."""
    parts, weights = model.components, dict(model.weights)
    described = parts.describe()

    def shorten(part: str, field: str) -> int:
        """Returns how many rows its table then has."""
        entries = described[part][field]
        described[part] = described[part] | {field: entries[: round(share * len(entries))]}
        return NUM_SPECIALS + len(described[part][field])

    if tagger := parts.tagger:
        rows = len(tagger.spelling.vocabulary), shorten("tagger", "features")
        weights[tagger.PART] = _with_short_table(weights[tagger.PART], *rows)
    if parts.word_list:
        described["word_list"] = parts.word_list.commonest(share).describe()
    values = parts.vectors.values[: shorten("vectors", "words")]
    pruned = Components.from_description(described)
    pruned.vectors.values = values
    return pruned, weights


def _with_short_table(weights: dict[str, Any], old_rows: int, new_rows: int) -> dict[str, Any]:
    def shortened(name: str, branch: Any) -> Any:
        if isinstance(branch, dict):
            return _with_short_table(branch, old_rows, new_rows)
        return branch[:new_rows] if name == "embedding" and len(branch) == old_rows else branch

    return {name: shortened(name, branch) for name, branch in weights.items()}

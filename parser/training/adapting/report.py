"""Tells the user what continuing a model has gained."""

import logging
from collections.abc import Mapping

from parser.training.training_run import Shares

logger = logging.getLogger(__name__)


def report(shares: Shares, before: Mapping[str, float], after: Mapping[str, float]) -> None:
    """The scores are on dev, and empty without one."""
    if before:
        changes = (f"{name} {before[name]:.2f} -> {after[name]:.2f}" for name in before)
        logger.info("on dev, before -> after: %s", ", ".join(changes))
    judge = "dev" if before else "held-out sentences"
    if not shares.parser:
        others = {"tokens": shares.tokenizer, "XPOS and FEATS": shares.word_heads}
        gains = " and in ".join(name for name, share in others.items() if share)
        cause = f"{judge} showed no clear gain, so the model's trees stay as they were"
        logger.warning("continuing gained nothing%s: %s", gains and f" except in {gains}", cause)
    elif before and all(after[name] <= before[name] for name in ("LAS", "FullLAS")):
        logger.warning("continuing gained nothing in LAS")
    else:
        logger.info("the model keeps %.0f%% of the change that training made", 100 * shares.parser)
    if not before:
        logger.info("to see the scores before and after, pass fully annotated sentences as --dev")

"""What dev decides once the weights are learned: the default decoder, and the confidences."""

import logging

from parser.corpus.sentence import lengths_of
from parser.jax_engine.engine import PARSER_PARTS
from parser.pipeline.calibration import Calibration
from parser.pipeline.decoding import choose_search
from parser.pipeline.evidence import trees_with_evidence
from parser.pipeline.options import SOFTMAX, STRUCTURED
from parser.pipeline.tagging_step import parser_inputs
from parser.training.training_run import TrainingRun, arc_hits

logger = logging.getLogger(__name__)

# A calibration has about 300 weights, and learns from the errors alone.
MIN_RECALIBRATION_WORDS = 5000


def choose_decoder(run: TrainingRun) -> None:
    """Makes the better decoder the default. On a small treebank, that is often the softmax."""
    engine, parser = run.engine, run.engine.components.parser
    if not engine.weights.keys() >= set(PARSER_PARTS):
        return
    if not run.dev:
        parser.beam_decoder = SOFTMAX
        return
    las = {name: run.dev_las(choose_search(engine, name)) for name in (STRUCTURED, SOFTMAX)}
    parser.beam_decoder = max(las, key=las.__getitem__)
    scores = ", ".join(f"{decoder} {score:.2f}" for decoder, score in las.items())
    logger.info("dev LAS by decoder: %s; the default is %s", scores, parser.beam_decoder)


def calibrate(run: TrainingRun) -> None:
    """With little dev data, a continued model keeps its base's calibration, and its decoder."""
    engine, components, base, dev = run.engine, run.engine.components, run.recipe.base, run.dev
    if base and base.components.calibration and sum(map(len, dev)) < MIN_RECALIBRATION_WORDS:
        decoder = choose_search(base).decoder
        if decoder == SOFTMAX or "structured" in engine.weights:
            components.parser.beam_decoder = decoder
            components.calibration = base.components.calibration
            logger.info("too little dev data to recalibrate: the confidences keep their scale")
            return
    if dev:
        inputs, search = parser_inputs(engine, dev), choose_search(engine)
        trees, evidence = trees_with_evidence(engine, inputs, lengths_of(dev), search)
        components.calibration = Calibration.fit(evidence, *arc_hits(dev, trees))

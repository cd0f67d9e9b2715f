"""Gives a window of sentences their trees: the best or the k best, with confidences if asked."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from parser.base.errors import ArcbeamError
from parser.config.settings import MAX_BEAM_SIZE
from parser.corpus.document import METADATA
from parser.corpus.partial_trees import PartialTree
from parser.corpus.sentence import (
    CONFIDENCE,
    EMPTY,
    HEAD_CONFIDENCE,
    RANK,
    SCORE,
    Sentence,
    comment_key,
    lengths_of,
)
from parser.features.batching import offsets_of, split_by
from parser.features.tagger_vocabulary import Analysis
from parser.pipeline.calibration import Evidence
from parser.pipeline.decoding import (
    Ranked,
    best_trees,
    choose_search,
    ranked_trees,
    replay,
    total_scores,
)
from parser.pipeline.engine import Engine, Lengths
from parser.pipeline.evidence import gather_evidence, trees_with_evidence
from parser.pipeline.options import ParseOptions
from parser.pipeline.tagging_step import fit_tags_to_trees, parser_inputs

# Every tree of a beam is held for a whole window, which shrinks to keep their words under this.
MAX_BEAM_WORDS = 400_000


class ParsingStep:
    """The constructor rejects options that the model does not support."""

    def __init__(self, engine: Engine, options: ParseOptions) -> None:
        self.engine, self.kbest, self.confidence = engine, options["kbest"], options["confidence"]
        self.keeps_tags = options["keep_tags"]
        beam_size, beam_margin = options["beam_size"], options["beam_margin"]
        self.search = choose_search(engine, options["decoder"], beam_size, beam_margin)
        if self.confidence:
            engine.components.parser.inventory_for("--confidence")
            if engine.components.calibration is None:
                cause = "its training had not ended, or had too little dev data to calibrate them"
                raise ArcbeamError(f"this model has no confidences: {cause}")
            if self.search != choose_search(engine, beam_margin=beam_margin):
                advice = "drop --decoder and --beam_size"
                raise ArcbeamError(f"confidences are calibrated for the default search; {advice}")
        if (kbest := self.kbest) is not None:
            engine.components.parser.inventory_for("--kbest")
            most = beam_size or MAX_BEAM_SIZE
            if not 1 <= kbest <= most:
                raise ArcbeamError(f"kbest must be between 1 and the beam's {most}, not {kbest}")
            if beam_size is None and kbest > 1:
                # Some derivations give the same tree once their lifted arcs are lowered.
                wider = min(max(self.search.beam_size, 2 * kbest), MAX_BEAM_SIZE)
                self.search = self.search._replace(beam_size=wider)
        trees = self.search.beam_size if kbest or self.confidence else 1
        self.max_window_words = MAX_BEAM_WORDS // trees

    def parse(
        self, sentences: list[Sentence], analysis: Analysis, given: list[PartialTree] | None
    ) -> list[list[Sentence]]:
        """Returns, for each sentence, itself or, with `kbest`, a copy for each of its trees."""
        engine, search, lengths = self.engine, self.search, lengths_of(sentences)
        inputs, evidence = parser_inputs(engine, sentences, analysis), None
        if self.kbest or (self.confidence and given):
            beams = ranked_trees(engine, inputs, lengths, search, given)
            if self.kbest and given:
                beams = self._rescored(inputs, lengths, beams)
            trees = [beam[0].tree for beam in beams]
            if self.confidence:
                evidence = gather_evidence(engine, inputs, lengths, trees, beams)
        elif self.confidence:
            trees, evidence = trees_with_evidence(engine, inputs, lengths, search)
        else:
            trees = best_trees(engine, inputs, lengths, search, given)
        if not self.keeps_tags:
            fit_tags_to_trees(engine, sentences, trees, analysis)
        keeps_deps = given is not None
        if self.kbest:
            parsed = [
                _ranked(s, beam[: self.kbest], keeps_deps) for s, beam in zip(sentences, beams)
            ]
        else:
            parsed = [[sentence] for sentence in sentences]
            for sentence, tree in zip(sentences, trees):
                sentence.set_tree(*tree, keep_deps_if_same=keeps_deps)
        if evidence:
            self._add_confidences([each[0] for each in parsed], evidence, given)
        return parsed

    def _rescored(
        self, inputs: Any, lengths: Lengths, beams: list[list[Ranked]]
    ) -> list[list[Ranked]]:
        """Scores and orders the trees again, since adding the given arcs may have changed them."""
        counts = list(map(len, beams))
        sizes, starts = lengths.repeat(counts), offsets_of(lengths).repeat(counts)
        words = np.arange(sizes.sum()) + (starts - offsets_of(sizes)).repeat(sizes)
        trees = [ranked.tree for beam in beams for ranked in beam]
        steps = replay(self.engine, inputs[words], sizes, self.search, trees)
        scored = list(map(Ranked, trees, total_scores(steps, sizes)))
        return [sorted(beam, key=lambda ranked: -ranked.score) for beam in split_by(scored, counts)]

    def _add_confidences(
        self, sentences: list[Sentence], evidence: Evidence, given: list[PartialTree] | None
    ) -> None:
        """A given head or label is certain."""
        calibration = self.engine.components.calibration
        assert calibration is not None
        probabilities = calibration.probabilities(evidence)
        if given:
            probabilities[0, [head is not None for tree in given for head in tree.heads]] = 1
            probabilities[1, [label != EMPTY for tree in given for label in tree.labels]] = 1
        for sentence, own in zip(
            sentences, split_by(probabilities.T.tolist(), map(len, sentences))
        ):
            sentence.misc = list(map(_with_confidence, sentence.misc, own))


def _ranked(sentence: Sentence, beam: Sequence[Ranked], keeps_deps: bool) -> list[Sentence]:
    copies = [sentence.copy() for _ in beam]
    for rank, (copy, (tree, score)) in enumerate(zip(copies, beam), 1):
        copy.set_tree(*tree, keep_deps_if_same=keeps_deps)
        _mark_rank(copy, rank, score)
        if copy.place and rank < len(copies):
            copy.place = copy.place._replace(is_last=False)
    return copies


def _mark_rank(sentence: Sentence, rank: int, score: float) -> None:
    """A later tree gets an id of its own, and opens no paragraph or document."""
    if rank > 1:
        own_id = f"# sent_id = {sentence.comment('sent_id')}-rank{rank}"
        metadata = (key for key in map(comment_key, sentence.comments) if key.startswith(METADATA))
        sentence.drop_comments("sent_id", "newdoc", "newdoc id", "newpar", "newpar id", *metadata)
        sentence.comments.insert(0, own_id)
    sentence.comments += [f"# {RANK} = {rank}", f"# {SCORE} = {score:.4f}"]


def _with_confidence(misc: str, probabilities: Sequence[float]) -> str:
    head, label = probabilities
    added = f"{CONFIDENCE}={head * label:.3f}|{HEAD_CONFIDENCE}={head:.3f}"
    return added if misc == EMPTY else f"{added}|{misc}"

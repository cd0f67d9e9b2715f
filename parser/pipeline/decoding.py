"""Gives a window of sentences their trees: the best or the k best, with confidences if asked."""

from collections.abc import Iterator, Sequence

import numpy as np

from parser.corpus.batching import offsets_of, split_by
from parser.corpus.errors import ArcbeamError
from parser.corpus.partial_trees import PartialTree
from parser.corpus.sentence import (
    CONFIDENCE,
    EMPTY,
    HEAD_CONFIDENCE,
    RANK,
    SCORE,
    Sentence,
)
from parser.corpus.tagset import column, lengths_of
from parser.models.config import MAX_BEAM_SIZE
from parser.pipeline.components import Components
from parser.pipeline.confidence import gather_evidence
from parser.pipeline.parsers import Tree
from parser.pipeline.ranking import Ranked, ranked_trees, score_trees
from parser.pipeline.tagger import Analysis
from parser.pipeline.transition_parser import TransitionParser

# Every tree of a beam is held for a whole window, which shrinks to keep their words under this.
MAX_BEAM_WORDS = 400_000


def ranking_parser(components: Components, feature: str) -> TransitionParser:
    if not isinstance(components.parser, TransitionParser):
        raise ArcbeamError(f"{feature} needs a transition-based model, and this one is graph-based")
    return components.parser


class Decoding:
    """Refuses what the model cannot do as soon as it is made."""

    def __init__(
        self,
        components: Components,
        decoder: str | None,
        beam_size: int | None,
        beam_margin: float | None,
        kbest: int | None,
        confidence: bool,
    ) -> None:
        self.components, self.kbest, self.confidence = components, kbest, confidence
        parser = components.parser
        self.search = parser.choose_search(decoder, beam_size, beam_margin)
        if confidence:
            ranking_parser(components, "--confidence")
            if components.calibration is None:
                cause = "its training had not ended, or had too little dev data to calibrate them"
                raise ArcbeamError(f"this model has no confidences: {cause}")
            if self.search != parser.choose_search(beam_margin=beam_margin):
                advice = "drop --decoder and --beam_size"
                raise ArcbeamError(f"confidences are calibrated for the default search; {advice}")
        if kbest is not None:
            ranking_parser(components, "--kbest")
            most = beam_size or MAX_BEAM_SIZE
            if not 1 <= kbest <= most:
                raise ArcbeamError(f"kbest must be between 1 and the beam's {most}, not {kbest}")
            if beam_size is None and kbest > 1:
                # Some derivations give the same tree once their lifted arcs are lowered.
                wider = min(max(self.search.beam_size, 2 * kbest), MAX_BEAM_SIZE)
                self.search = self.search._replace(beam_size=wider)
        trees = self.search.beam_size if kbest or confidence else 1
        self.max_window_words = MAX_BEAM_WORDS // trees

    def parse(
        self, sentences: Sequence[Sentence], analysis: Analysis, given: list[PartialTree] | None
    ) -> Iterator[Sentence]:
        parser, lengths = self.components.parser, lengths_of(sentences)
        tokens = parser.encode(column(sentences, "forms"), analysis)
        if not (self.kbest or self.confidence):
            for sentence, tree in zip(sentences, parser.parse(tokens, lengths, self.search, given)):
                sentence.set_tree(*tree, keep_deps_if_same=given is not None)
                yield sentence
            return
        assert isinstance(parser, TransitionParser)
        beams = ranked_trees(parser, tokens, lengths, self.search, given)
        if self.kbest and given:
            beams = self._without_penalties(parser, tokens, lengths, beams)
        if self.search.beam_margin is not None and not (self.kbest or given):
            beams = list(map(_led_by, parser.parse(tokens, lengths, self.search), beams))
        if self.confidence:
            confidences = self._confidences(parser, tokens, lengths, beams, given)
        for sentence, beam in zip(sentences, beams):
            for rank, (tree, score) in enumerate(beam[: self.kbest or 1], 1):
                parsed = sentence.copy() if self.kbest else sentence
                parsed.set_tree(*tree, keep_deps_if_same=given is not None)
                if self.kbest:
                    _mark_rank(parsed, rank, score)
                if self.confidence and rank == 1:
                    parsed.misc = list(map(_with_confidence, parsed.misc, next(confidences)))
                yield parsed

    def _without_penalties(
        self,
        parser: TransitionParser,
        tokens: np.ndarray,
        lengths: np.ndarray,
        beams: list[list[Ranked]],
    ) -> list[list[Ranked]]:
        """Scores the trees as they stand with the given arcs, and orders them again."""
        counts = list(map(len, beams))
        sizes, starts = lengths.repeat(counts), offsets_of(lengths).repeat(counts)
        words = np.arange(sizes.sum()) + (starts - offsets_of(sizes)).repeat(sizes)
        trees = [ranked.tree for beam in beams for ranked in beam]
        scored = list(
            map(Ranked, trees, score_trees(parser, tokens[words], sizes, self.search, trees))
        )
        return [sorted(beam, key=lambda ranked: -ranked.score) for beam in split_by(scored, counts)]

    def _confidences(
        self,
        parser: TransitionParser,
        tokens: np.ndarray,
        lengths: np.ndarray,
        beams: list[list[Ranked]],
        given: list[PartialTree] | None,
    ) -> Iterator[list]:
        """For each sentence, each word's P(head) and P(label | head). What was given is certain."""
        assert self.components.calibration is not None
        evidence = gather_evidence(parser, tokens, lengths, parser.choose_search(), beams)
        probabilities = self.components.calibration.probabilities(evidence)
        if given:
            probabilities[0, [head is not None for tree in given for head in tree.heads]] = 1
            probabilities[1, [label != EMPTY for tree in given for label in tree.labels]] = 1
        return split_by(probabilities.T.tolist(), lengths.tolist())


def _led_by(tree: Tree, beam: list[Ranked]) -> list[Ranked]:
    """Confidences need the whole beam, but must describe the tree that the pruned one gives."""
    return [Ranked(tree, beam[0].score), *(rival for rival in beam if rival.tree != tree)]


def _mark_rank(sentence: Sentence, rank: int, score: float) -> None:
    """A later tree gets an id of its own, and opens no paragraph or document."""
    if rank > 1:
        own_id = f"# sent_id = {sentence.comment('sent_id')}-rank{rank}"
        sentence.drop_comments("sent_id", "newdoc", "newdoc id", "newpar", "newpar id")
        sentence.comments.insert(0, own_id)
    sentence.comments += [f"# {RANK} = {rank}", f"# {SCORE} = {score:.4f}"]


def _with_confidence(misc: str, probabilities: Sequence[float]) -> str:
    head, label = probabilities
    added = f"{CONFIDENCE}={head * label:.3f}|{HEAD_CONFIDENCE}={head:.3f}"
    return added if misc == EMPTY else f"{added}|{misc}"

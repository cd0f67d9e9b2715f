"""Combines parses of the same words: they vote on arcs, and the best tree wins."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import jax
import numpy as np

from parser.base import limits
from parser.base.arguments import checked
from parser.base.errors import ArcbeamError, BadSentences, InputError
from parser.base.paths import PathLike
from parser.corpus import trees
from parser.corpus.sentence import COLUMNS, Sentence
from parser.corpus.side_by_side import aligned
from parser.devices import backend
from parser.features import batching
from parser.features.actions import FALLBACK_LABELS, RIGHT_ARC, ROOT_ARC
from parser.formats import conllu_plus
from parser.formats.objects import as_sentence
from parser.formats.source import Source
from parser.formats.treebank_files import read_sentences
from parser.search.chu_liu_edmonds import chu_liu_edmonds

MAX_WORDS = 2048
TIE_BREAK = 1e-3

_best_tree = jax.jit(chu_liu_edmonds)


@checked
def combine(
    parses: Sequence[PathLike | Iterable[Sentence]],
    *,
    weights: Sequence[float] | None = None,
    encoding: str = "utf-8",
    skip_invalid: bool = False,
) -> Iterator[Sentence]:
    """Streams the combination of files or lists of sentences (Sagae and Lavie 2006).

    The first parse breaks ties, and gives the words, their tags and their MISC.
    """
    backend.start()
    parses = list(parses)
    if len(parses) < 2:
        raise ArcbeamError("combining takes two or more parses")
    weights = [1.0] * len(parses) if weights is None else list(weights)
    if len(weights) != len(parses) or not all(0 < weight < math.inf for weight in weights):
        raise ArcbeamError(f"weights must be {len(parses)} positive numbers, one for each parse")
    votes = [weight / max(weights) + TIE_BREAK / 2**rank for rank, weight in enumerate(weights)]
    bad = BadSentences(skip_invalid)
    names, streams = [], []
    for number, parse in enumerate(parses, 1):
        if isinstance(parse, str | os.PathLike):
            source = Source(parse, encoding)
            names.append(source.name)
            streams.append(read_sentences(source, bad))
        else:
            names.append(f"parse {number}")
            streams.append(map(as_sentence, parse))

    def combined() -> Iterator[Sentence]:
        columns = COLUMNS
        for group in aligned(names, streams, bad):
            try:
                sentence = _vote(group, votes)
            except InputError as error:
                bad.handle(error)
            else:
                columns = conllu_plus.declare([sentence], columns)
                yield sentence
        bad.report()

    return combined()


def _vote(group: Sequence[Sentence], votes: Sequence[float]) -> Sentence:
    result = group[0].copy()
    if len(result) > MAX_WORDS:
        raise result.error(limits.sentence_too_long(MAX_WORDS))
    size = batching.capacity_for(len(result), 32, 4) + 1
    scores = np.zeros((size, size), np.float32)
    words = np.arange(1, len(result) + 1)
    for sentence, vote in zip(group, votes):
        trees.check_tree(sentence, one_root=False)
        scores[trees.tree_heads(sentence), words] += vote
    heads = scores[:, words].argmax(axis=0).tolist()
    if not trees.is_tree(heads):
        heads = np.asarray(_best_tree(scores, len(result)))[: len(result)].tolist()
    deprels = []
    for place, head in enumerate(heads):
        labels = Counter({FALLBACK_LABELS[ROOT_ARC if head == trees.ROOT else RIGHT_ARC]: 0.0})
        for sentence, vote in zip(group, votes):
            # A parse that chose another head has a smaller say; about the root, none.
            if (sentence.heads[place] == trees.ROOT) == (head == trees.ROOT):
                labels[sentence.deprels[place]] += vote / (
                    1 if sentence.heads[place] == head else 10
                )  # type: ignore[assignment]
        deprels.append(labels.most_common(1)[0][0])
    result.set_tree(heads, deprels, keep_deps_if_same=True)
    return result

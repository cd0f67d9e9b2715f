"""Gives a window of sentences their tags and lemmas."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from parser.corpus.sentence import EMPTY, Sentence, column, lengths_of
from parser.features.batching import split_by
from parser.features.tagger_vocabulary import Analysis
from parser.features.tagset import NO_TAG, TAG_COLUMNS
from parser.features.vocabulary import UNKNOWN_ID
from parser.pipeline.engine import Engine, Lengths


def analyse(
    engine: Engine, forms: Sequence[str], lengths: Lengths, given: np.ndarray | None = None
) -> Analysis:
    """Tags words laid end to end. Of the `given` tag ids, the first column is obeyed."""
    if (tagger := engine.components.tagger) is None:
        return Analysis(np.full((len(forms), len(TAG_COLUMNS)), UNKNOWN_ID, np.int32))
    fixed = np.full(len(forms), NO_TAG, np.int32)
    if given is not None and tagger.columns:
        fixed = tagger.classes(given)[:, 0]
    return tagger.analysis(*engine.tag(tagger.features(forms), lengths, fixed))


def parser_inputs(
    engine: Engine, sentences: Sequence[Sentence], analysis: Analysis | None = None
) -> Any:
    """Returns what the search reads of the sentences. Without an `analysis`, it makes one."""
    components, forms = engine.components, column(sentences, "forms")
    analysis = analysis or analyse(engine, forms, lengths_of(sentences))
    return components.parser.inputs(forms, analysis, components.vectors)


def annotate(engine: Engine, sentences: Sequence[Sentence], keep_tags: bool) -> Analysis:
    """Fills the sentences' tags and lemmas in place, and returns the analysis for the parser."""
    components = engine.components
    tagset = components.tagset
    forms, lengths = column(sentences, "forms"), lengths_of(sentences)

    def fill(name: str, values: list[str], keep: np.ndarray | None = None) -> None:
        if keep is not None:
            values = [
                old if kept else new
                for old, new, kept in zip(column(sentences, name), values, keep)
            ]
        for sentence, part in zip(sentences, split_by(values, lengths.tolist())):
            setattr(sentence, name, part)

    def is_given(name: str) -> np.ndarray:
        return np.array(column(sentences, name), object) != EMPTY

    given = tagset.encode(sentences) if keep_tags else None
    analysis = analyse(engine, forms, lengths, given)
    tags = analysis.tags
    keep = {}
    if tagset.columns and given is not None:
        keep = {name: is_given(name) for name in TAG_COLUMNS}
        has_feats = np.repeat([s.feats.count(EMPTY) < len(s) for s in sentences], lengths)
        # In a sentence that has features, `_` beside a given UPOS is a value and is kept.
        keep["feats"] |= keep["upos"] & has_feats
        trusted = np.column_stack([keep[name] for name in TAG_COLUMNS])
        tags = np.where(trusted & (given != UNKNOWN_ID), given, tags)
    decoded = {name: tagset.decode(tags, name) for name in TAG_COLUMNS}
    for name in tagset.columns:
        fill(name, decoded[name], keep.get(name))
    if components.lemmatizer:
        rules = [] if analysis.lemma_rules is None else [analysis.lemma_rules.tolist()]
        entries = zip(forms, *decoded.values(), *rules)
        fill(
            "lemmas",
            components.lemmatizer.lemmatize(entries),
            is_given("lemmas") if keep_tags else None,
        )
    return analysis._replace(tags=tags)

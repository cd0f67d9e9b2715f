"""Fills the columns of a window of sentences: its tags and lemmas."""

from collections.abc import Sequence

import numpy as np

from parser.corpus.batching import split_by
from parser.corpus.sentence import EMPTY, Sentence
from parser.corpus.tagset import TAG_COLUMNS, column, lengths_of
from parser.corpus.vocabulary import UNKNOWN
from parser.pipeline.components import Components
from parser.pipeline.tagger import Analysis


def annotate(components: Components, sentences: Sequence[Sentence], keep_tags: bool) -> Analysis:
    """Changes the sentences in place, and returns what the parser reads."""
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
    analysis = components.analyse(forms, lengths, given)
    tags = analysis.tags
    keep = {}
    if tagset.columns and given is not None:
        keep = {name: is_given(name) for name in TAG_COLUMNS}
        has_feats = np.repeat([s.feats.count(EMPTY) < len(s) for s in sentences], lengths)
        # In a sentence that has features, `_` beside a given UPOS is a value and is kept.
        keep["feats"] |= keep["upos"] & has_feats
        trusted = np.column_stack([keep[name] for name in TAG_COLUMNS])
        tags = np.where(trusted & (given != UNKNOWN), given, tags)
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

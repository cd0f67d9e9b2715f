"""Gives a window of sentences their tags and lemmas."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from parser.corpus.sentence import EMPTY, Sentence, column, lengths_of
from parser.corpus.trees import ROOT, Tree
from parser.features.batching import offsets_of, slices_of
from parser.features.tagger_vocabulary import Analysis
from parser.features.tagset import NO_TAG, TAG_COLUMNS
from parser.features.tree_rules import CHILDLESS, PARENT, tag_set
from parser.features.vocabulary import NUM_SPECIALS, UNKNOWN_ID
from parser.pipeline.engine import Engine, Lengths

# A word whose UPOS has changed gets its other tags from this many of its neighbours on each side.
CONTEXT_WORDS = 1


def analyse(
    engine: Engine, forms: Sequence[str], lengths: Lengths, given: np.ndarray | None = None
) -> Analysis:
    """Tags words laid end to end. Of the `given` tag ids, the first column is obeyed."""
    if (tagger := engine.components.tagger) is None:
        return Analysis(np.full((len(forms), len(TAG_COLUMNS)), UNKNOWN_ID, np.int32))
    fixed = np.full(len(forms), NO_TAG, np.int32)
    if given is not None and tagger.columns:
        fixed = tagger.classes(given)[:, 0]
    return tagger.analysis(*engine.tag(engine.components.word_features(forms), lengths, fixed))


def parser_inputs(
    engine: Engine, sentences: Sequence[Sentence], analysis: Analysis | None = None
) -> Any:
    """Returns what the search reads of the sentences. Without an `analysis`, it makes one."""
    analysis = analysis or analyse(engine, column(sentences, "forms"), lengths_of(sentences))
    if analysis.vectors is not None:
        return analysis.vectors
    components = engine.components
    words = components.folding.words(column(sentences, "forms"))
    return components.parser.inputs(words, analysis, components.vectors)


def annotate(engine: Engine, sentences: Sequence[Sentence], keep_tags: bool) -> Analysis:
    """Fills the sentences' tags and lemmas in place, and returns the analysis for the parser."""
    given = engine.components.tagset.encode(sentences) if keep_tags else None
    return _fill(engine, sentences, given, keep_tags)


def _fill(
    engine: Engine, sentences: Sequence[Sentence], given: np.ndarray | None, keep_tags: bool
) -> Analysis:
    components = engine.components
    tagset = components.tagset
    forms, lengths = column(sentences, "forms"), lengths_of(sentences)
    parts = list(slices_of(lengths.tolist()))

    def fill(name: str, values: list[str], keep: np.ndarray | None = None) -> None:
        if keep is not None:
            values = [
                old if kept else new
                for old, new, kept in zip(column(sentences, name), values, keep)
            ]
        for sentence, part in zip(sentences, map(values.__getitem__, parts)):
            setattr(sentence, name, part)

    def is_given(name: str) -> np.ndarray:
        return np.array(column(sentences, name), object) != EMPTY

    analysis = analyse(engine, forms, lengths, given)
    tags = analysis.tags
    keep = {}
    if tagset.columns and keep_tags and given is not None:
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


def fit_tags_to_trees(
    engine: Engine, sentences: Sequence[Sentence], trees: Sequence[Tree], analysis: Analysis
) -> None:
    """Tags a word again if its label rules out its best tag, and admits another likely one."""
    components, lengths = engine.components, lengths_of(sentences)
    if (rules := components.rule_tables) is None or analysis.likely_tags is None:
        return
    heads = np.fromiter(chain.from_iterable(tree.heads for tree in trees), int)
    labels = components.parser.labels.encode(chain.from_iterable(tree.labels for tree in trees))
    owners, firsts = np.arange(len(lengths)).repeat(lengths), offsets_of(lengths)
    children = np.full(len(heads), CHILDLESS)
    children[(firsts[owners] + heads - 1)[heads != ROOT]] = PARENT
    fitting = rules.fitting_tags[children, labels] & analysis.likely_tags
    is_changed = (fitting > 0) & (fitting & tag_set(analysis.tags[:, 0] - NUM_SPECIALS) == 0)
    if not is_changed.any():
        return
    wanted, changed = analysis.tags.copy(), np.flatnonzero(is_changed)
    # The lowest bit is the commonest tag.
    wanted[changed, 0] = np.log2((fitting & -fitting)[changed]) + NUM_SPECIALS
    places = [(sentences[owners[word]], word - firsts[owners[word]]) for word in changed.tolist()]
    again, given = [], []
    for word, (sentence, place) in zip(changed.tolist(), places):
        before, after = min(place, CONTEXT_WORDS), min(len(sentence) - place, CONTEXT_WORDS + 1)
        again.append(Sentence.unannotated(sentence.forms[place - before : place + after]))
        given.append(wanted[word - before : word + after])
    _fill(engine, again, np.concatenate(given), keep_tags=False)
    for (sentence, place), part in zip(places, again):
        for name in (*components.tagset.columns, *["lemmas"] * bool(components.lemmatizer)):
            getattr(sentence, name)[place] = getattr(part, name)[min(place, CONTEXT_WORDS)]

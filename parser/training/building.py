"""A model's parts with their vocabularies, counted from a treebank or added to a base model's."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from parser.corpus import passages
from parser.corpus.sentence import Sentence
from parser.corpus.spelling import select_features, word_features
from parser.corpus.tagset import TAG_COLUMNS, Tagset, column, has_column
from parser.corpus.trees import ROOT
from parser.corpus.vocabulary import Vocabulary, extend, normalize_word
from parser.models.config import Config
from parser.models.word_vectors import VectorTable
from parser.pipeline.components import Components
from parser.pipeline.graph_parser import GraphParser
from parser.pipeline.lemmatizer import MIN_RULE_WORDS, NO_RULE, Lemmatizer
from parser.pipeline.parsers import Parser, Tree
from parser.pipeline.tagger import Encoder, Pretrained, Tagger
from parser.pipeline.transition_parser import TransitionParser, describe_actions, system_for
from parser.training.data import Data
from parser.training.silver import Silver
from parser.training.tokenizing import build_tokenizer
from parser.transitions.system import FALLBACK_LABELS, RIGHT_ARC, Inventory

logger = logging.getLogger(__name__)


def build(
    config: Config,
    data: Data,
    trees: Sequence[Tree],
    vectors: VectorTable,
    silver: Silver | None,
    base: Components | None,
    pretrained: Pretrained | None = None,
) -> Components:
    """The lemmatizer, which only counts, is complete. The labelers hold `base`'s weights."""
    tagset = Tagset.count(data.treebanks)
    tagset = base.tagset.extended(tagset) if base else tagset
    tokenizer = build_tokenizer(config.tokenizer, data.train, base.tokenizer if base else None)
    lemmatizer = base.lemmatizer if base else None
    if has_column(data.train, "lemmas"):
        tags = tagset.encode_gold(data.treebanks)
        entries = zip(column(data.train, "forms"), *(tagset.decode(tags, n) for n in TAG_COLUMNS))
        lemmatizer = Lemmatizer.learn(zip(entries, column(data.train, "lemmas")), lemmatizer)
    needs = {"`# text`": tokenizer, "tags": tagset.columns, "lemmas": lemmatizer}
    for lacking in (name for name, part in needs.items() if not part):
        result = "read raw text" if lacking == "`# text`" else "predict them"
        logger.warning("the treebank has no %s, so the model will not %s", lacking, result)
    forms = column(data.train, "forms")
    words = Vocabulary.count(map(normalize_word, forms), config.min_word_count).entries
    new_forms = silver.new_forms(set(words)) if silver else []
    words = [] if config.has_encoder else extend(words, map(normalize_word, new_forms))
    features = select_features(word_features, forms + new_forms, 1)
    old_tagger, old_parser = (base.tagger, base.parser) if base else (None, None)
    tagger = _tagger(
        config, tagset, vectors, features, lemmatizer, data.train, old_tagger, pretrained
    )
    parser = _parser(config, tagset, vectors, words, trees, old_parser)
    seen = passages.checksums_of(data.treebanks) | (
        base.training_passages() if base else frozenset()
    )
    parts = tokenizer, tagger, lemmatizer, parser, vectors
    return Components(config, tagset, *parts, trained_on=passages.encode(seen))


def _tagger(
    config: Config,
    tagset: Tagset,
    vectors: VectorTable,
    features: list[str],
    lemmatizer: Lemmatizer | None,
    sentences: Sequence[Sentence],
    base: Tagger | Encoder | None,
    pretrained: Pretrained | None,
) -> Tagger | Encoder | None:
    old, forms = base.describe() if base else {}, column(sentences, "forms")
    features = extend(old.get("features", ()), features)
    tagger: Tagger | Encoder
    if config.has_encoder:
        rules = lemmatizer.rules_of(forms, column(sentences, "lemmas")) if lemmatizer else []
        counts = Counter(rule for _, rule in set(zip(forms, rules)) if rule != NO_RULE)
        productive = sorted(rule for rule, count in counts.items() if count >= MIN_RULE_WORDS)
        lemma_rules = extend(old.get("lemma_rules", ()), productive)
        pretrained = base.pretrained if isinstance(base, Encoder) else pretrained
        tagger = Encoder(config, tagset, vectors, features, lemma_rules, pretrained)
    elif tagset.columns:
        tagger = Tagger(config.tagger, tagset, vectors, features)
    else:
        return None
    tagger.weights = base.weights if base else None
    return tagger


def _parser(
    config: Config,
    tagset: Tagset,
    vectors: VectorTable,
    words: list[str],
    trees: Sequence[Tree],
    base: Parser | None,
) -> Parser:
    if config.parser == "graph":
        arcs = {(head == ROOT, label) for tree in trees for head, label in zip(*tree)}
        root_labels = sorted(label for is_root, label in arcs if is_root)
        labels = sorted(label for is_root, label in arcs if not is_root)
        return GraphParser(
            config, tagset, words, root_labels, labels or [FALLBACK_LABELS[RIGHT_ARC]]
        )
    system = system_for(config)
    inventory = Inventory.of(chain.from_iterable(system.oracle(*t) for t in trees), system.KINDS)
    if not isinstance(base, TransitionParser):
        return TransitionParser(config, tagset, words, describe_actions(inventory), vectors=vectors)
    actions = describe_actions(Inventory(tuple(extend(base.inventory.actions, inventory.actions))))
    words = extend(base.words.entries, words)
    return TransitionParser(config, tagset, words, actions, base.labels.entries, vectors=vectors)

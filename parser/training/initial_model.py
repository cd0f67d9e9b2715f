"""Counts a model's vocabularies in its training data. A continued model's grow at their ends."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from parser.config.settings import LabelerConfig
from parser.corpus import passages
from parser.corpus.sentence import Sentence, column
from parser.corpus.word_forms import normalize_word
from parser.features.spelling import atom_features, select_features, word_features
from parser.features.tagger_vocabulary import NO_RULE
from parser.features.tagset import TAG_COLUMNS, Tagset, has_column
from parser.features.vector_table import VectorTable
from parser.features.vocabulary import Vocabulary, extend
from parser.jax_engine.engine import runner_for
from parser.pipeline.components import Components
from parser.pipeline.kinds import kind_of
from parser.text.atoms import Atomizer, find_unspaced_scripts, slices
from parser.text.lemmatizer import MIN_RULE_WORDS, Lemmatizer
from parser.text.multiword import Expander
from parser.text.tokenizer import Tokenizer
from parser.training.data.gold_text import gold_text, number_pairs, pair_kinds, with_text
from parser.training.data.target_trees import arcs_in
from parser.training.data.treebanks import Treebanks
from parser.training.recipe import Recipe

logger = logging.getLogger(__name__)


def initial_components(recipe: Recipe) -> Components:
    """Returns the components of an untrained model. Its lemmatizer needs no more training."""
    config, data = recipe.config, recipe.treebanks
    base = recipe.base.components if recipe.base else None
    tagger_type, parser_type, *_ = kind_of(config)
    tagset = Tagset.count(data.files)
    tagset = base.tagset.extended(tagset) if base else tagset
    vectors = base.vectors if base else recipe.vectors.table if recipe.vectors else VectorTable()
    tokenizer = _tokenizer(config.tokenizer, data.train, base.tokenizer if base else None)
    lemmatizer = _lemmatizer(data, tagset, base.lemmatizer if base else None)
    needs = {"`# text`": tokenizer, "tags": tagset.columns, "lemmas": lemmatizer}
    for lacking in (name for name, part in needs.items() if not part):
        result = "read raw text" if lacking == "`# text`" else "predict them"
        logger.warning("the treebank has no %s, so the model will not %s", lacking, result)

    forms = column(data.train, "forms")
    words = Vocabulary.count(map(normalize_word, forms), config.min_word_count).entries
    new_forms = recipe.silver.new_forms(set(words)) if recipe.silver else []
    old = base.tagger.describe() if base and base.tagger else {}
    tagger = tagger_type.build(
        tagset,
        vectors,
        extend(old.get("features", ()), select_features(word_features, forms + new_forms, 1)),
        extend(old.get("lemma_rules", ()), _productive_rules(lemmatizer, data.train)),
        recipe.encoder.description if recipe.encoder else old.get("pretrained"),
    )
    parser = parser_type.build(
        extend(words, map(normalize_word, new_forms)),
        arcs_in(recipe.trees),
        runner_for(parser_type).action_kinds(config),
        base.parser if base else None,
    )
    seen = passages.checksums_of(data.files) | (base.training_passages() if base else frozenset())
    return Components(
        config,
        tagset,
        tokenizer,
        tagger,
        lemmatizer,
        parser,
        vectors,
        trained_on=passages.encode(seen),
    )


def _lemmatizer(data: Treebanks, tagset: Tagset, base: Lemmatizer | None) -> Lemmatizer | None:
    if not has_column(data.train, "lemmas"):
        return base
    tags = tagset.encode_gold(data.files)
    entries = zip(column(data.train, "forms"), *(tagset.decode(tags, n) for n in TAG_COLUMNS))
    return Lemmatizer.learn(zip(entries, column(data.train, "lemmas")), base)


def _productive_rules(lemmatizer: Lemmatizer | None, sentences: Sequence[Sentence]) -> list[int]:
    """Returns the lemma rules that enough distinct words follow for an encoder to learn them."""
    forms = column(sentences, "forms")
    rules = lemmatizer.rules_of(forms, column(sentences, "lemmas")) if lemmatizer else []
    counts = Counter(rule for _, rule in set(zip(forms, rules)) if rule != NO_RULE)
    return sorted(rule for rule, count in counts.items() if count >= MIN_RULE_WORDS)


def _tokenizer(
    config: LabelerConfig, sentences: Sequence[Sentence], base: Tokenizer | None
) -> Tokenizer | None:
    if not (sentences := with_text(sentences)):
        return base
    gold = gold_text(sentences)
    following = slices(gold.text, gold.token_ends, gold.token_ends + 1)
    scripts = find_unspaced_scripts(zip(gold.forms, following))
    scripts = extend(base.atomizer.unspaced_scripts, scripts) if base else scripts
    atoms = Atomizer(scripts).split(gold.text)
    features = select_features(atom_features, slices(gold.text, atoms.starts, atoms.ends), 2)
    joins_spaces = any(len(form.split()) > 1 for form in gold.forms)
    multiword = Expander.learn(sentences).describe()
    if base:
        features = extend(base.spelling.vocabulary.entries, features)
        joins_spaces |= base.joins_spaces
        multiword = {
            name: {**old, **multiword[name]} for name, old in base.expander.describe().items()
        }
    tokenizer = Tokenizer(config, scripts, joins_spaces, features, {}, multiword)
    text = tokenizer.read(gold.text)
    names, pairs = number_pairs(tokenizer, text)
    is_joined = gold.at_atoms(text) == 0
    kinds = pair_kinds(pairs, is_joined, np.zeros(len(pairs), int), leave_out=False)
    tokenizer.pairs = {names[pair]: kind for pair, kind in zip(pairs, kinds.tolist()) if kind}
    if base:
        tokenizer.pairs = {**base.pairs, **tokenizer.pairs}
    return tokenizer

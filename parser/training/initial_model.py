"""Counts a model's vocabularies in its training data. A continued model's grow at their ends."""

import functools
import logging
import math
from collections import Counter
from collections.abc import Sequence

from parser.corpus import passages
from parser.corpus.nfc import nfc
from parser.corpus.sentence import Sentence, column
from parser.corpus.word_forms import normalize_word
from parser.features.spelling import atom_features, best_features, select_features, word_features
from parser.features.tagset import Tagset, has_column
from parser.features.tree_rules import TreeRules
from parser.features.vector_table import VectorTable
from parser.features.vocabulary import Vocabulary, extend
from parser.jax_engine.engine import runner_for
from parser.pipeline.components import Components
from parser.pipeline.kinds import kind_of
from parser.text.atoms import Atomizer, find_unspaced_scripts, slices
from parser.text.common_words import CommonWords
from parser.text.folding import Folding
from parser.text.lemmas.lemmatizer import Lemmatizer
from parser.text.multiword import Expander
from parser.text.tokenizer import Tokenizer
from parser.text.word_list import WordCounts, WordList
from parser.training.data.gold_text import PairCounts, gold_text, whole_shapes, with_text
from parser.training.data.target_trees import arcs_in
from parser.training.lemma_examples import learn_lemmatizer
from parser.training.recipe import Recipe

logger = logging.getLogger(__name__)

GOLD_WEIGHT = 5


def initial_components(recipe: Recipe) -> Components:
    """Returns the components of an untrained model. Its lemmatizer needs no more training."""
    config, data = recipe.config, recipe.treebanks
    base = recipe.base.components if recipe.base else None
    tagger_type, parser_type, *_ = kind_of(config)
    tagset = Tagset.count(data.files, config.max_tag_values)
    tagset = base.tagset.extended(tagset) if base else tagset
    vectors = base.vectors if base else recipe.vectors.table if recipe.vectors else VectorTable()
    folding = base.folding if base else learn_folding(data.train)
    word_list = _word_list(recipe, folding, base.word_list if base else None)
    tokenizer = _tokenizer(recipe, folding, word_list, base.tokenizer if base else None)
    lemmatizer = learn_lemmatizer(
        recipe, tagset, folding, word_list, base.lemmatizer if base else None
    )
    needs = {"`# text`": tokenizer, "tags": tagset.columns, "lemmas": lemmatizer}
    for lacking in (name for name, part in needs.items() if not part):
        result = "read raw text" if lacking == "`# text`" else "predict them"
        logger.warning("the treebank has no %s, so the model will not %s", lacking, result)

    forms = folding.words(column(data.train, "forms"))
    words = Vocabulary.count(map(normalize_word, forms), config.min_word_count).entries
    new_forms = folding.words(recipe.silver.new_forms(set(words))) if recipe.silver else []
    old = base.tagger.describe() if base and base.tagger else {}
    tagger = tagger_type.build(
        tagset,
        vectors,
        extend(old.get("features", ()), _features(recipe, folding, forms, new_forms)),
        extend(old.get("lemma_rules", ()), _learnable_rules(lemmatizer, data.train)),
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
        folding,
        word_list,
        tokenizer,
        tagger,
        lemmatizer,
        parser,
        vectors,
        _tree_rules(recipe, base),
        common_words=_common_words(recipe, tokenizer, base),
        trained_on=passages.encode(seen),
    )


def _features(recipe: Recipe, folding: Folding, gold: list[str], new_forms: list[str]) -> list[str]:
    """Returns what a tagger has embeddings for. A word of gold outweighs one of silver."""
    if not (recipe.silver and (count := recipe.config.silver.max_features)):
        return select_features(word_features, gold + new_forms, 1)
    counts = Counter({form: GOLD_WEIGHT * times for form, times in Counter(gold).items()})
    for form, times in recipe.silver.forms.items():
        counts[folding.word(form)] += times
    return best_features(word_features, counts, count)


def _common_words(
    recipe: Recipe, tokenizer: Tokenizer | None, base: Components | None
) -> CommonWords | None:
    if base and not base.common_words:
        return None  # the new data may be in only one of the model's languages
    forms = Counter(column(recipe.treebanks.train, "forms"))
    forms.update(recipe.silver.forms if recipe.silver else {})
    is_unspaced = bool(tokenizer and tokenizer.atomizer.unspaced_scripts)
    return CommonWords.learn(forms, is_unspaced, base.common_words if base else None)


def _tree_rules(recipe: Recipe, base: Components | None) -> TreeRules:
    if not (evidence := recipe.config.rule_evidence):
        return TreeRules()
    tags = (sentence.upos for sentence in recipe.treebanks.train)
    if base:  # what a new domain never does, the old one may need
        return TreeRules.learn(recipe.trees, tags, math.inf, base.tree_rules)
    return TreeRules.learn(recipe.trees, tags, evidence)


def learn_folding(sentences: Sequence[Sentence]) -> Folding:
    forms = column(sentences, "forms")
    return Folding.learn(
        forms, column(sentences, "lemmas") if has_column(sentences, "lemmas") else forms
    )


def _word_list(recipe: Recipe, folding: Folding, base: WordList | None) -> WordList:
    counts = WordCounts()
    for sentence in recipe.treebanks.train:
        counts.add(nfc(sentence.text))
    counts = counts + recipe.text.counts if recipe.text else counts
    # The treebank's tags would be known for just the words that the tokenizer trains on.
    tagged = recipe.silver.tagged if recipe.silver and recipe.text and not recipe.base else None
    return WordList.learn(counts, folding, base, tagged)


def _learnable_rules(lemmatizer: Lemmatizer | None, sentences: Sequence[Sentence]) -> list[int]:
    columns = column(sentences, "forms"), column(sentences, "lemmas")
    return lemmatizer.learnable_rules(*columns) if lemmatizer else []


def _tokenizer(
    recipe: Recipe, folding: Folding, words: WordList, base: Tokenizer | None
) -> Tokenizer | None:
    make = functools.partial(Tokenizer, recipe.config.tokenizer, folding, words)
    if not (sentences := with_text(recipe.treebanks.train)):
        return base and make(**base.describe())
    gold = gold_text(sentences)
    forms = [token.form for token in gold.tokens]
    following = slices(gold.text, gold.token_ends, gold.token_ends + 1)
    scripts = find_unspaced_scripts(zip(forms, following))
    scripts = extend(base.atomizer.unspaced_scripts, scripts) if base else scripts
    atoms = Atomizer(scripts, folding).split(gold.text)
    strings = folding.words(slices(gold.text, atoms.starts, atoms.ends))
    features = select_features(atom_features, strings, 2)
    joins_spaces = any(len(form.split()) > 1 for form in forms)
    multiword = Expander.learn(sentences, folding, words).describe()
    shapes = whole_shapes(gold, atoms)
    if base:
        features = extend(base.spelling.vocabulary.entries, features)
        joins_spaces |= base.joins_spaces
        multiword = {
            name: {**old, **multiword[name]} for name, old in base.expander.describe().items()
        }
        shapes = [name for name in shapes if name in base.shapes.names or not base.words]
    tokenizer = make(scripts, joins_spaces, features, {}, multiword, shapes)
    counts = PairCounts(tokenizer, gold)
    names = [name for name, _ in counts.counts]
    tokenizer.pairs = {
        **(base.pairs if base else {}),
        **dict(zip(names, counts.kinds(names).tolist())),
    }
    return tokenizer
